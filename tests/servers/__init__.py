"""Real Apache Kafka, Redis and PostgreSQL on free loopback ports, for the tests, the benchmarks and `make servers`."""

from tests.servers.kafka import Kafka
from tests.servers.postgresql import PostgreSQL
from tests.servers.redis import Redis
from tests.servers.server import Server, UnavailableError, free_port, wait_until

__all__ = ["Kafka", "PostgreSQL", "Redis", "Server", "UnavailableError", "free_port", "wait_until"]
