"""What can be checked of the stack without a container engine."""

import re

import click
import yaml

from streams.cli import main
from tests.deploy.conftest import ROOT
from tests.servers.kafka import POM

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def test_ports_are_on_loopback_and_mounted_folders_exist():
    for service in SERVICES.values():
        assert all(port.startswith("127.0.0.1:") for port in service["ports"])
        for source in (volume.partition(":")[0] for volume in service.get("volumes", ())):
            assert source in SERVICES or (ROOT / source).is_dir()


def test_the_worker_knows_every_variable_that_it_is_given():
    known = {option.envvar for option in main.get_command(click.Context(main), "serve").params}
    given = {*SERVICES["worker"]["environment"], *re.findall(r"KPE_\w+", (ROOT / "deploy/Dockerfile").read_text())}
    assert given <= known


def test_the_stack_has_the_kafka_that_is_tested():
    assert f"<version>{SERVICES['kafka']['image'].partition(':')[2]}</version>" in POM.read_text()
