"""Timing whole processes, interleaved so that a noisy machine slows each alike."""

import contextlib
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from typing import NamedTuple

import psutil


class Step(NamedTuple):
    argv: list
    cwd: object
    env: dict
    stdin: str = ""
    statuses: tuple = (0, 1)


class Case(NamedTuple):
    steps: list  # run one after another, and timed together
    before: Callable = lambda: None  # not timed


def output_of(step):
    done = subprocess.run(
        step.argv, cwd=step.cwd, env=step.env, input=step.stdin.encode(), capture_output=True
    )
    if done.returncode not in step.statuses:
        raise SystemExit(
            f"{step.argv[:4]} exited {done.returncode}: {(done.stdout + done.stderr).decode()[-2000:]}"
        )
    return done.stdout.decode(errors="replace")


def _run(step):
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as output:
        stdin.write(step.stdin.encode())
        stdin.seek(0)
        started = time.perf_counter()
        status = subprocess.call(
            step.argv, cwd=step.cwd, env=step.env, stdin=stdin, stdout=output, stderr=output
        )
        seconds = time.perf_counter() - started
        if status not in step.statuses:
            output.seek(0)
            raise SystemExit(f"{step.argv[:4]} exited {status}: {output.read().decode()[-2000:]}")
        return seconds


def interleaved(cases, rounds):
    """The median seconds of each case."""
    samples = {name: [] for name in cases}
    for _ in range(rounds):
        for name, case in cases.items():
            case.before()
            samples[name].append(sum(map(_run, case.steps)))
    return {name: statistics.median(seconds) for name, seconds in samples.items()}


def peak_megabytes(case):
    """The most that a step and all its children hold at once, sampled in a run of its own."""
    case.before()
    peak = 0
    for step in case.steps:
        process = psutil.Popen(
            step.argv, cwd=step.cwd, env=step.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(
                    peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)])
                )
            time.sleep(0.005)
    return peak / 2**20


def table(title, header, rows):
    lines = [header, ["---"] * len(header), *rows]
    print(
        f"\n### {title}\n",
        *("| " + " | ".join(map(str, line)) + " |" for line in lines),
        sep="\n",
        flush=True,
    )


def ms(seconds):
    return f"{seconds * 1000:,.0f}"
