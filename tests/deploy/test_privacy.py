import subprocess
import sys

import pytest

TEXT = "政府は半導体工場への補助金を決めた。"


@pytest.mark.parametrize(
    "arguments",
    [["-m", "streams", "extract", "--text", TEXT], ["-c", f"import kpe_core; print(kpe_core.extract({TEXT!r}))"]],
    ids=["command", "library"],
)
def test_onnx_runtimes_telemetry_leaves_no_file_in_the_home_folder(arguments, tmp_path):
    environment = {"HOME": str(tmp_path), "PYTHONUTF8": "1"}  # And no CI, which turns the telemetry off by itself.
    done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, check=True)
    assert "半導体" in done.stdout.decode()
    assert not list(tmp_path.iterdir())
