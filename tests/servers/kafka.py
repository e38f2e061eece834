"""Apache Kafka as one KRaft node, from the jars on Maven Central."""

import hashlib
import secrets
import subprocess
import tempfile
from pathlib import Path

from confluent_kafka import KafkaException
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    AdminClient,
    ResourcePatternType,
    ResourceType,
)

from tests.servers.server import CACHE, HOST, Server, UnavailableError, free_port, program

POM = Path(__file__).with_name("pom.xml")
QUICK_JAVA = "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"
"""It starts soonest, and never uses Java's optimising compiler."""
STOCK_JAVA = "-Xmx1G", "-Xms1G", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20", "-XX:InitiatingHeapOccupancyPercent=35"
"""As Kafka's own start script has it. It is slow for its first minutes, and then the faster."""
SMALL_AND_QUICK = {
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    "auto.create.topics.enable": "false",
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    # After a hard kill, a broker cannot register again until its old session has run out.
    "broker.heartbeat.interval.ms": 500,
    "broker.session.timeout.ms": 5000,
    "log.cleaner.backoff.ms": 1000,
    "log.cleaner.dedupe.buffer.size": 8 << 20,
    "num.network.threads": 2,
    "num.io.threads": 4,
}


def jars():
    """The folder of Kafka's jars, fetched on first use."""
    folder = CACHE / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:12]}"
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            goal = ["dependency:copy-dependencies", f"-DoutputDirectory={scratch}/jars"]
            maven = subprocess.run([program("mvn"), "-q", "-B", "-f", POM, *goal], capture_output=True, text=True)
            if maven.returncode:
                raise UnavailableError(f"Maven could not fetch Kafka: {maven.stdout[:500]}")
            if not folder.exists():
                Path(scratch, "jars").rename(folder)
    return folder


class Kafka(Server):
    """`config` adds to server.properties, and may be changed before a restart. `address` is open to all.

    With `secure`, `addresses` also has SSL, SASL_PLAINTEXT and SASL_SSL. There `user` logs in with `password` by
    PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512, or shows `certificates.client`, and may do only what `allow` grants.
    """

    user = "kpe"

    def __init__(self, config=None, *, secure=False, java=QUICK_JAVA):
        super().__init__()
        self._java = java
        self.password = secrets.token_hex(12) if secure else None
        self.addresses = {"PLAINTEXT": self.address}
        if secure:
            self.addresses |= {name: f"{HOST}:{free_port()}" for name in ("SSL", "SASL_PLAINTEXT", "SASL_SSL")}
        listeners = ",".join(f"{protocol}://{address}" for protocol, address in self.addresses.items())
        controller = f"{HOST}:{free_port()}"
        self.config = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "log.dirs": self.folder / "data",
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{listeners},CONTROLLER://{controller}",
            "advertised.listeners": listeners,
            "listener.security.protocol.map": ",".join(["CONTROLLER:PLAINTEXT", *(f"{p}:{p}" for p in self.addresses)]),
            **SMALL_AND_QUICK,
            **(self._security() if secure else {}),
            **(config or {}),
        }

    def _security(self):
        modules = "org.apache.kafka.common.security"
        logins = {
            "plain": f'{modules}.plain.PlainLoginModule required user_{self.user}="{self.password}";',
            "scram-sha-256": f"{modules}.scram.ScramLoginModule required;",
            "scram-sha-512": f"{modules}.scram.ScramLoginModule required;",
        }
        return {
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.certificates.server,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.certificates.ca,
            "ssl.client.auth": "requested",
            "ssl.principal.mapping.rules": "RULE:.*CN=([^,]+).*/$1/,DEFAULT",
            "sasl.enabled.mechanisms": ",".join(logins).upper(),
        } | {
            f"listener.name.{listener}.{mechanism}.sasl.jaas.config": login
            for listener in ("sasl_plaintext", "sasl_ssl")
            for mechanism, login in logins.items()
        }

    def command(self):
        properties = self.folder / "server.properties"
        properties.write_text("".join(f"{name}={value}\n" for name, value in self.config.items()))
        java = [program("java"), *self._java, "-XX:-UsePerfData"]
        java += ["-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", f"{jars()}/*"]
        if not (self.folder / "data").exists():
            options = ["--config", properties, "--cluster-id", "kpe-test-cluster-00000"]
            for bits in (256, 512) if self.password else ():
                options += ["--add-scram", f"SCRAM-SHA-{bits}=[name={self.user},password={self.password}]"]
            tool = subprocess.run(
                [*java, "kafka.tools.StorageTool", "format", *options], capture_output=True, text=True
            )
            if "UnsupportedClassVersionError" in tool.stderr:
                raise UnavailableError("this Java is too old for Kafka: install Java 25")
            assert tool.returncode == 0, tool.stdout + tool.stderr
        return [*java, "kafka.Kafka", properties]

    def admin(self):
        return AdminClient({"bootstrap.servers": self.address, "log_level": 0, "reconnect.backoff.max.ms": 100})

    def answers(self):
        try:
            metadata = self.admin().list_topics(timeout=0.5)
        except KafkaException:
            return False
        partitions = (partition for topic in metadata.topics.values() for partition in topic.partitions.values())
        return bool(metadata.brokers) and all(partition.leader >= 0 for partition in partitions)

    def allow(self, resource, prefix, *operations):
        """Grant `user` rights on the names that start with a prefix: `allow("topic", "kpe.", "read", "write")`."""
        scope = ResourceType[resource.upper()], prefix, ResourcePatternType.PREFIXED, f"User:{self.user}", "*"
        admin = self.admin()
        rules = [AclBinding(*scope, AclOperation[name.upper()], AclPermissionType.ALLOW) for name in operations]
        for created in admin.create_acls(rules).values():
            created.result()
