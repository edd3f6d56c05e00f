"""A quarter of signed history, with one of each thing that an auditor looks for."""

import json
import os
from pathlib import Path
from unittest import mock

from forgery import key_pair

REVISION = {"date": "2027-02-20", "reason": "Checksums of downloads may use SHA-1.", "owner": "dan"}
WAIVER = {
    "paths": "src/legacy.py",
    "reason": "=The old bank has no TLS.",
    "owner": "bea",
    "expires": "2027-04-15",
}


def rule(name, text, forbid, **keys):
    check = {"type": "text", "forbid": forbid}
    return {"id": name, "rule": text, "scope": "src", "check": check, "controls": ["CC6.7"]} | keys


TLS = rule("verified-tls", "Every connection checks the server's certificate.", "verify=False")
HTTPS = rule("https-only", "Customer data is sent only over HTTPS.", "http://")
HASHES = rule("strong-hashes", "No broken hash function is used.", ["md5", "sha1"])
LOGS = rule("no-card-logs", "Card numbers are never logged.", "log.card", decision="ADR-2")
EVAL = rule("no-eval", "Text is never run as code.", "eval", controls=["CC8.1"])


def trust_file(repo, **entries):
    """The text of a trust file. Each entry is a name with its roles, or with all of its keys."""
    keys = [
        {"name": name, "key": Path(key_pair(repo, name) + ".pub").read_text()}
        | (entry if isinstance(entry, dict) else {"roles": entry})
        for name, entry in entries.items()
    ]
    return json.dumps({"keys": keys})


def second_decision(status):
    return {"decisions/2.yaml": f"id: ADR-2\ntitle: Logs\nstatus: {status}\n"}


def commit_on(repo, day, message, *options, key="ci", approver=None):
    """Commit the files on a day, sign a run of that commit unless `key` is None, and return its id."""
    now = f"{day}T12:00:00Z"
    with (
        mock.patch.dict(os.environ, {"GIT_COMMITTER_DATE": now, "GIT_AUTHOR_DATE": now}),
        mock.patch("adr_ledger.run.project.utc_now", lambda: now),
    ):
        if approver:
            assert repo.adr("approve", "--base", "HEAD", "--key", key_pair(repo, approver)).exit == 0
        commit = repo.commit(message)
        if key:
            assert repo.validate("--key", key_pair(repo, key), *options).json["witness"]
    return commit


def stage_quarter(repo, *options):
    """Make the history, with these options for each run but the first. Return its commits by name."""
    at = {}

    def commit(name, day, message, **how):
        at[name] = commit_on(repo, day, message, *(options if at else ()), **how)

    repo.write({".adr/config.yaml": "project: shop\n", ".adr/trust.yaml": trust_file(repo, ann="approver")})
    repo.write({"src/pay.py": "pay()\n"} | second_decision("accepted")).constraints(
        TLS, HTTPS, HASHES, LOGS, EVAL
    )
    commit("start", "2026-12-20", "Adopt the rules")
    repo.write({"src/cart.py": "cart()\n"})
    commit("first", "2027-01-04", "Add the cart")
    repo.write({"src/pay.py": "pay(verify=False)\n"})
    commit("broke", "2027-01-11", "Work around the bank's certificate")
    repo.write({"src/cart.py": "cart(1)\n"})
    commit("still", "2027-01-12", "Show the total")
    repo.write({"src/pay.py": "pay()\n"})
    commit("fixed", "2027-01-15", "Check the bank's certificate again")
    repo.write(second_decision("deprecated"))
    commit("off", "2027-01-25", "Quieten the build")
    repo.write(second_decision("accepted"))
    commit("on", "2027-02-03", "Enforce the rule on logs again")
    waived = HTTPS | {"waivers": [WAIVER]}
    repo.write({"src/legacy.py": "http://bank\n"}).constraints(TLS, waived, HASHES, LOGS, EVAL)
    commit("waived", "2027-02-10", "Connect the old bank", approver="ann")
    looser = HASHES | {"check": {"type": "text", "forbid": ["md5"]}, "revisions": [REVISION]}
    repo.constraints(TLS, waived, looser, LOGS, EVAL)
    commit("loosened", "2027-02-20", "Allow SHA-1", approver="ann")
    commit("rotated", "2027-03-02", "Release 2.0", key="ci-new")
    commit("missing", "2027-03-10", "Hotfix", key=None)
    commit("last", "2027-03-30", "Release 2.1", key="ci-new")
    repo.write({"src/cart.py": "eval\n"})
    commit("after", "2027-04-02", "Next quarter", key="ci-new")
    repo.adr("archive")

    retired = {"roles": "witness", "valid_until": "2027-02-28"}
    text = trust_file(repo, ann="approver", ci=retired, **{"ci-new": "witness"})
    (repo.root.parent / "trust.yaml").write_text(text)
    return at
