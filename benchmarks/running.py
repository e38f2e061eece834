"""Running a program on chosen cores, and what it cost."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.tools import peak_megabytes

KPE = Path(sys.executable).with_name("kpe")
REPEATS = 3
"""Of the figures that have targets. The median counts."""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The sum of the peaks of all its processes."""
    output: bytes


def run(command, cores, given=b""):
    """It also gets no more threads of BLAS or OpenMP than it has cores."""
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[-cores:]))
    environment = os.environ | {"OMP_NUM_THREADS": str(cores)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each start would compile the source again.
    peaks, ended = {}, threading.Event()

    def watch(pid):
        while not ended.wait(0.1):
            with suppress(OSError, psutil.Error):
                for each in [pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))]:
                    peaks[each] = max(peaks.get(each, 0), peak_megabytes(each))

    with tempfile.TemporaryFile() as output:  # A file, so that we take no core to read a pipe.
        started = time.perf_counter()
        streams = {"stdin": subprocess.PIPE, "stdout": output, "stderr": subprocess.PIPE}
        with subprocess.Popen(["taskset", "--cpu-list", allowed, *command], env=environment, **streams) as process:
            threading.Thread(target=watch, args=[process.pid], daemon=True).start()
            _, errors = process.communicate(given)
        seconds = time.perf_counter() - started
        ended.set()
        if process.returncode:
            raise RuntimeError(f"{command} failed:\n{errors.decode()[-2000:]}")
        output.seek(0)
        return Cost(seconds, sum(peaks.values()), output.read())


def median_runs(command, core_counts, repeats=REPEATS):
    """By cores. They take turns, so that a machine's slow spell falls on all alike."""
    rounds = [{cores: run(command, cores) for cores in core_counts} for _ in range(repeats)]
    for costs in rounds:
        assert len({cost.output for cost in costs.values()}) == 1, f"the output of {command} depends on the cores"
    return {cores: sorted(each[cores] for each in rounds)[repeats // 2] for cores in core_counts}
