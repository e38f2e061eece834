import json
import shutil
import subprocess
import sys

import pytest

from kpe_core import extract
from kpe_core.model.folder import ARRAYS, BUNDLED, FORMAT, MANIFEST, NETWORK, TAG_FILES, Model, Recipe, write_model


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(BUNDLED, tmp_path / "model")


def test_the_version_follows_from_the_content(bundled, tmp_path):
    assert write_model(tmp_path, Recipe(), bundled) == Model.load(tmp_path).version == bundled.version
    other = Model.load()
    other.background.articles += 1
    assert write_model(tmp_path, Recipe(), other) != bundled.version


@pytest.mark.parametrize("name", [MANIFEST, ARRAYS, NETWORK, *TAG_FILES])
def test_a_missing_file_is_named(folder, name):
    (folder / name).unlink()
    with pytest.raises(ValueError, match=f"not a model folder.*{name}"):
        Model.load(folder)


@pytest.mark.parametrize("name", [MANIFEST, ARRAYS, NETWORK, *TAG_FILES])
def test_a_truncated_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-9])
    with pytest.raises(ValueError, match=f"{name} (is damaged or from another model|does not describe a model)"):
        Model.load(folder)


@pytest.mark.parametrize(("found", "remedy"), [(FORMAT + 1, "upgrade kpe"), (0, "train it again")])
def test_another_format_is_refused_whatever_else_it_holds(folder, found, remedy):
    (folder / MANIFEST).write_text(json.dumps({"format": found, "recipe": "unheard of"}))
    with pytest.raises(ValueError, match=f"has format {found}.*{remedy}"):
        Model.load(folder)


def test_a_folder_of_format_1_keeps_its_own_parts_and_takes_its_tags_from_the_bundled_model(folder, sample_articles):
    manifest = json.loads((folder / MANIFEST).read_text()) | {"format": 1, "version": "old", "articles": 12_345}
    for name in TAG_FILES:
        (folder / name).unlink()
        del manifest["sha256"][name]
    (folder / MANIFEST).write_text(json.dumps(manifest))
    model = Model.load(folder)
    assert (model.version, model.background.articles) == ("old", 12_345)
    for method in "tags", "bigru-crf":
        assert extract(sample_articles[0], method, model=model, top_k=3) == extract(sample_articles[0], method, top_k=3)


def test_loading_imports_nothing_heavy():
    code = (
        "import sys; from kpe_core.model.folder import Model; Model.load();"
        "print([name for name in ('torch', 'scipy', 'onnx', 'onnxruntime') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_the_bundled_model_is_small_and_credits_its_sources():
    assert sum(path.stat().st_size for path in BUNDLED.iterdir()) <= 35_000_000
    card = (BUNDLED / "README.md").read_text(encoding="utf-8")
    assert all(part in card for part in (Model.load().version, "ウィキニュース", "livedoor"))
