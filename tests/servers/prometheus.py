"""Prometheus, with the shipped alerts, scraping one worker several times a second."""

import json
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import yaml

from tests.servers.server import Server, program

SHIPPED = Path(__file__).parents[2] / "deploy/prometheus"


class Prometheus(Server):
    def __init__(self, target):
        super().__init__()
        self._target = target

    def command(self):
        config = yaml.safe_load((SHIPPED / "prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "1s"}
        config["rule_files"] = [str(SHIPPED / name) for name in config["rule_files"]]
        config["scrape_configs"] = [config["scrape_configs"][0] | {"static_configs": [{"targets": [self._target]}]}]
        (self.folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={self.address}"]
        return [program("prometheus"), *options]

    def answers(self):
        try:
            return bool(self.query("vector(1)"))
        except OSError:
            return False

    def query(self, expression):
        """The present value of each series."""
        url = f"http://{self.address}/api/v1/query?{urlencode({'query': expression})}"
        with build_opener(ProxyHandler({})).open(url, timeout=10) as response:
            return [float(series["value"][1]) for series in json.load(response)["data"]["result"]]
