"""The peers and the projects, fetched by name and version, and adr installed as users have it."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
BENCH = Path(os.environ.get("BENCH_DIR") or Path(tempfile.gettempdir(), "adr-ledger-bench"))
ADR_BIN, PEER_BIN, NODE = BENCH / "adr/bin", BENCH / "peers/bin", BENCH / "node/node_modules"

PYTHON_PEERS = ["ast-grep-cli==0.51.3", "import-linter==2.18"]
SEMGREP = "semgrep==1.190.0"
NODE_PEERS = ["dependency-cruiser@17.4.3", "typescript@5.9.3"]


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


def install(with_semgrep):
    for program in ("rg", "npm", "git", "apt-get"):
        if not shutil.which(program):
            raise SystemExit(f"the benchmark needs `{program}` on PATH")
    if not ADR_BIN.exists():
        _quietly(sys.executable, "-m", "venv", ADR_BIN.parent)
    _quietly(ADR_BIN / "pip", "install", f"{REPOSITORY}[mcp]")
    _quietly(ADR_BIN / "pip", "install", "--force-reinstall", "--no-deps", REPOSITORY)
    # Its start-up hook would slow the bare start that some targets are measured in.
    _quietly(ADR_BIN / "pip", "uninstall", "--yes", "setuptools")
    if not (PEER_BIN / "ast-grep").exists():
        _quietly(sys.executable, "-m", "venv", PEER_BIN.parent)
        _quietly(PEER_BIN / "pip", "install", *PYTHON_PEERS)
    if with_semgrep:
        _quietly(PEER_BIN / "pip", "install", SEMGREP)
    if not (NODE / "dependency-cruiser").exists():
        _quietly("npm", "install", "--ignore-scripts", "--prefix", NODE.parent, *NODE_PEERS)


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


def unpack_wheel(wanted, root):
    folder = BENCH / "downloads" / wanted
    if not any(folder.glob("*.whl")):
        options = ["--no-deps", "--only-binary", ":all:", "--python-version", "3.13.2", "--platform", "any"]
        _quietly(ADR_BIN / "pip", "download", *options, "--dest", folder, wanted)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(root, [member for member in wheel.namelist() if ".dist-info/" not in member])


def unpack_npm(wanted, kept, root):
    (folder := BENCH / "downloads" / wanted).mkdir(parents=True, exist_ok=True)
    if not any(folder.glob("*.tgz")):
        _quietly("npm", "pack", "--ignore-scripts", wanted, cwd=folder)
    _unpack_tar(next(folder.glob("*.tgz")), kept, root)


def unpack_debian_source(name, version, kept, root):
    """Unpack a source package of Debian 12. `version` is how upstream's starts, since Debian patches it."""
    (folder := BENCH / "downloads/debian").mkdir(parents=True, exist_ok=True)
    archive = f"{name}_{version}*.orig.tar.?z"
    if not any(folder.glob(archive)):
        # apt gets lists of its own, of source packages from the mirrors that the system already uses.
        (folder / "lists/partial").mkdir(parents=True, exist_ok=True)
        mirrors = Path("/etc/apt/sources.list.d/debian.sources").read_text()
        (folder / "debian.sources").write_text(re.sub(r"(?m)^Types:.*", "Types: deb-src", mirrors))
        places = {"Etc::SourceParts": folder, "Etc::SourceList": os.devnull, "State::Lists": folder / "lists"}
        apt = ["apt-get", f"-oDir::Cache={folder}", *(f"-oDir::{k}={v}" for k, v in places.items())]
        _quietly(*apt, "update")
        _quietly(*apt, "source", "--download-only", name, cwd=folder)
    if not any(folder.glob(archive)):
        raise SystemExit(f"this system's {name} is not version {version}; the benchmark needs Debian 12")
    _unpack_tar(next(folder.glob(archive)), kept, root)


def _unpack_tar(archive, kept, root):
    """Write each file whose path below the top folder fits `kept`, at the path in its first group."""
    with tarfile.open(archive, "r|*") as tar:
        for member in tar:
            if member.isfile() and (fits := re.fullmatch(kept, member.name.partition("/")[2])):
                (root / fits[1]).parent.mkdir(parents=True, exist_ok=True)
                # The ast-grep CLI passes over a file that is not UTF-8.
                (root / fits[1]).write_bytes(tar.extractfile(member).read().decode(errors="replace").encode())
