"""Where the servers are, and how to log in to them: the settings that the service's commands share."""

import functools
import re
import ssl
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any

import click

from streams.cli.options import F, setting

_ADDRESS = re.compile(r"(?P<host>[\w.-]+|\[[0-9a-fA-F:.]+\]):(?P<port>\d{1,5})", re.ASCII)


def host_and_port(address: str, name: str) -> tuple[str, int]:
    match = _ADDRESS.fullmatch(address)
    if not match or int(match["port"]) > 65535:
        raise ValueError(f"{name} must be given as HOST:PORT")  # Not quoted, as it may be a URL with a password.
    return match["host"].strip("[]"), int(match["port"])


@dataclass(frozen=True)
class Cluster:
    """One feed on one Kafka cluster."""

    kafka: str = "127.0.0.1:9092"
    prefix: str = "kpe"
    partitions: int = 6
    kafka_tls: bool = False
    kafka_ca: str | None = None
    kafka_cert: str | None = None
    kafka_key: str | None = None
    kafka_sasl: str | None = None
    kafka_user: str | None = None
    kafka_password: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for broker in self.brokers:
            host_and_port(broker, "each broker in KPE_KAFKA")
        if not re.fullmatch(r"[\w.-]{1,200}", self.prefix, re.ASCII):
            raise ValueError("KPE_PREFIX may hold only letters, digits, '.', '_' and '-', and 200 at most")
        login = self.kafka_sasl, self.kafka_user, self.kafka_password
        if any(login) and not all(login):
            raise ValueError("to log in to Kafka, set all of KPE_KAFKA_SASL, KPE_KAFKA_USER and KPE_KAFKA_PASSWORD")
        if self.kafka_key and not self.kafka_cert:
            raise ValueError("KPE_KAFKA_KEY needs its certificate in KPE_KAFKA_CERT")
        self.ssl_context()

    @property
    def brokers(self) -> list[str]:
        return [broker.strip() for broker in self.kafka.split(",")]

    @property
    def protocol(self) -> str:
        transport = "SSL" if self.kafka_tls or self.kafka_ca or self.kafka_cert else "PLAINTEXT"
        return f"SASL_{transport}" if self.kafka_sasl else transport

    def name(self, suffix: str) -> str:
        """Of a topic, a consumer group or a transactional id."""
        return f"{self.prefix}.{suffix}"

    def ssl_context(self) -> ssl.SSLContext | None:
        if not self.protocol.endswith("SSL"):
            return None
        try:
            context = ssl.create_default_context(cafile=self.kafka_ca)
            # Python alone insists on extensions that many private authorities leave out.
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
            if self.kafka_cert:
                context.load_cert_chain(self.kafka_cert, self.kafka_key, password="")
        except ssl.SSLError as error:
            files = "KPE_KAFKA_CA, KPE_KAFKA_CERT and KPE_KAFKA_KEY"
            raise ValueError(f"{files} must be PEM files, and the key unencrypted: {error}") from None
        return context


def cluster(command: Callable[..., None]) -> Callable[..., None]:
    """Pass `cluster`."""

    @functools.wraps(command)
    def gathered(**values: Any) -> None:
        chosen = Cluster(**{item.name: values.pop(item.name) for item in fields(Cluster)})
        command(cluster=chosen, **values)

    pem = click.Path(exists=True, dir_okay=False)
    mechanisms = click.Choice(["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"], case_sensitive=False)
    options: list[Callable[[Any], Any]] = [
        setting("--kafka", default=Cluster.kafka, metavar="HOST:PORT,...", help="Kafka's brokers."),
        setting("--prefix", default=Cluster.prefix, help="Starts every topic, consumer group and Redis key."),
        setting("--partitions", type=click.IntRange(min=1), default=Cluster.partitions, help="For a new input topic."),
        setting("--kafka-tls", is_flag=True, help="Use TLS, trusting the system's authorities."),
        setting("--kafka-ca", type=pem, help="Use TLS, trusting the authorities in this PEM file."),
        setting("--kafka-cert", type=pem, help="Use TLS, and show this client certificate."),
        setting("--kafka-key", type=pem, help="The certificate's key, if it is in a file of its own."),
        setting("--kafka-sasl", type=mechanisms, help="Log in by this mechanism."),
        setting("--kafka-user", help="The SASL user."),
        setting("--kafka-password", help="The SASL password. Prefer the variable: a flag shows in `ps`."),
    ]
    return functools.reduce(lambda decorated, option: option(decorated), reversed(options), gathered)


def redis(command: F) -> F:
    """Pass `redis_url`."""
    summary = "Redis. For a password and TLS: rediss://:PASSWORD@HOST:PORT/0."
    return setting("--redis", "redis_url", default="redis://127.0.0.1:6379/0", metavar="URL", help=summary)(command)


def http(command: F) -> F:
    """Pass `http`, `http_token` and `editors`."""
    address = setting("--http", default="127.0.0.1:6066", metavar="HOST:PORT", help="For the page, metrics and health.")
    token = setting("--http-token", help="Opens the page and API to its bearer, when --http is not on loopback.")
    summary = "Who may give orders from the page and API. Prefer the variable: a flag shows in `ps`."
    editors = setting("--editors", metavar="NAME:TOKEN,...", callback=_read_editors, help=summary)
    return address(token(editors(command)))


def _read_editors(_: click.Context, __: click.Parameter, value: str | None) -> dict[str, str]:
    """Each editor's name, by token. The errors quote nothing, as any part may be a token."""
    editors: dict[str, str] = {}
    for entry in filter(str.strip, (value or "").split(",")):
        name, _colon, token = map(str.strip, entry.partition(":"))
        if not (name and token and name.isprintable()):
            raise click.BadParameter("give each editor as NAME:TOKEN, with commas between several")
        if token in editors:
            raise click.BadParameter("two editors have one token, so their orders could not be told apart")
        editors[token] = name
    return editors


def log_level(command: F) -> F:
    """Pass `log_level`, for `logs.configure`."""
    levels = click.Choice(["debug", "info", "warning", "error"], case_sensitive=False)
    return setting("--log-level", type=levels, default="info", help="At debug, each article is logged.")(command)
