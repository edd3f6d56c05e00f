"""The benchmark behind `make bench`. It prints Markdown tables."""

import argparse
import os
import platform
import subprocess

import against_peers
import commands
import fetching
import growth
import real_edits
from projects import SETUPS

PARTS = ["peers", "imports", "commands", "edits", "growth"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--projects", nargs="+", choices=list(SETUPS), default=list(SETUPS))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--no-semgrep", action="store_true", help="it takes minutes on the large projects")
    options = parser.parse_args()
    fetching.install()
    ripgrep = subprocess.run(["rg", "--version"], capture_output=True, text=True, check=True).stdout.split(
        "\n"
    )[0]
    print(platform.system(), platform.machine(), os.cpu_count(), "cores, Python", platform.python_version())
    print(", ".join([ripgrep, *fetching.PYTHON_PEERS, *fetching.NODE_PACKAGES]))
    if "peers" in options.parts:
        against_peers.whole_ledger(options.projects, options.rounds, not options.no_semgrep)
    if "imports" in options.parts:
        against_peers.import_rules(options.projects, options.rounds)
    if "commands" in options.parts:
        commands.every_command(options.projects, options.rounds)
    if "edits" in options.parts:
        real_edits.next_release(options.rounds)
    if "growth" in options.parts:
        growth.validating(options.rounds)
        growth.stored_runs(options.rounds)


if __name__ == "__main__":
    main()
