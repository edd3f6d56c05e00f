"""Constraints, decisions and findings made directly, for tests that need no files."""

from adr_ledger.model.ledger import Config, Constraint, Decision, Ledger, Pole, Waiver
from adr_ledger.model.outcome import Finding

TODAY = "2030-05-10"
HARD = Constraint(
    *("c", "ADR-1", "hard", "A rule.", None, True, None, False, (), (), (), (), {}, {}, "c.yaml", 1),
    check={"type": "text"},
)
POLES = tuple(Pole(name, name, {"type": "text"}, None) for name in "ab")
TENSION = HARD._replace(kind="tension", check=None, poles=POLES, reference={"a": 5, "b": 5}, tolerance=10)
FOUND = Finding("src/a.py", 3, 5, "found", "TODO", 4)
WHOLE = Finding(".", None, None, "failed")


def waiver(*paths, expires=TODAY):
    return Waiver(paths, "A reason", "core", expires)


def decision(name, **more):
    given = {
        "id": name,
        "title": f"About {name}",
        "status": "accepted",
        "stated_status": "accepted",
        "deciders": (),
    }
    given |= {"superseded_by": (), "supersedes": (), "amends": (), "path": f"{name}.yaml", "line": 1}
    return Decision(**dict.fromkeys(Decision._fields) | given | more)


def ledger(decisions, constraints=()):
    by_id = ({each.id: each for each in entries} for entries in (decisions, constraints))
    return Ledger(Config(None, (), (), 30, None), *by_id, (), "")
