"""What must work alike on Linux, macOS and Windows. `make test-windows` runs these in Wine."""

import ctypes
import os
import shutil
import subprocess
import sys
import time

import pytest
from claude_events import Conversation
from sandbox import NO_TODO, Sandbox

WINDOWS = sys.platform == "win32"
WINE = WINDOWS and hasattr(ctypes.cdll.ntdll, "wine_get_version")
only_windows = pytest.mark.skipif(not WINDOWS, reason="needs Windows")
forks_a_shell = pytest.mark.skipif(WINE, reason="the shell of MSYS2 hangs in Wine when it forks")

NO_DB = {"scope": "src/web", "check": {"type": "imports", "forbid": ["db"]}}


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """A project whose path has a space and an accent, for a user with empty folders."""
    for name in ("APPDATA", "LOCALAPPDATA", "USERPROFILE") if WINDOWS else ():
        monkeypatch.setenv(name, os.environ["HOME"])
    return Sandbox(tmp_path / "my café").write({"README.md": "A shop.\n"})


def command(run, **more):
    return {"scope": "**", "check": {"type": "command", "run": run, **more}}


def python(code, **more):
    return command([sys.executable, "-c", code], **more)


@pytest.mark.parametrize("name", ["src/a.py", "src/deep/é 日本.py"])
@pytest.mark.parametrize("content", [b"a\nTODO\n", b"a\r\nTODO\r\n", "a\r\nTODO\r\n".encode("utf-16")])
def test_a_finding_has_its_path_and_line(repo, name, content):
    done = repo.judge(NO_TODO, {name: content})
    assert (done.exit, done.places()) == (1, [f"{name}:2"])


@pytest.mark.parametrize(
    "constraint",
    [NO_DB, {"scope": "src", "check": {"type": "code", "language": "python", "forbid": "print($$$)"}}],
)
def test_source_is_parsed(repo, constraint):
    done = repo.judge(constraint, {"src/web/a.py": "import db; print(1)\n", "src/db/__init__.py": ""})
    assert (done.exit, done.places()) == (1, ["src/web/a.py:1"])


def test_a_scope_that_matches_nothing_is_vacuous(repo):
    assert repo.judge(NO_TODO, {"lib/a.py": "a\n"}).result()["verdict"] == "vacuous"


def test_workers_find_what_one_process_does(repo):
    files = {f"src/web/m{number}.py": "import os\n" * 500 for number in range(400)}
    repo.write(files | {"src/web/m7.py": "import db\n", "src/db/__init__.py": ""}).constraints(NO_DB)
    assert repo.process("validate", "--format", "json", "--jobs", "2").places() == ["src/web/m7.py:1"]


def test_an_edit_after_a_run_is_seen(repo):
    assert repo.judge(NO_TODO, {"src/a.py": "DONE\n"}).exit == 0
    assert repo.write({"src/a.py": "TODO\n"}).validate(cwd="src").places() == ["src/a.py:1"]


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(repo, monkeypatch):
    later = time.time_ns() + 60 * 10**9  # the cache distrusts a file that has only just changed
    monkeypatch.setattr(time, "time_ns", lambda: later)
    file = repo.constraints(NO_TODO).root / "src/a.py"
    for text, status in [("DONE\n", 0), ("TODO\n", 1)]:
        repo.write({"src/a.py": text})
        os.utime(file, (1e9, 1e9))
        assert repo.validate().exit == status


def test_a_deleted_rule_stops_against_the_base(repo):
    size = {"id": "size", "scope": "src", "check": {"type": "size", "max_lines": 9}}
    base = repo.write({"src/a.py": "a\n"}).constraints(NO_TODO, size).commit()
    repo.constraints(size).commit()
    assert (repo.validate().exit, repo.validate("--base", base).exit) == (0, 1)


def test_a_checkout_with_crlf_has_the_claim_of_its_commit(repo):
    repo.write({"src/a.py": "a\nb\n", ".gitattributes": "*.md eol=crlf\n"}).constraints(NO_TODO).commit()
    claim = repo.validate().result()["claim"]
    repo.git("config", "core.autocrlf", "true")
    repo.write({"src/a.py": None}).git("checkout", ".")
    assert (repo.root / "src/a.py").read_bytes() == b"a\r\nb\r\n"
    for options in ([], ["--rev", "HEAD"], ["--staged"]):
        assert repo.validate(*options).result()["claim"] == claim


def test_a_new_project_is_validated_signed_and_verified(repo):
    repo.write({"decisions/1.yaml": None, "src/shop/__init__.py": "import os\n"}).commit()
    for words in ("init", "validate", "verify --recheck", "guide", "for src/shop/__init__.py"):
        done = repo.process(*words.split())
        assert done.exit == 0, (words, done.out, done.err)


@pytest.mark.parametrize("status", [0, 1])
def test_a_program_decides(repo, status):
    assert repo.judge(python(f'import sys; sys.exit(int("{status}"))')).exit == status


def test_a_missing_program_is_no_violation(repo):
    assert repo.judge(command(["no-such-program"])).result()["verdict"] == "unevaluable"


def test_a_slow_program_is_ended(repo):
    assert repo.judge(python("import time; time.sleep(600)", timeout=1)).result()["verdict"] == "unevaluable"


@pytest.mark.parametrize(
    ("script", "verdict"),
    [
        ("true\ntrue\n", "passed"),
        ("true\nfalse\ntrue\n", "violated"),
        ("test -f decisions/1.yaml\r\ntest 'a b' = \"a b\"\r\n", "passed"),
        pytest.param("false | cat", "violated", marks=forks_a_shell),
        pytest.param("true\nno-such-program\n", "unevaluable", marks=forks_a_shell),
    ],
)
def test_each_line_of_a_script_counts(repo, script, verdict):
    assert repo.judge(command(script, timeout=20)).result()["verdict"] == verdict


@only_windows
@pytest.mark.parametrize("status", [0, 1])
def test_a_shim_on_path_is_found(repo, tmp_path, monkeypatch, status):
    (tmp_path / "shim.cmd").write_text("@exit /b %1\n")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    verdict = repo.judge(command(["shim", str(status)])).result()["verdict"]
    assert verdict == ("violated" if status else "passed")


@only_windows
def test_a_git_exe_in_the_project_is_not_run(repo):
    repo.write({"src/a.py": "TODO\n"}).constraints(NO_TODO).commit()
    shutil.copy(os.path.join(os.environ["SYSTEMROOT"], "System32", "hostname.exe"), repo.root / "git.exe")
    assert repo.validate().places() == ["src/a.py:1"]


def test_the_edit_hook_denies_a_violation_and_the_stop_hook_finds_one(repo):
    repo.write({"src/é.py": "a\r\nb\r\n"}).constraints(NO_TODO).commit()
    agent, path = Conversation(repo, as_process=True), str(repo.root / "src" / "é.py")
    agent.start()
    assert agent.tool("Write", file_path=path, content="c\n") is None
    assert agent.tool("Edit", file_path=path, old_string="a\nb", new_string="TODO") == "deny"
    assert "src/é.py" in agent.reason
    assert agent.stop() == {}
    repo.write({"src/b.py": "TODO\n"})
    assert agent.stop()["decision"] == "block"


def test_installing_a_library_empties_the_cache(repo, tmp_path):
    libraries = tmp_path / "site-packages"
    libraries.mkdir()
    os.utime(libraries, (1e9, 1e9))

    def cached(call):
        code = f"from adr_ledger.repo.cache import Cache; print(Cache('.').{call})"
        words = [sys.executable, "-c", f"import sys; sys.path.append({str(libraries)!r}); {code}"]
        return subprocess.run(words, cwd=repo.root, capture_output=True, text=True).stdout.strip()

    cached("save('name', 7)")
    assert cached("load('name')") == "7"
    (libraries / "new_library").mkdir()
    assert cached("load('name')") == "None"
