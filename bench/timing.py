"""What the comparisons share: running a program, and rows of medians with their range."""
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

PROGRAM = Path(__file__).resolve().parent.parent / "build/bin/tilemf"


def full_path(text: str) -> Path:
    return Path(text).resolve()


@dataclass
class Run:
    lines: list[tuple[float, str]]  # of standard output, with the time at which each came
    seconds: float
    megabytes: float
    cpu_seconds: float

    def json(self) -> Any:
        return json.loads("".join(line for _, line in self.lines))


def run(*command: object, stop_after: int | None = None, quiet: bool = False) -> Run:
    """Runs a program to its end, or until it has written this many lines.

    Unless it is `quiet`, the command and its log are shown.
    """
    words = [str(word) for word in command]
    if not quiet:
        print(*words, file=sys.stderr)
    start = time.perf_counter()
    lines: list[tuple[float, str]] = []
    log = subprocess.DEVNULL if quiet else None
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=log, text=True) as child:
        assert child.stdout is not None
        for line in child.stdout:
            lines.append((time.perf_counter(), line))
            if len(lines) == stop_after:
                child.kill()
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0 and len(lines) != stop_after:
        sys.exit(f"{spell(words)} failed")
    return Run(lines, time.perf_counter() - start, usage.ru_maxrss / 1024,
               usage.ru_utime + usage.ru_stime)


def spread(values: list[float], digits: int = 1) -> str:
    return f"{median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def spell(words: Iterable[object]) -> str:
    return " ".join(map(str, words))


def row(measure: str, ours: list[float], theirs: list[float], digits: int = 1,
        less_is_better: bool = False) -> None:
    ratios = [b / a if less_is_better else a / b for a, b in zip(ours, theirs)]
    cells = measure, spread(ours, digits), spread(theirs, digits), spread(ratios, 2)
    print(f"| {' | '.join(cells)} |", flush=True)


def alone(measure: str, ours: str) -> None:
    print(f"| {measure} | {ours} | | |")
