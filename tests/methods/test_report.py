import json

from click.testing import CliRunner
from lxml import html

from streams.cli import main
from tests.linking.newsroom import RECORDS


def test_the_report_has_the_best_method_first_and_a_line_on_each_figure(tmp_path):
    stories = {1: "rail", 3: "rail", 9: "rail", 10: "fossil", 33: "fossil"}
    records = [
        RECORDS[f"sample-{n:02}"] | {"story": name, "keyphrases": ["北浜線", "黒岳村"]} for n, name in stories.items()
    ]
    methods = [word for name in ("textrank", "pipeline", "tf-noun") for word in ("-m", name)]
    arguments = ["evaluate", "-", *methods, "--html", str(tmp_path / "report.html")]
    assert CliRunner().invoke(main, arguments, "\n".join(map(json.dumps, records))).exit_code == 0
    page = html.fromstring((tmp_path / "report.html").read_text("utf-8"))
    scores = [float(label.split()[-1]) for label in page.xpath("//svg/@aria-label") if label.startswith("gold F1@5")]
    assert scores == sorted(scores, reverse=True)
    assert scores[0] > scores[-1]
    figures = page.xpath("//table[not(@class)]/thead//th/text()")
    assert page.xpath("//dt/text()") == [name for name in figures if name != "method"] != []
