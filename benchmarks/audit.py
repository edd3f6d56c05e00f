"""`adr audit` and `adr verify` over a long history of signed runs."""

import shutil

import targets
from fetching import ADR_BIN, BENCH, environment
from timing import Case, Step, interleaved, ms, table
from verify_runs import CONSTRAINTS, make_history

COMMITS = 1000


def long_history():
    top = BENCH / "signed-history"
    if not (top / "made").exists():  # it is kept, since making it takes far longer than reading it
        shutil.rmtree(top, ignore_errors=True)
        make_history(top, COMMITS)
        (top / "made").touch()
    env, options = environment(BENCH / "home"), ["--key", top / "key.pub", "--commits", "HEAD"]
    cases = {
        command: Case([Step([ADR_BIN / "adr", command, *options], top / "project", env, statuses=(0,))])
        for command in ("verify", "audit")
    }
    took = interleaved(cases, 1)
    title = f"{COMMITS:,} commits of {CONSTRAINTS} constraints"
    table(f"{title}, in milliseconds", list(took), [map(ms, took.values())])
    targets.at_most(f"audit over {title}", took["audit"], targets.AUDIT_SECONDS, " s")
