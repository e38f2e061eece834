import subprocess
import sys

import psutil
import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import NewTopic

from tests.servers import Kafka, wait_until


def send(settings):
    """The name of the error that a record meets, if any."""
    errors, producer = [], Producer({"log_level": 0, "message.timeout.ms": 30_000, **settings})
    producer.produce("news", b"1", on_delivery=lambda error, _: errors.append(error and error.name()))
    producer.flush()
    return errors[0]


@pytest.mark.chaos
def test_secured_kafka_enforces_its_acls_and_keeps_them_through_a_kill(start):
    kafka = start(Kafka(secure=True))
    admin = kafka.admin()
    admin.create_topics([NewTopic("news", 1)])["news"].result()
    ca, _, client = map(str, kafka.certificates)
    sasl = {"sasl.username": kafka.user, "sasl.password": kafka.password}
    logins = [
        {"security.protocol": protocol, "bootstrap.servers": kafka.addresses[protocol], "ssl.ca.location": ca, **login}
        for protocol, login in [
            ("SSL", {"ssl.certificate.location": client, "ssl.key.location": client}),
            ("SASL_PLAINTEXT", {"sasl.mechanism": "SCRAM-SHA-256", **sasl}),
            ("SASL_SSL", {"sasl.mechanism": "SCRAM-SHA-512", **sasl}),
            ("SASL_SSL", {"sasl.mechanism": "PLAIN", **sasl}),
        ]
    ]
    assert {send(login) for login in logins} == {"TOPIC_AUTHORIZATION_FAILED"}
    kafka.allow("topic", "new", "write")
    kafka.kill()
    kafka.start()
    assert {send(login) for login in logins} == {None}


def test_a_server_does_not_outlive_a_killed_owner(redis_server, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    script = "from tests.servers import Redis\nwith Redis() as r: print(r.process.pid, flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        server = psutil.Process(int(owner.stdout.readline()))
        owner.kill()
    assert wait_until(lambda: not server.is_running() or server.status() == psutil.STATUS_ZOMBIE)
