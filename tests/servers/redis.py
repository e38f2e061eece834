"""Redis, with the persistence that docker-compose.yml ships."""

from urllib.parse import quote

import redis

from tests.servers.server import HOST, Server, program


class Redis(Server):
    """`config` adds to redis.conf, as in `{"maxmemory": "8mb"}`, and may be changed before a restart."""

    def __init__(self, config=None, *, password=None, tls=False):
        super().__init__()
        self.config = {"bind": HOST, "port": self.port, "appendonly": "yes", "save": ""}
        login = f":{quote(password, safe='')}@" if password else ""
        self.url = f"{'rediss' if tls else 'redis'}://{login}{self.address}/0"
        if password:
            self.config["requirepass"] = password
        if tls:
            self.url += f"?ssl_ca_certs={self.certificates.ca}"
            self.config |= {
                "port": 0,
                "tls-port": self.port,
                "tls-cert-file": self.certificates.server,
                "tls-key-file": self.certificates.server,
                "tls-auth-clients": "no",
            }
        self.config |= config or {}
        self.client = redis.Redis.from_url(self.url)

    def command(self):
        options = (word for name, value in self.config.items() for word in (f"--{name}", str(value)))
        return [program("redis-server"), *options]

    def answers(self):
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False
