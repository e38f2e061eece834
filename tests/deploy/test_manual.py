"""The manual's links, and the README's examples.

`make demo` is run in test_install.py, and the service's commands in tests/service/.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.deploy.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(languages):
    return re.findall(rf"^```(?:{languages})\n(.*?)^```", PAGES[0].read_text("utf-8"), re.MULTILINE | re.DOTALL)


def shell(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["bash", "-o", "pipefail", "-c", script]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, input="", capture_output=True, text=True
    )
    assert done.returncode == 0, f"{script}\n{done.stderr}"
    return done.stdout


@pytest.fixture
def checkout(tmp_path):
    """Has the checkout's files, and takes whatever an example writes."""
    for entry in ROOT.iterdir():
        (tmp_path / entry.name).symlink_to(entry)
    return tmp_path


def test_commands_run_or_if_they_need_servers_exist(checkout):
    lines = "".join(blocks("sh|bash")).replace("\\\n", " ").splitlines()
    assert any(re.search(r"\bkpe extract\b", line) for line in lines)
    for line in lines:
        if re.search(r"\bkpe (extract|process|evaluate)\b", line):
            shell(line, checkout)
        elif call := re.match(r"(?:\w+=\S+ )*(kpe [a-z-]+(?: list| replay)?)", line):
            manual = shell(f"{call[1]} --help", checkout)
            assert all(flag in manual for flag in re.findall(r" (--[a-z-]+)", line.partition("#")[0])), line
        elif line.startswith("make "):
            shell(line.replace("make", "make --dry-run", 1), checkout)


def test_python_examples_run(checkout):
    assert blocks("python")
    subprocess.run([sys.executable, "-c", "\n".join(blocks("python"))], cwd=checkout, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], target
