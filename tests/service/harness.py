"""Workers as real processes on one feed, for the tests and the benchmarks.

with Service(kafka.address, redis.url, prefix) as service:
    worker = service.start()
    service.publish(articles)
    service.settle()
    events = service.events()
"""

import asyncio
import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from unittest.mock import patch
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import psutil
from aiokafka import AIOKafkaProducer
from aiokafka.record.default_records import _DefaultRecordBatchBuilderPy
from click.testing import CliRunner
from confluent_kafka import OFFSET_BEGINNING
from prometheus_client.parser import text_string_to_metric_families

from streams.cli import main
from streams.redis_store import RedisStore
from streams.service import clients
from streams.service.kafka import Group, Message, Sender
from streams.service.topics import ARTICLES, EVENTS, Topics
from streams.settings import Cluster
from tests.servers import free_port, wait_until

ROOT = Path(__file__).parents[2]


def variables(settings):
    return {f"KPE_{name.upper()}": str(value) for name, value in settings.items() if value is not None}


def encoded(article):
    return json.dumps(article, ensure_ascii=False).encode() if isinstance(article, dict) else article


class RawName:
    """A header's name for aiokafka's builder in Python, in bytes of any encoding."""

    def __init__(self, data):
        self._data = data

    def encode(self, *_):
        return self._data


class WorkerProcess:
    """`fault` is for launcher.py. `output` has all that the process has written."""

    def __init__(self, environment, folder, fault=None, command=("serve",)):
        self.address = f"127.0.0.1:{free_port()}"
        self._output = Path(folder, f"{self.address}.log")
        with self._output.open("wb") as output:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "tests.service.launcher", *command],
                env=variables({"http": self.address}) | environment | {"FAULT": fault or ""},
                cwd=ROOT,
                stdout=output,
                stderr=output,
                stdin=subprocess.PIPE,
            )

    @property
    def output(self):
        return self._output.read_text()

    def logged(self, start=""):
        lines = (json.loads(line) for line in self.output.splitlines() if line.startswith("{"))
        return [line for line in lines if line["event"].startswith(start)]

    def get(self, path):
        """The status and body, or (None, "") if nothing answers."""
        try:
            with build_opener(ProxyHandler({})).open(f"http://{self.address}{path}", timeout=5) as response:
                return response.status, response.read().decode()
        except HTTPError as error:
            return error.code, error.read().decode()
        except OSError:
            return None, ""

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.get("/metrics")[1])
        samples = (sample for family in families for sample in family.samples if sample.name == name)
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    @contextmanager
    def analyser_frozen(self):
        children = psutil.Process(self.process.pid).children()
        [analyser] = (child for child in children if "spawn_main" in str(child.cmdline()))
        analyser.suspend()
        try:
            yield
        finally:
            analyser.resume()

    def wait_ready(self, seconds=90):
        wait_until(lambda: self.process.poll() is not None or self.get("/readyz")[0] == 200, seconds, "readiness")
        assert self.process.poll() is None, self.output
        return self

    def wait_unready(self, words):
        return wait_until(lambda: words in (body := self.get("/readyz")[1]) and body, what=f"/readyz to say {words!r}")

    def wait_exit(self):
        return self.process.wait(60)

    def last_words(self):
        """The one line of a worker that exits with an error."""
        assert self.wait_exit() == 1
        [line] = (line for line in self.output.splitlines() if not line.startswith("{"))
        return line

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.wait_exit()

    def kill(self):
        return self.stop(signal.SIGKILL)


class Service:
    """`settings` are KPE_ variables in lower case, for every worker and command. Leaving it kills its workers."""

    def __init__(self, kafka, redis, prefix, partitions=1, **settings):
        self.cluster, self.redis_url = Cluster(kafka, prefix, partitions), redis
        chosen = {"kafka": kafka, "redis": redis, "prefix": prefix, "partitions": partitions, "session_timeout": 6}
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("KPE_")}
        self.environment = inherited | variables(chosen | settings)
        self.workers = []
        self._folder = tempfile.TemporaryDirectory(prefix="kpe-workers-")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.workers:
            worker.kill()
            worker.process.stdin.close()
            print(f"--- {worker.address}\n{worker.output}", file=sys.stderr)
        self._folder.cleanup()

    def start(self, fault=None, *, wait=True, command=("serve",), **settings):
        self.workers.append(WorkerProcess(self.environment | variables(settings), self._folder.name, fault, command))
        return self.workers[-1].wait_ready() if wait else self.workers[-1]

    def kpe(self, *arguments, stdin="", status=0, **settings):
        """Run a command in this process."""
        environment = dict.fromkeys(os.environ) | self.environment | variables(settings)
        done = CliRunner().invoke(main, list(map(str, arguments)), stdin, environment, catch_exceptions=False)
        assert done.exit_code == status, done.stderr
        return done

    def json(self, *arguments, **options):
        return [json.loads(line) for line in self.kpe(*arguments, **options).stdout.splitlines()]

    def publish(self, articles, **fields):
        """As a newsroom would, with no keys. An article is a dict, or bytes to send as they are."""
        self._sender.send([Message(self.cluster.name(ARTICLES), None, encoded(each), **fields) for each in articles])

    def publish_raw(self, articles, *, timestamp=None, partition=0, headers=()):
        """Through a new client, which sends what librdkafka will not."""

        async def send():
            topic = self.cluster.name(ARTICLES)
            async with AIOKafkaProducer(bootstrap_servers=self.cluster.kafka) as producer:
                for each in articles:
                    await producer.send_and_wait(topic, encoded(each), None, partition, timestamp, list(headers))

        with (
            patch("aiokafka.producer.producer.DefaultRecordBatchBuilder", _DefaultRecordBatchBuilderPy),
            patch("aiokafka.producer.message_accumulator.DefaultRecordBatchBuilder", _DefaultRecordBatchBuilderPy),
        ):
            asyncio.run(send())

    @cached_property
    def _sender(self):
        Topics(self.cluster).ensure([ARTICLES])
        return Sender(self.cluster)

    def backlog(self):
        with suppress(ConnectionError), closing(RedisStore(self.redis_url, self.cluster.prefix)) as store:
            return clients.backlog(self.cluster, store)
        return float("inf")

    def settle(self, seconds=120):
        """Wait until the running workers are ready, and nothing is left to analyse or link."""

        def settled():
            running = [worker for worker in self.workers if worker.process.poll() is None]
            assert running, "no worker is running"
            return all(worker.get("/readyz")[0] == 200 for worker in running) and not self.backlog()

        wait_until(settled, seconds, "the backlog to drain")

    def records(self, suffix):
        """All that a topic holds, as a consumer of committed records reads it."""
        with closing(Group(self.cluster, "tail")) as group:
            starts = group.partitions(self.cluster.name(suffix))
            for start in starts:
                start.offset = OFFSET_BEGINNING
            return [record for batch in group.read(starts, follow=False) for record in batch]

    def events(self):
        return [json.loads(record.value) for suffix in EVENTS.values() for record in self.records(suffix)]
