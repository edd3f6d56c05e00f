"""The benchmark behind `make bench`. It prints Markdown tables, and ends with each target, met or missed."""

import argparse
import os
import platform
import subprocess
import sys
import time

import against_peers
import audit
import check_types
import commands
import edit_hook
import fetching
import growth
import history
import shapes
import targets
from setups import LARGE, SETUPS


def _parts(options):
    rounds, chosen = options.rounds, options.projects
    every = chosen or list(SETUPS)
    return {
        "peers": lambda: against_peers.text_and_code(every, rounds, options.semgrep),
        "ledger": lambda: against_peers.whole_ledger(every, rounds),
        "imports": lambda: against_peers.import_rules(every, rounds),
        "start": lambda: check_types.ten_files(rounds),
        "hook": lambda: edit_hook.real_edits(chosen or list(LARGE), options.edits),
        "types": lambda: check_types.every_type(rounds),
        "commands": lambda: commands.every_command(chosen or ["ten-files", "django"], rounds),
        "history": lambda: history.against_a_loop(rounds),
        "audit": audit.long_history,
        "growth": lambda: growth.validating(rounds),
        "shapes": shapes.tenfold,
        "stored": lambda: growth.stored_runs(rounds),
        "modules": growth.many_modules,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", help="the parts to run, if not all")
    parser.add_argument("--projects", nargs="+", choices=list(SETUPS), help="for the parts that take any")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--edits", type=int, default=40, help="how many to put to the hook in each project")
    parser.add_argument("--semgrep", action="store_true", help="also time it on Python, which takes minutes")
    parser.add_argument("--no-install", action="store_true", help="time the adr of the last run")
    options = parser.parse_args()
    parts = _parts(options)
    if not set(options.parts or []) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    if not options.no_install:
        fetching.install(options.semgrep)
    ripgrep = subprocess.check_output(["rg", "--version"], text=True).partition("\n")[0]
    print(platform.system(), platform.machine(), os.cpu_count(), "cores, Python", platform.python_version())
    print(", ".join([ripgrep, *fetching.PYTHON_PEERS, *fetching.NODE_PEERS]))
    try:
        for name in options.parts or parts:
            started = time.monotonic()
            parts[name]()
            print(f"{name} took {time.monotonic() - started:.0f} s", file=sys.stderr)
    finally:
        targets.show()


if __name__ == "__main__":
    main()
