"""nginx, as a reverse proxy that puts a worker under a path."""

import socket

from tests.servers.server import HOST, Server, program

CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    server {
        listen %s;
        location %s { proxy_pass http://%s/; }
    }
}
"""


class Nginx(Server):
    """It serves `upstream` under `prefix`, and like a first attempt at a proxy, passes on no Host and adds no slash."""

    def __init__(self, upstream, prefix):
        super().__init__()
        self.url = f"http://{self.address}{prefix}"
        (self.folder / "nginx.conf").write_text(CONFIG % (self.address, prefix, upstream))

    def command(self):
        return [program("nginx"), "-p", str(self.folder), "-c", "nginx.conf", "-e", "stderr"]

    def answers(self):
        with socket.socket() as probe:
            return not probe.connect_ex((HOST, self.port))
