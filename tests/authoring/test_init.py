import os
import subprocess

import pytest
from sandbox import ADR, NO_TODO, Sandbox

from adr_ledger.authoring.init import read_pack
from adr_ledger.authoring.survey import PACKS

KEY = "-----BEGIN RSA PRIVATE" + " KEY-----\nAAAA\n"
# For each pack: a clean project, and a file that breaks the constraint named.
PROJECTS = {
    "hygiene": ({"README.md": "Hello\n"}, "no-secrets", {"deploy/id": KEY}),
    "python": (
        {"app/a.py": "x = 1\n"},
        "python-no-shell",
        {"app/b.py": "subprocess.call(a, cwd=b, shell=True)"},
    ),
    "typescript": (
        {
            "src/a.ts": "export const a = 1;\n",
            "tsconfig.json": '{"compilerOptions": {"strict": true} /* x */}',
            "web/tsconfig.json": '{"extends": "@repo/tsconfig/base.json"}',
            "tsconfig/package.json": '{"name": "@repo/tsconfig"}',
            "tsconfig/base.json": '{"compilerOptions": {"strict": true}}',
        },
        "typescript-no-eval",
        {"src/b.tsx": "const b = <p>{eval(a)}</p>;"},
    ),
    "javascript": (
        {"a.js": "let a;\n"},
        "javascript-no-debugger",
        {"b.mjs": "function f() {\n  debugger\n}"},
    ),
    "dotnet": (
        {
            "A/A.cs": "class A {}",
            "A/A.csproj": '<Project><PackageReference Include="X" Version="1" /></Project>',
        },
        "dotnet-no-debugger",
        {"A/B.cs": "class B { void F() { System.Diagnostics.Debugger.Launch(); } }"},
    ),
    "java": (
        {"src/main/A.java": "class A {}"},
        "java-no-field-injection",
        {"src/main/B.java": "class B { @Autowired(required = false) A a; }"},
    ),
    "kotlin": (
        {"src/main/A.kt": "class A\n"},
        "kotlin-no-blocking-while-suspending",
        {"src/main/B.kt": "import kotlinx.coroutines.runBlocking\nsuspend fun f() { runBlocking { } }\n"},
    ),
    "go": (
        {"go.mod": "module example.com/a\n", "a.go": "package a\n"},
        "go-verifies-tls",
        {"b.go": "package a\nfunc f() { t.TLSClientConfig.InsecureSkipVerify = true }\n"},
    ),
    "rust": ({"src/lib.rs": "fn f() {}\n"}, "rust-no-leftovers", {"src/b.rs": "fn g() -> u8 { todo!() }"}),
    "agents": (
        {".claude/settings.json": '{"permissions": {"allow": ["Read"]}}'},
        "agent-no-blanket-allow",
        {".claude/settings.json": '{"permissions": {"allow": ["Read", "Bash"]}}'},
    ),
}


@pytest.fixture
def bare(tmp_path):
    return Sandbox(tmp_path / "bare", decision=False).write({"app/a.py": "x = 1\n"})


@pytest.mark.parametrize("pack", PACKS)
def test_each_pack_is_found_passes_with_proof_and_catches_a_violation(tmp_path, pack):
    files, constraint, planted = PROJECTS[pack]
    repo = Sandbox(tmp_path / "p", decision=False).write(files)
    done = repo.adr("init")
    assert done.exit == 0 and "left out" not in done.out, done.out + done.err
    results = {r["constraint"]: (r["verdict"], r["proven"]) for r in repo.validate().json["results"]}
    names = [*read_pack("hygiene").constraints, *read_pack(pack).constraints]
    assert results == dict.fromkeys(names, ("passed", True))
    broken = repo.write(planted).validate()
    assert broken.exit == 1 and len(broken.places(constraint)) == 1


@pytest.mark.parametrize(
    ("pack", "planted", "constraint"),
    [
        ("typescript", {"A.vue": "<script>\neval(a)\n</script>"}, "typescript-no-eval"),
        ("typescript", {"tsconfig.json": '{"compilerOptions": {}}'}, "typescript-strict-is-set"),
        ("javascript", {"b.ts": "eval(a as string)"}, "javascript-no-eval"),
        ("javascript", {"bin/run": "#!/usr/bin/env node\neval(a)"}, "javascript-no-eval"),
        ("python", {"bin/run": "#!/usr/bin/env python3\neval(a)"}, "python-no-eval"),
    ],
)
def test_a_starter_rule_holds_wherever_its_language_is(tmp_path, pack, planted, constraint):
    repo = Sandbox(tmp_path / "p", decision=False).write(PROJECTS[pack][0])
    repo.adr("init")
    assert [place.partition(":")[0] for place in repo.write(planted).validate().places(constraint)] == [
        *planted
    ]


@pytest.mark.parametrize(
    ("pack", "name", "text"),
    [
        ("java", "B.java", "class B { void f() { g(e -> e.printStackTrace()); } }"),
        ("kotlin", "B.kt", "fun f() { g { it.printStackTrace() } }\n"),
    ],
)
def test_a_stack_trace_is_found_on_any_value_outside_tests(tmp_path, pack, name, text):
    repo = Sandbox(tmp_path / "p", decision=False).write(PROJECTS[pack][0])
    repo.adr("init")
    repo.write({f"{folder}/shop/{name}": text for folder in ("src/main", "src/test", "app/src/jvmTest")})
    assert repo.validate().places(f"{pack}-no-printed-stack-traces") == [f"src/main/shop/{name}:1"]


@pytest.mark.parametrize("is_there_already", [False, True])
def test_a_persons_own_agent_settings_fail_only_once_they_are_tracked(bare, is_there_already):
    own = {".claude/settings.local.json": "{}"}
    bare.write({"CLAUDE.md": "", **(own if is_there_already else {})}).adr("init")
    assert bare.write(own).validate().result("agent-local-settings-ignored")["verdict"] == "passed"
    bare.git("add", "--force", *own)
    assert bare.validate().places("agent-local-settings-ignored") == [*own]


def test_a_second_run_changes_nothing_and_brings_no_pack_back(bare):
    bare.write({"app/b.py": "eval(x)"}).adr("init", "--ci", "github")
    bare.write({"decisions/starter-hygiene.yaml": None, "constraints/starter-hygiene.yaml": None})
    bare.write({".adr/config.yaml": "project: mine\n", ".github/workflows/adr-ledger.yml": "mine"}).commit()
    assert "Nothing to write" in bare.adr("init", "--ci", "github", "--pack", "python").out
    assert "Nothing to write" in bare.adr("init").out
    assert not bare.git("status", "--porcelain")


def test_a_dry_run_writes_nothing(bare):
    bare.commit()
    assert "constraints/starter-python.yaml" in bare.adr("init", "--dry-run", "--ci", "github").out
    assert not bare.git("status", "--porcelain")


def test_a_rule_that_is_broken_today_gets_a_baseline_and_says_so(bare):
    done = bare.write({"app/b.py": "eval(x)\n"}).adr("init")
    assert "baselined   python-no-eval" in done.out and "app/b.py:1" in done.out
    assert bare.validate().exit == 0
    assert bare.write({"app/c.py": "eval(x)\n"}).validate().places("python-no-eval") == ["app/c.py:1"]


def test_each_secret_is_named_and_none_is_copied(bare):
    token = "ghp_" + "a" * 36
    done = bare.write({"id.pem": KEY, ".env": "A=1", "app/t.py": f"t = '{token}'"}).adr("init")
    warning = done.out.partition("may be secrets")[2]
    assert all(f"  {place}" in warning for place in ("id.pem:1", ".env", "app/t.py:1"))
    assert token not in done.out + bare.read(".adr/baselines/no-secrets.txt")


def test_a_rule_that_can_give_no_evidence_is_left_out_by_name(bare):
    done = bare.write({"a.ts": "let a;", "tsconfig.json": "{oops"}).adr("init")
    assert "left out    typescript-strict-stays-on" in done.out and "tsconfig.json" in done.out
    assert bare.validate().exit == 0


def test_an_empty_folder_gets_no_empty_pass(tmp_path):
    repo = Sandbox(tmp_path / "empty", git=False, decision=False)
    assert repo.adr("init").exit == 3 and not list(repo.root.iterdir())


@pytest.mark.parametrize("path", ["constraints/base.txt", "constraints/k8s.yaml", "decisions/tree.py"])
def test_a_folder_that_holds_something_else_is_left_to_it(bare, path):
    assert bare.write({path: "kind: K8sRequiredLabels\n"}).adr("init").exit == 0
    folder = path.partition("/")[0]
    assert len(list((bare.root / folder).iterdir())) == 1
    assert (bare.root / ".adr" / folder / "starter-python.yaml").exists() and bare.validate().exit == 0


def test_a_ledger_that_is_there_is_kept(repo):
    repo.write({"src/a.py": ""}).constraints(NO_TODO | {"id": "No-Secrets"}).commit()
    assert "left out    no-secrets" in repo.adr("init").out
    assert not repo.git("diff", "--stat") and repo.validate().exit == 0


def test_a_ledger_with_a_mistake_is_not_added_to(repo):
    repo.constraints({"scoop": "src"}).commit()
    assert repo.adr("init").exit == 2 and not repo.git("status", "--porcelain")


def test_commands_are_offered_added_on_request_and_never_run(bare):
    bare.write({"package.json": '\ufeff{"scripts": {"lint": "touch ran"}}', "pytest.ini": "", "a.js": ""})
    done = bare.adr("init", stdin="y\ny\n")
    assert "--command npm-lint" in done.out and "--command pytest" in done.out
    assert "npm-lint" not in bare.adr("list", "--constraints").out
    assert bare.adr("init", "--command", "mypy").exit == 2
    assert [bare.adr("init", "--command", name).exit for name in ("npm-lint", "pytest", "pytest")] == [
        0,
        0,
        0,
    ]
    assert "[npm, run, lint]" in bare.adr("show", "npm-lint").out and not (bare.root / "ran").exists()


def test_it_points_out_what_can_be_imported(bare):
    bare.write(
        {"doc/adr/0001-a.md": "", "doc/adr/sub/0002-b.rst": "", "doc/adr/README.md": "", "quadr/a.md": ""}
    )
    steps = bare.write({"setup.cfg": "[importlinter]\n"}).adr("init").out
    assert (
        "adr import doc/adr " in steps and "2 decision records" in steps and "adr import setup.cfg" in steps
    )
    assert "quadr" not in steps


def test_the_workflow_goes_to_the_top_with_the_default_branch(bare):
    bare.git("switch", "-qc", "master")
    bare.commit()
    bare.git("switch", "-qc", "topic")
    assert bare.adr("init", "--root", "app", "--ci", "github").exit == 0
    workflow = bare.read(".github/workflows/adr-ledger.yml")
    assert "branches: [master]" in workflow and "root: app\n" in workflow


def test_nothing_is_written_through_a_link_out_of_the_project(bare, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (bare.root / ".adr").symlink_to(outside)
    assert bare.adr("init").exit == 2
    assert not list(outside.iterdir()) and not (bare.root / "decisions").exists()


# A bad example proves one pattern of a constraint. Here each line tries another.
@pytest.mark.parametrize(
    ("pack", "path", "lines"),
    [
        (
            "hygiene",
            "a.txt",
            ["AKIA" + "A" * 16, "xoxb-" + "1234567-" * 3, "github_pat_" + "a" * 82, ">" * 7 + " x"],
        ),
        ("hygiene", "a.json", [repr(KEY.replace("AAAA", "A" * 40))]),
        (
            "python",
            "a.py",
            ["exec(a, b)", "os.system(a)", "subprocess.Popen(a, shell=True)", "ipdb.set_trace()"],
        ),
        (
            "typescript",
            "a.ts",
            ["new Function(a);", "it.only(a, b);", "/* @ts-nocheck */", "describe.only(a);"],
        ),
        (
            "typescript",
            "tsconfig.a.json",
            ['{"compilerOptions": {"strict": true, "strictNullChecks": false}}'],
        ),
        ("javascript", "a.jsx", ["new Function(a);", "test.only(a, b);", "eval(a)"]),
        ("dotnet", "A.cs", ["Debugger.Launch();", "System.Diagnostics.Debugger.Break();"]),
        ("dotnet", "a.props", ['<Project><ItemGroup><PackageVersion Version="*" /></ItemGroup></Project>']),
        ("agents", ".claude/settings.json", ['{"permissions": {"allow": ["Bash(:*)"]}}']),
    ],
)
def test_every_pattern_of_a_pack_fires(tmp_path, pack, path, lines):
    repo = Sandbox(tmp_path / "p", decision=False).write(PROJECTS[pack][0])
    repo.adr("init", "--pack", pack)
    results = repo.write({path: "\n".join(lines) + "\n"}).validate().json["results"]
    assert sorted(f["line"] for r in results for f in r["findings"]) == list(range(1, len(lines) + 1))


def test_at_a_terminal_it_asks_about_each_command(bare):
    bare.write({"pytest.ini": "", "ruff.toml": ""})
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"n\ny\n")
    done = subprocess.run([*ADR, "init"], cwd=bare.root, stdin=terminal, stdout=terminal, timeout=120)
    os.close(keyboard)
    os.close(terminal)
    assert done.returncode == 0
    assert [path.name for path in bare.root.glob("constraints/command-*")] == ["command-pytest.yaml"]
