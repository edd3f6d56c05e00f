"""The peers and the projects, fetched by name and version, and adr installed as users have it."""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
BENCH = Path(os.environ.get("BENCH_DIR") or Path(tempfile.gettempdir(), "adr-ledger-bench"))
ADR_BIN, PEER_BIN, NODE = BENCH / "adr/bin", BENCH / "peers/bin", BENCH / "node/node_modules"

PYTHON_PEERS = ["ast-grep-cli==0.51.3", "import-linter==2.18", "semgrep==1.190.0"]
NODE_PACKAGES = ["dependency-cruiser@17.4.3", "typescript@5.9.3", "rxjs@7.8.2"]
WHEELS = {"django": "5.2.7", "homeassistant": "2025.10.1", "sqlalchemy": "2.0.43"}
NEXT_DJANGO = "6.0"


def environment(home):
    """No telemetry, no CI, and compiled Python kept as it is for users."""
    dropped = ("CI", "GIT", "XDG_", "ADR_", "PYTHON", "CLAUDE_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    home.mkdir(parents=True, exist_ok=True)
    return kept | {
        "HOME": str(home),
        "PATH": os.pathsep.join([str(ADR_BIN), str(PEER_BIN), os.environ["PATH"]]),
        "SEMGREP_SEND_METRICS": "off",
        "SEMGREP_ENABLE_VERSION_CHECK": "0",
        **{f"GIT_{role}_{key}": "bench" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")},
    }


def _quietly(*argv, **options):
    done = subprocess.run(list(map(str, argv)), capture_output=True, text=True, **options)
    if done.returncode:
        raise SystemExit(f"{argv[:3]} failed: {done.stderr[-1000:]}")


def git(root, *args):
    _quietly("git", "-c", "gc.auto=0", *args, cwd=root, env=environment(BENCH / "home"))


def install():
    for program in ("rg", "npm", "git"):
        if not shutil.which(program):
            raise SystemExit(f"the benchmark needs `{program}` on PATH")
    if not ADR_BIN.exists():
        _quietly(sys.executable, "-m", "venv", ADR_BIN.parent)
    _quietly(ADR_BIN / "pip", "install", f"{REPOSITORY}[mcp]")
    _quietly(ADR_BIN / "pip", "install", "--force-reinstall", "--no-deps", REPOSITORY)
    # Its start-up hook would slow the bare start that some targets are measured in.
    _quietly(ADR_BIN / "pip", "uninstall", "--yes", "setuptools")
    if not (PEER_BIN / "semgrep").exists():
        _quietly(sys.executable, "-m", "venv", PEER_BIN.parent)
        _quietly(PEER_BIN / "pip", "install", *PYTHON_PEERS)
    if not (NODE / "rxjs").exists():
        _quietly("npm", "install", "--ignore-scripts", "--prefix", NODE.parent, *NODE_PACKAGES)


def repository(name, fill):
    """A git repository with the files that `fill` writes, as they were when it was made."""
    root = BENCH / "projects" / name
    if not (root / ".git/refs/tags/pristine").exists():
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir(parents=True)
        fill(root)
        for args in ("init -qb main", "add -A", "commit -qm pristine", "repack -adq", "tag pristine"):
            git(root, *args.split())
    git(root, "reset", "-q", "--hard", "pristine")
    git(root, "clean", "-qfdx")
    return root


def unpack_wheel(name, root, version=None):
    wanted = f"{name}=={version or WHEELS[name]}"
    folder = BENCH / "wheels" / wanted
    if not folder.exists():
        options = ["--no-deps", "--only-binary", ":all:", "--python-version", "3.13.2", "--platform", "any"]
        _quietly(ADR_BIN / "pip", "download", *options, "--dest", folder, wanted)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(root, [member for member in wheel.namelist() if ".dist-info/" not in member])
