import os
import random
import shutil

import pytest

from adr_ledger.checks.command.launch import launch
from adr_ledger.repo import process

SHELLS = [shell for shell in ("sh", "bash") if shutil.which(shell)]

PASSES = [
    "false || true",
    "no-such-tool || true",
    "false | cat || true",
    "if ! grep -q TODO a; then exit 1; fi",
    "if grep -q FIXME a; then exit 1; fi\ntrue",
    "if grep -q x gone 2>/dev/null; then exit 1; fi",
    "if command -v no-such-tool; then no-such-tool; fi",
    'test -z "$(command -v no-such-tool)"',
    "seq 200000 | head -1",
    "yes | head -1",
    "! grep FIXME a\n! grep XXX a",
    "! grep FIXME a | tee log",
    "! grep TODO a | grep -v TODO",
    "! ls gone",
    "grep -q FIXME a && exit 1\ntrue",
    "grep -q FIXME a && { echo bad; exit 1; }\ntrue",
    "[ -f gone ] && . ./gone\ntrue",
    "grep FIXME a | wc -l | grep -q 0",
    'test "$(grep FIXME a | wc -l)" -eq 0',
    'test "$({ echo finding; exit 1; } | wc -l)" -le 1',
    'test -z "$(ls *.orig)"',
    "n=$(grep -c FIXME a); test $n = 0",
    "grep -q FIXME a; test $? -eq 1",
    "set +e\nfalse && true\n! true\nfalse | cat\ntrue",
    "cat <<E | grep -q 'a | b'\na | b\nE\ntrue",
    "echo 'false | cat' # ! true && x",
    "true && cd /\ntest $PWD = /",
    "f() { ! true; }\nif f; then exit 1; fi",
    "for i in 1 2; do test $i = 1 | cat || echo $i; done",
    "case é in é) true && true;; esac",
    "true |\n  # why\n  cat &&\n  true",
    "test `echo a | tr a b` = b",
    "no-such-tool || echo another",
    "if no-such-tool --version >/dev/null 2>&1; then no-such-tool; fi",
    "if (exit 3); then exit 1; fi",
    "if cd /; then test $PWD = /; else exit 1; fi",
    "n=0; while read -r line; do n=$((n + 1)); done < a; test $n = 1",
    "if x=$(grep TODO a); then test $x = TODO; else exit 1; fi",
    "(exit 3); if [ $? -ne 3 ]; then exit 1; fi",
    "if grep -q FIXME <<E\nTODO\nE\nthen exit 1; fi",
    "if cat a | grep -q FIXME; then exit 1; fi",
    "sleep 9 & kill $!; wait $!; test $? = 143",
    "x=$(no-such-tool)/bin || true",
    "! LC_ALL=C timeout 9 grep FIXME a",
    r"find . -name a -exec test -s {} \;",
    r"find . -name a -exec false {} \; || true",
    r"find . -name a -exec grep -l FIXME {} \; > log; test ! -s log",
    r'test -z "$(find . -name a -exec grep -q FIXME {} \; -print)"',
    r'test "$(find . -name a ! -exec grep -q FIXME {} \; -print)" = ./a',
    r"""test -z "$(find . -name a -exec sh -c 'grep -q FIXME "$1" && echo "$1"' _ {} \;)" """,
    r"find . -name a -exec false \; -o -print",
    r"find . -name a -exec cat {} \; | head -1",
    r"test $(find . -name a -exec echo 'x\ty' \;) = 'x\ty'",
    "find . -name a -exec grep -q TODO {} +",
    "find . -name none -exec grep -q TODO {} +",
    "! find . -name a -exec grep FIXME {} +",
    "! echo a | xargs grep FIXME",
    "! echo a | xargs -I @ grep FIXME @",
    "! echo a | xargs -I s grep FIXME s",
    "echo gone | xargs grep TODO || true",
    "echo a | xargs -n 1 grep -q TODO",
    "echo a /dev/null | xargs -n1 grep -q TODO; test $? = 123",
    "f=-r; echo a | xargs $f grep -q TODO",
    "eval 'x=1; cd /'; test $x$PWD = 1/",
    """eval "$(echo 'x=1; false && true')" || true; test $x = 1""",
    r"""x=a; eval "y=\$x; z='$x $(echo b)'"; test "$y $z" = 'a a b' """,
    r"""x=a; sh -c "grep TODO $x | grep -q \"TO\"; test \$? = 0" """,
    """s='false; true'; sh -c "$s" """,
    "eval 'true &'; wait",
    "cat <<'E'\n$(no-such-tool)\nE",
    "cat <<E\nit's \\$(no-such-tool) $((1 + 2)) $(grep FIXME a)\nE",
    "grep -q 'é a) b' <<E\n  é $(echo 'a)') `echo b | cat`\nE",
]
FAILS = [
    "false | cat",
    "false | cat | cat > log 2>&1",
    "true | false | cat",
    "{ echo ok; exit 1; } | grep ok",
    "{ seq 200000; exit 1; } | head -1",
    "{ false; true; } | cat",
    "grep FIXME a | tee log",
    "false | tee log || exit 1",
    "if ! false | tee log; then exit 1; fi",
    "if { echo bad; exit 1; } | grep -q bad; then exit 1; fi",
    "! { echo bad; exit 1; } | grep -q bad",
    "! seq 200000 | grep -q 1",
    "false && true\ntrue",
    "true && false && true; true",
    "test -f gone && echo ok\necho done",
    "false; true",
    "! grep TODO a\ntrue",
    "! grep TODO a > log\ntrue",
    "! grep TODO <<E\nTODO\nE\ntrue",
    "for f in a; do ! grep TODO $f; true; done",
    "f() { false && true; true; }\nf",
    "(false | cat)\ntrue",
    "x=$(false)\ntrue",
    "sh <<E | cat\nexit 1\nE",
    r"find . -name a -exec false {} \;",
    "find . -name a -execdir false {} ';' > log\ntrue",
    r"find . \( -name a -exec false {} \; \) | tee log",
    r"find . -name a -exec false {} \; -o -name b -exec true {} \;",
    r"find . -name a -exec true \; -exec grep -q FIXME {} \;",
    r"find . -name a -exec sh -c 'false | cat' \;",
    "find . -name a -exec grep FIXME {} +",
    "! find . -name a -exec grep TODO {} +",
    "! echo a /dev/null | xargs -n 1 grep TODO",
    "if { echo a; yes /dev/null | head -300; } | xargs -s 2000 grep TODO; then exit 1; fi",
    "eval 'false | cat'",
    'x=false; eval "$x | cat"',
    'x=a; sh -c "! grep TODO $x; true"',
]
HIDES = [
    ("! no-such-tool", "no-such-tool", 127),
    ("! grep TODO gone", "grep TODO gone", 2),
    ("! grep TODO gone | cat", "grep TODO gone", 2),
    ("! no-such-tool | grep bad", "no-such-tool", 127),
    ("no-such-tool | grep ok", "no-such-tool", 127),
    ("no-such-tool | tee log", "no-such-tool", 127),
    ("no-such-tool | grep -c x || true", "no-such-tool", 127),
    ("if grep TODO gone; then exit 1; fi", "grep TODO gone", 2),
    ('test -z "$(no-such-tool -l .)"', "no-such-tool -l .", 127),
    ("if no-such-tool src; then exit 1; fi", "no-such-tool src", 127),
    ("if cat a | no-such-tool; then exit 1; fi", "no-such-tool", 127),
    ("while no-such-tool; do exit 1; done", "no-such-tool", 127),
    ("no-such-tool && exit 1\ntrue", "no-such-tool", 127),
    ("no-such-tool && exit 1 || exit 0", "no-such-tool", 127),
    ("no-such-tool; test $? -ne 0", "no-such-tool", 127),
    ('n=; if [ "$n" -gt 3 ]; then exit 1; fi', '[ "$n" -gt 3 ]', 2),
    ("if x=$(grep TODO gone); then exit 1; fi", "x=$(grep TODO gone)", 2),
    ("! LC_ALL=C grep TODO gone", "LC_ALL=C grep TODO gone", 2),
    ("! env timeout 9 grep TODO gone", "env timeout 9 grep TODO gone", 2),
    ("! git -C gone --no-pager grep TODO", "git -C gone --no-pager grep TODO", 128),
    ("! (cd . && grep TODO gone)", "(cd . && grep TODO gone)", 2),
    ('x="$(no-such-tool) $(true)"', "no-such-tool", 127),
    ("x=$(no-such-tool) y=$(true)", "no-such-tool", 127),
    ("X=$(no-such-tool) true", "no-such-tool", 127),
    ("! no-such-tool --version | grep old", "no-such-tool --version", 127),
    (r"find . -name a -exec no-such-tool {} \;", "", 127),
    (r"find . -name a -exec no-such-tool {} \; -print", "", 127),
    (r"find . -name a -exec grep -l '[' {} \;", "", 2),
    ("! find . -name a -exec grep '[' {} +", "find . -name a -exec grep '[' {} +", 2),
    ("! find gone -exec grep TODO {} +", "find gone -exec grep TODO {} +", 2),
    ("! echo gone | xargs grep TODO", "xargs grep TODO", 2),
    ("! echo gone | xargs grep TODO 2>/dev/null", "xargs grep TODO 2>/dev/null", 2),
    ("! echo a | xargs -rI @ grep '[' @", "xargs -rI @ grep '[' @", 2),
    ('test -z "$(echo gone | xargs grep -l TODO)"', "echo gone | xargs grep -l TODO", 2),
    ('x=gone; eval "! grep TODO $x"', "grep TODO ...", 2),
    ("cat <<E\n$(no-such-tool)\nE", "no-such-tool", 127),
    ("cat <<-E | cat\n\t`no-such-tool`\n\tE", "no-such-tool", 127),
    ("while read -r f; do :; done <<E\n  $(true) $(no-such-tool | sort)\nE", "no-such-tool", 127),
    ("export X=$(no-such-tool)", "no-such-tool", 127),
    ('test "$(no-such-tool | wc -l)" -eq 0', "no-such-tool", 127),
]


@pytest.fixture(params=SHELLS)
def run(request, tmp_path):
    (tmp_path / "a").write_text("TODO\n")

    def run(script, prints_a_value=False):
        finished, hidden = launch([request.param, "-c", script], tmp_path, 60, prints_a_value=prints_a_value)
        return finished.status, hidden

    return run


@pytest.mark.parametrize("script", PASSES)
def test_an_honest_script_passes(run, script):
    assert run(script) == (0, None)


@pytest.mark.parametrize("script", FAILS)
def test_a_failure_is_the_scripts_status(run, script):
    assert run(script) == (1, None)


@pytest.mark.parametrize(("script", "command", "status"), HIDES)
def test_an_error_is_not_taken_for_an_answer(run, script, command, status):
    stopped_with, hidden = run(script)
    assert hidden == (command, status) or (hidden is None and stopped_with == status)


def test_find_as_a_list_of_words_fails_if_its_command_does(tmp_path):
    for program, status in (("true", 0), ("false", 1)):
        finished, _ = launch(["find", ".", "-exec", program, "{}", ";"], tmp_path, 60, prints_a_value=False)
        assert finished.status == status


def test_a_measure_may_count_what_a_linter_finds(run):
    assert run("{ echo finding; exit 1; } | wc -l", prints_a_value=True) == (0, None)
    assert run("no-such-tool | wc -l", prints_a_value=True) == (0, ("no-such-tool", 127))


def test_a_script_passes_exactly_when_every_step_does(run):
    rng = random.Random(1)
    for _ in range(40):
        steps = [rng.random() < 0.8 for _ in range(4)]
        script = "true"
        for passes in steps:
            joint = rng.choice([" | ", " && ", "\n", "; ", "!"])
            script += f"\n! {str(not passes).lower()}\ntrue" if joint == "!" else joint + str(passes).lower()
        assert (run(script) == (0, None)) == all(steps), script


def test_windows_finds_shims_on_path_and_the_shell_of_git(tmp_path, monkeypatch):
    for name in ("node/npx", "node/npx.cmd", "Git/cmd/git.exe", "Git/bin/sh.exe", "own/lint.bat"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.setenv("PATH", os.pathsep.join([".", str(tmp_path / "node"), str(tmp_path / "Git/cmd")]))
    monkeypatch.chdir(tmp_path / "own")
    assert process.windows_program("npx", "") == str(tmp_path / "node/npx.cmd")
    assert process.windows_program("own/lint", str(tmp_path)) == str(tmp_path / "own/lint.bat")
    assert process.shell_of_git_for_windows() == str(tmp_path / "Git/bin/sh.exe")
    with pytest.raises(FileNotFoundError):
        process.windows_program("lint", str(tmp_path / "own"))
