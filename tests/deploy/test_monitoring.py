import json
import math
import re
import subprocess

import yaml
from prometheus_client import generate_latest
from prometheus_client.parser import text_string_to_metric_families

from streams import samples
from streams.mirror.progress import Progress
from tests.deploy.conftest import ROOT
from tests.servers import wait_until
from tests.servers.prometheus import SHIPPED, Prometheus

ALERTS, MIRROR_ALERTS = (group["rules"] for group in yaml.safe_load((SHIPPED / "alerts.yml").read_text())["groups"])
MANUAL = (ROOT / "docs/monitoring.md").read_text("utf-8")


def promtool(tool, *arguments, given=None):
    done = subprocess.run([tool("promtool"), *arguments], input=given, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_each_alert_is_tested_and_explained(tool):
    cases = ROOT / "tests/deploy/alerts_test.yml"
    promtool(tool, "check", "config", SHIPPED / "prometheus.yml")
    promtool(tool, "test", "rules", cases)
    for alert in ALERTS + MIRROR_ALERTS:
        assert f'alertname="{alert["alert"]}"' in cases.read_text()
        assert f"`{alert['alert']}`" in MANUAL


def test_metrics_are_conventional_documented_and_free_of_articles(loaded, tool):
    _, text = loaded.workers[0].get("/metrics")
    promtool(tool, "check", "metrics", given=text)
    families = [family for family in text_string_to_metric_families(text) if family.name.startswith("kpe_")]
    assert [family.name for family in families if f"`{family.name}" not in MANUAL] == []
    labels = {label for family in families for sample in family.samples for label in sample.labels}
    assert labels == {"consumer", "le", "outcome", "reason", "stage", "type", "version"}


def test_the_mirrors_metrics_are_conventional_documented_and_those_of_its_alerts(tool):
    text = generate_latest(Progress().registry).decode()
    promtool(tool, "check", "metrics", given=text)
    names = set(re.findall(r"^kpe_\w+", text, re.MULTILINE))
    assert [name for name in names if f"`{name}`" not in MANUAL] == []
    assert set(re.findall(r"kpe_\w+", " ".join(alert["expr"] for alert in MIRROR_ALERTS))) <= names


def test_every_panel_has_data_and_no_alert_is_raised(loaded, start):
    worker = loaded.workers[0]
    prometheus = start(Prometheus(worker.address))
    wait_until(lambda: prometheus.query("kpe_ready"), what="the first scrape")
    articles = map(json.loads, samples.PATH.read_bytes().splitlines())
    loaded.publish([article | {"id": f"again-{article['id']}"} for article in articles])
    loaded.settle()
    wait_until(lambda: prometheus.query('increase(kpe_articles_total{outcome="published"}[1m]) > 0'), what="a scrape")

    panels = json.loads((ROOT / "deploy/grafana/dashboards/kpe.json").read_bytes())["panels"]
    queries = [target["expr"] for panel in panels if panel["type"] != "row" for target in panel["targets"]]
    assert queries
    for query in queries:
        values = prometheus.query(query.replace("$job", "kpe").replace("$__rate_interval", "1m"))
        assert values, query
        assert all(map(math.isfinite, values)), query
    # A misspelt name would hide behind `or vector(0)`, or make an alert that never fires.
    for name in set(re.findall(r"kpe_\w+", " ".join(queries + [alert["expr"] for alert in ALERTS]))):
        assert prometheus.query(name), name
    wait_until(lambda: not prometheus.query("ALERTS"), what="no alert to be pending")
