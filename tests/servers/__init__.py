"""Real Apache Kafka and Redis on free loopback ports, for the tests, the benchmarks and `make servers`."""

from tests.servers.kafka import Kafka
from tests.servers.redis import Redis
from tests.servers.server import Server, UnavailableError, free_port, wait_until

__all__ = ["Kafka", "Redis", "Server", "UnavailableError", "free_port", "wait_until"]
