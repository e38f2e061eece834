import json
import random
import sys
from itertools import islice, permutations

import pytest
from click.testing import CliRunner

from kpe_core.model.folder import Model
from streams import samples
from streams.cli import main


def train(out, *arguments, steps=2, articles=None):
    return CliRunner().invoke(main, ["train", "--out", str(out), "--steps", str(steps), *map(str, arguments)], articles)


def lines(*titles):
    return "".join(json.dumps({"id": number, "title": title}) + "\n" for number, title in enumerate(titles))


def snapshot(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("flags", [[], ["--paper"]], ids=["default", "paper"])
def test_the_tagger_learns_where_shared_names_stand_and_finds_new_ones(tmp_path, flags):
    """In this corpus, the names before が recur in their story, and the names before と never do."""
    names, rng = map("".join, permutations("bcdfghjk", 5)), random.Random(0)

    def text(shared):
        sentences = [f"{name}が動いた。" for name in shared] + [f"{next(names)}と動いた。" for _ in range(3)]
        return "".join(rng.sample(sentences, len(sentences)))

    *stories, unseen = [list(islice(names, 4)) for _ in range(21)]
    articles = lines(*(text(shared) for shared in stories for _ in range(3)))
    assert train(tmp_path / "model", *flags, steps=60, articles=articles).exit_code == 0

    extracted = CliRunner().invoke(
        main, ["extract", "-m", "bigru-crf", "--model", str(tmp_path / "model")], lines(text(unseen))
    )
    keyphrases = json.loads(extracted.stdout)["keyphrases"]
    assert sorted(phrase["text"] for phrase in keyphrases if phrase["score"] > 0.5) == unseen


def test_the_seed_decides_the_model_and_the_source_of_input_does_not(tmp_path):
    piped, versions = samples.PATH.read_text(encoding="utf-8"), []
    for arguments, articles in ([samples.PATH], None), ([], piped), ([samples.PATH, "--seed", 1], None):
        assert train(tmp_path / "model", *arguments, articles=articles).exit_code == 0
        versions.append(Model.load(tmp_path / "model").version)
    assert versions[0] == versions[1] != versions[2]
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_one_article_is_enough_and_a_bad_line_is_reported(tmp_path):
    result = train(tmp_path / "model", articles=lines("北浜線が運休", "！") + "not JSON\n")
    assert result.exit_code == 1
    assert "line 3" in result.stderr
    assert "expect the bundled model to do better" in result.stderr
    assert Model.load(tmp_path / "model").background.articles == 1


@pytest.mark.parametrize(
    ("articles", "flags", "cause"),
    [
        ("", [], "nothing to train on"),
        (lines("！"), [], "nothing to train on"),
        (lines("地震"), ["--paper"], "no keyphrase"),
    ],
)
def test_a_failed_run_leaves_the_old_model(tmp_path, articles, flags, cause):
    assert train(tmp_path / "model", articles=lines("北浜線が運休")).exit_code == 0
    before = snapshot(tmp_path)
    result = train(tmp_path / "model", *flags, articles=articles)
    assert result.exit_code == 1
    assert cause in result.stderr
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    "names",
    [["notes.txt"], ["README.md"], ["model.json"], ["model.json", "arrays.safetensors", "tagger.onnx", "notes.txt"]],
)
def test_a_folder_that_is_not_just_a_model_is_left_alone(tmp_path, names):
    for name in names:
        (tmp_path / name).write_text("mine")
    before = snapshot(tmp_path)
    result = train(tmp_path, samples.PATH)
    assert result.exit_code == 1
    assert "will not be replaced" in result.stderr
    assert snapshot(tmp_path) == before


def test_without_torch_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    result = train(tmp_path / "model", samples.PATH)
    assert result.exit_code == 1
    assert "pip install '.[train]'" in result.stderr
