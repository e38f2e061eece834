"""TLS, SASL and ACLs on real servers, and settings that are wrong."""

import json
import socket
import ssl
import subprocess
from contextlib import suppress

import pytest
from click.testing import CliRunner

from streams.cli import main
from streams.service.topics import Topics
from streams.settings import Cluster
from tests.servers import Kafka, Redis, free_port
from tests.service.harness import Service
from tests.service.news import assert_undisturbed, invent

SECRET = "s3cret/p@ss"


@pytest.fixture(scope="module")
def secured(real_kafka):
    with Kafka(secure=True) as kafka:
        yield kafka


def login(kafka, protocol, mechanism):
    sasl = {"kafka_sasl": mechanism, "kafka_user": kafka.user, "kafka_password": kafka.password}
    tls = {"kafka_ca": kafka.certificates.ca} if protocol.endswith("SSL") else {}
    return {
        "kafka": kafka.addresses[protocol],
        **tls,
        **(sasl if mechanism else {"kafka_cert": kafka.certificates.client}),
    }


def grant(kafka, prefix):
    """The rights that docs/operating.md lists, without that of making topics."""
    kafka.allow("topic", f"{prefix}.", "read", "write", "describe_configs", "delete")
    kafka.allow("group", f"{prefix}.", "read")
    kafka.allow("transactional_id", f"{prefix}.", "write")


@pytest.mark.parametrize(
    ("protocol", "mechanism"),
    [
        ("SASL_SSL", "SCRAM-SHA-512"),
        ("SASL_SSL", "PLAIN"),
        pytest.param("SASL_PLAINTEXT", "SCRAM-SHA-256", marks=pytest.mark.chaos),
        pytest.param("SSL", None, marks=pytest.mark.chaos),
    ],
)
def test_it_runs_on_secured_servers_and_topics_made_beforehand(secured, start, prefix, protocol, mechanism):
    redis, articles, chosen = start(Redis(password=SECRET, tls=True)), invent(10), login(secured, protocol, mechanism)
    grant(secured, prefix)
    with Service(secured.address, redis.url, prefix) as service:
        Topics(service.cluster).ensure()
        worker = service.start(log_level="debug", **chosen)
        service.kpe("publish", stdin="\n".join(map(json.dumps, articles)), **chosen)
        assert_undisturbed(service, articles)
        assert service.json("tail", "--from-beginning", "--idle-exit", 0.2, **chosen)
        assert service.json("status", articles[0]["id"], **chosen)[0]["state"] == "published"
        assert worker.stop() == 0
        assert secured.password not in worker.output
        assert "s3cret" not in worker.output


def test_a_private_authority_that_lacks_key_usage_is_trusted(tmp_path, tool):
    """As `openssl req -x509` makes one. Python's strict checks refuse it, though Kafka's own clients do not."""

    def issue(name, *options):
        files = "-keyout", tmp_path / f"{name}.key", "-out", tmp_path / f"{name}.pem"
        new = "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}"
        subprocess.run([tool("openssl"), *new, *files, *options], check=True, capture_output=True)
        return tmp_path / f"{name}.pem", tmp_path / f"{name}.key"

    authority, key = issue("authority")
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain(*issue("broker", "-CA", authority, "-CAkey", key, "-addext", "subjectAltName=DNS:broker"))

    def shake_hands(client, host):
        up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
        ends = client.wrap_bio(down, up, server_hostname=host), server.wrap_bio(up, down, server_side=True)
        for end in ends:
            with suppress(ssl.SSLWantReadError):
                end.do_handshake()
        ends[0].do_handshake()

    ours = Cluster(kafka_ca=str(authority)).ssl_context()
    shake_hands(ours, "broker")
    for context, host in (ssl.create_default_context(cafile=authority), "broker"), (ours, "other"):
        with pytest.raises(ssl.SSLCertVerificationError):
            shake_hands(context, host)


def test_a_wrong_login_or_right_gets_one_line_with_the_remedy(secured, start, prefix):
    redis, chosen = start(Redis(password=SECRET)), login(secured, "SASL_SSL", "SCRAM-SHA-256")
    with Service(secured.address, redis.url, prefix) as service:

        def refused(**cases):
            workers = {remedy: service.start(wait=False, **chosen | wrong) for remedy, wrong in cases.items()}
            for remedy, worker in workers.items():
                assert remedy in worker.last_words()
                assert "s3cret" not in worker.output

        refused(
            KPE_KAFKA_SASL={"kafka_password": SECRET},
            KPE_KAFKA_CA={"kafka_ca": redis.certificates.ca},
            KPE_REDIS={"redis": redis.url.replace("s3cret", "s3cret2"), "kafka": f"127.0.0.1:{free_port()}"},
            ACLs={},
        )
        secured.allow("topic", f"{prefix}.", "read", "write", "describe_configs")
        refused(missing={})
        Topics(service.cluster).ensure()
        refused(ACLs={})  # For the groups.
        secured.allow("group", f"{prefix}.", "read")
        service.start(wait=False, **chosen).wait_unready("ACLs")  # For the transactional id.


@pytest.mark.parametrize(
    ("variables", "remedy"),
    [
        ({"KPE_KAFKA": f"kafka://user:{SECRET}@localhost:1"}, "HOST:PORT"),
        ({"KPE_KAFKA_PASSWORD": SECRET}, "set all of"),
        ({"KPE_KAFKA_CA": __file__}, "PEM"),
        ({"KPE_PREFIX": "a b"}, "KPE_PREFIX"),
    ],
)
def test_a_wrong_setting_is_named_and_not_quoted(variables, remedy):
    result = CliRunner().invoke(main, ["tail"], env={"KPE_KAFKA": f"127.0.0.1:{free_port()}"} | variables)
    assert result.exit_code == 1
    assert remedy in result.output
    assert SECRET not in result.output


@pytest.mark.parametrize("command", ["serve", "status", "demo"])
def test_help_shows_no_secret(command):
    variables = {"KPE_KAFKA_PASSWORD": SECRET, "KPE_REDIS": f"redis://:{SECRET}@host", "KPE_HTTP_TOKEN": SECRET}
    result = CliRunner().invoke(main, [command, "--help"], env=variables)
    assert "KPE_" in result.output
    assert SECRET not in result.output


def test_a_port_in_use_is_named(service):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        worker = service.start(wait=False, http=f"127.0.0.1:{taken.getsockname()[1]}")
        assert "choose another --http" in worker.last_words()
