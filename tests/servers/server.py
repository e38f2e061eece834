"""A server process with a port and a folder of its own, which never outlives whoever started it."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import trustme
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, load_pem_private_key

HOST = "127.0.0.1"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kpe"


class UnavailableError(RuntimeError):
    """This machine lacks what the server needs."""


class Certificates(NamedTuple):
    """PEM files. `server` and `client` each hold a private key and then its certificate."""

    ca: Path
    server: Path
    client: Path


def program(name):
    if path := shutil.which(name):
        return path
    raise UnavailableError(f"{name} is not installed")


def free_port():
    """One below the ephemeral range, so that no outgoing connection takes it while its server restarts."""
    while True:
        port = 10_000 + secrets.randbelow(22_000)
        with socket.socket() as probe:
            try:
                probe.bind((HOST, port))
            except OSError:
                continue
        return port


def wait_until(condition, seconds=60, what="the condition"):
    """Poll until `condition()` gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.05)
    return result


class Server(ABC):
    """As a context manager it starts, and at the end is killed and its data deleted. Restarts keep port and data."""

    def __init__(self):
        self._folder = tempfile.TemporaryDirectory(prefix=f"kpe-{type(self).__name__.lower()}-")
        self.folder = Path(self._folder.name)
        self.log = self.folder / "output.log"
        self.port = free_port()
        self.address = f"{HOST}:{self.port}"
        self.process = None

    @abstractmethod
    def command(self):
        """Prepare the folder, and give the command line."""

    @abstractmethod
    def answers(self):
        """Whether it would serve a client now."""

    @cached_property
    def certificates(self):
        """From an authority that is made up on the spot."""
        files, authority = Certificates(*(self.folder / f"{name}.pem" for name in Certificates._fields)), trustme.CA()
        authority.cert_pem.write_to_path(files.ca)
        for path in (files.server, files.client):
            leaf = authority.issue_cert(HOST, "localhost", common_name="kpe")
            path.write_bytes(_pkcs8(leaf.private_key_pem.bytes()) + leaf.cert_chain_pems[0].bytes())
        return files

    def start(self):
        """Return once it answers."""
        assert not self.process, "it is running already"
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, stdout=log, stderr=log, start_new_session=True
            )
        # The pipe closes however this process ends, even by `kill -9`, and the server goes with it.
        self._watchdog = subprocess.Popen(
            ["sh", "-c", f"read _; kill -9 {self.process.pid}"], stdin=subprocess.PIPE, start_new_session=True
        )
        try:
            wait_until(lambda: self.process.poll() is not None or self.answers(), 180, f"{self.address} to answer")
            if self.process.poll() is not None:
                raise RuntimeError(f"{type(self).__name__} did not start:\n{self.log.read_text()[-3000:]}")
        except BaseException:
            self.kill()
            raise

    def stop(self, how=signal.SIGTERM):
        if self.process:
            self.process.send_signal(how)
            self.process.wait(60)
            self._watchdog.kill()
            self._watchdog.communicate()
            self.process = None

    def kill(self):
        self.stop(signal.SIGKILL)

    def restart(self):
        self.stop()
        self.start()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self._folder.cleanup()


def _pkcs8(key):
    """The only form of private key that Java reads."""
    return load_pem_private_key(key, None).private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
