"""The edit hook judges all that an edit changes, also lines that it does not write."""

from claude_events import Conversation

from adr_ledger.checks.code.prefilter import MIN_LENGTH


def test_taking_quotes_away_brings_code_to_life(repo):
    repo.constraints({"scope": "*.py", "check": {"type": "code", "language": "python", "forbid": "eval($A)"}})
    body = "def f():\n    pass\ndef g():\n    eval(x)\ndef h():\n    pass\n" + "pass\n" * MIN_LENGTH
    repo.write({"a.py": f"'''\n{body}'''\n"})
    assert Conversation(repo).write("a.py", body) == "deny"


def test_an_edit_that_brings_a_file_into_a_scope_answers_for_its_old_lines(repo):
    scope = {"include": "*.py", "where": {"text": "strict"}}
    repo.write({"a.py": "# TODO\n"}).constraints(
        {"scope": scope, "check": {"type": "text", "forbid": "TODO"}}
    )
    assert Conversation(repo).write("a.py", "# TODO\n# strict\n") == "deny"


def test_a_changed_pattern_takes_effect_at_the_next_edit(repo):
    claude = Conversation(repo)
    for pattern, answer in (("TODO", None), ("FIXME", "deny")):
        repo.constraints({"scope": "*.py", "check": {"type": "text", "forbid": pattern}})
        assert claude.write("a.py", "# FIXME\n") == answer
