import json
import subprocess
import sys

SCRIPT = """
import logging, sys, structlog
from streams import logs

logs.configure(sys.argv[1])
body = "秘密" + "の本文"
for attempt in range(3):
    structlog.get_logger().info("article refused", article_id="記事\\n\\x1b[2J")
    logging.getLogger("aiokafka").error("cannot connect: attempt %d", attempt)
logging.getLogger("faust").info("starting")
logging.getLogger("aiokafka").debug("request %s", body)
try:
    1 / 0
except ZeroDivisionError:
    structlog.get_logger().exception("crashed")
"""


def logged(level):
    done = subprocess.run([sys.executable, "-c", SCRIPT, level], capture_output=True, text=True, check=True)
    assert not done.stdout
    assert "秘密の本文" not in done.stderr
    return [json.loads(line) for line in done.stderr.splitlines()]


def test_our_lines_are_all_kept_and_a_library_is_heard_once():
    lines = logged("info")
    ours = "article refused"
    assert [line["event"] for line in lines] == [ours, "cannot connect: attempt 0", ours, ours, "crashed"]
    assert lines[0]["article_id"] == "記事\n\x1b[2J"
    assert (lines[1]["logger"], lines[1]["level"]) == ("aiokafka", "error")
    assert "ZeroDivisionError" in lines[-1]["exception"]


def test_debug_shows_the_libraries_but_not_their_requests():
    events = [line["event"] for line in logged("debug")]
    assert {"starting", "cannot connect: attempt 2"} <= set(events)
