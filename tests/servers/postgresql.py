"""PostgreSQL, as Debian or conda-forge installs it."""

import os
import secrets
import shutil
import signal
import subprocess
from pathlib import Path

import psycopg

from tests.servers.server import HOST, Server, program

PASSWORD = "kpe-secret"


def _command(name):
    """Debian keeps the programs off the PATH, and they refuse to run as root."""
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    path = debian[-1] if debian and not shutil.which(name) else program(name)
    return [program("setpriv"), "--reuid=nobody", "--regid=nogroup", "--clear-groups", path] if _is_root() else [path]


def _is_root():
    return os.geteuid() == 0


class PostgreSQL(Server):
    def url(self, database="postgres"):
        return f"postgresql://kpe:{PASSWORD}@{self.address}/{database}"

    def new_database(self, encoding="UTF8"):
        """Make an empty database, and give its URL."""
        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING '{encoding}'")
        return self.url(name)

    def command(self):
        data, password = self.folder / "data", self.folder / "password"
        if not data.exists():
            password.write_text(PASSWORD)
            if _is_root():
                for path in self.folder, password:
                    shutil.chown(path, "nobody")
            options = f"--username=kpe --pwfile={password} --auth=scram-sha-256 --encoding=UTF8 --locale=C --no-sync"
            subprocess.run(
                [*_command("initdb"), *options.split(), data], cwd=self.folder, check=True, capture_output=True
            )
        return [*_command("postgres"), "-D", data, "-h", HOST, "-p", str(self.port), "-k", "", "-F"]

    def answers(self):
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True

    def stop(self, how=signal.SIGINT):
        """On SIGTERM it would wait for its clients to leave."""
        super().stop(how)

    def kill(self):
        """Its nearest thing to a crash that leaves no child and no shared memory behind."""
        self.stop(signal.SIGQUIT)
