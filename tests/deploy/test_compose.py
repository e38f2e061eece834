"""What can be checked of the stack without a container engine."""

import json
import re
import socket
import subprocess
import sys

import click
import pytest
import yaml

from streams.cli import main
from tests.deploy.conftest import ROOT
from tests.servers.kafka import POM

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def test_ports_are_on_loopback_and_mounted_folders_exist():
    for service in SERVICES.values():
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ()))
        for source in (volume.partition(":")[0] for volume in service.get("volumes", ())):
            assert source in SERVICES or (ROOT / source).is_dir()


@pytest.mark.parametrize("name", ["worker", "mirror", "poll"])
def test_each_command_knows_every_variable_that_it_is_given(name):
    [command] = SERVICES[name].get("command", ["serve"])
    given = set(SERVICES[name]["environment"])
    if name == "worker":
        given.update(re.findall(r"KPE_\w+", (ROOT / "deploy/Dockerfile").read_text()))
    assert given <= {option.envvar for option in main.get_command(click.Context(main), command).params}


def test_the_stack_has_the_kafka_that_is_tested():
    assert f"<version>{SERVICES['kafka']['image'].partition(':')[2]}</version>" in POM.read_text()


def test_health_checks_allow_time_to_start_and_ignore_proxies():
    for name, service in SERVICES.items():
        if name not in ("worker", "poll"):
            check = service["healthcheck"]
            assert int(check["start_period"].removesuffix("s")) >= 60
            assert "wget" not in check["test"] or "-Y off" in " ".join(check["test"])


def test_the_workers_health_check_ignores_proxies(loaded):
    command = json.loads(re.search(r'CMD (\["python".*)', (ROOT / "deploy/Dockerfile").read_text())[1])
    script = command[-1].replace("127.0.0.1:6066", loaded.workers[0].address)
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))  # It does not listen, so it refuses whatever comes.
        environment = {"http_proxy": f"http://127.0.0.1:{proxy.getsockname()[1]}"}
        subprocess.run([sys.executable, "-c", script], env=environment, check=True)
