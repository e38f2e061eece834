"""`make servers`: Kafka and Redis to develop against, until Ctrl-C."""

import signal
import sys
from contextlib import suppress

from tests.servers import Kafka, Redis, UnavailableError

signal.signal(signal.SIGTERM, signal.default_int_handler)
try:
    with suppress(KeyboardInterrupt), Redis() as redis, Kafka() as kafka:
        print(f"export KPE_KAFKA={kafka.address} KPE_REDIS={redis.url}", flush=True)
        print("Paste that into another shell. Ctrl-C stops both servers and deletes their data.", file=sys.stderr)
        signal.pause()
except UnavailableError as error:
    sys.exit(f"Cannot start the servers: {error}. They need Java 25, Maven 3.10 and redis-server.")
