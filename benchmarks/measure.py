"""Time and peak memory."""

import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import psutil


@dataclass
class Cost:
    seconds: float = 0
    megabytes: float = 0  # the most resident memory seen, children included
    result: Any = None

    def __str__(self) -> str:
        return f"{self.seconds:8.3f} s {self.megabytes:6,.0f} MB"


@contextmanager
def watching(process: psutil.Process) -> Iterator[Cost]:
    cost, done = Cost(), threading.Event()

    def sample() -> None:
        with suppress(psutil.Error):
            family = [process]
            for turn in range(10**9):
                cost.megabytes = max(cost.megabytes, sum(each.memory_info().rss for each in family) / 1e6)
                if done.wait(0.02):
                    return
                if turn % 25 == 10:  # listing children is slow
                    family = [process, *process.children(recursive=True)]

    sampler = threading.Thread(target=sample)
    sampler.start()
    started = time.perf_counter()
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - started
        done.set()
        sampler.join()


def _best(once: Callable[[], Cost]) -> Cost:
    """The quickest of three runs, or of fewer once they have taken ten seconds."""
    runs = [once()]
    while len(runs) < 3 and sum(run.seconds for run in runs) < 10:
        runs.append(once())
    return min(runs, key=lambda run: run.seconds)


def of_call(work: Callable[[], Any]) -> Cost:
    def once() -> Cost:
        with watching(psutil.Process()) as cost:
            cost.result = work()
        return cost

    return _best(once)


def of_command(*command: object, environment: dict[str, str] | None = None, repeat: bool = True) -> Cost:
    """A whole process. The result is the end of its standard output."""
    words: Sequence[str] = [str(word) for word in command]

    def once() -> Cost:
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            process = psutil.Popen(words, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, env=environment)
            with watching(process) as cost:
                status = process.wait()
            if status:
                errors.seek(0)
                raise RuntimeError(f"{' '.join(words)} failed:\n{errors.read().decode(errors='replace')}")
            output.seek(max(output.seek(0, 2) - 1000, 0))
            cost.result = output.read().decode(errors="replace")
        return cost

    return _best(once) if repeat else once()
