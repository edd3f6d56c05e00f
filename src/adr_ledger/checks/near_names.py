"""Finds what a name that matches nothing nearly names, among modules or among packages."""

import re
from collections.abc import Iterable

from adr_ledger.source.names import ModulePattern

# Python distributions whose modules have another name, which is the one that imports use.
_MODULE_OF_DISTRIBUTION = {
    "beautifulsoup4": "bs4",
    "djangorestframework": "rest_framework",
    "gitpython": "git",
    "grpcio": "grpc",
    "mysqlclient": "MySQLdb",
    "opencv-python": "cv2",
    "pillow": "PIL",
    "protobuf": "google.protobuf",
    "psycopg2-binary": "psycopg2",
    "pycryptodome": "Crypto",
    "pygithub": "github",
    "pyjwt": "jwt",
    "pymupdf": "fitz",
    "pyopenssl": "OpenSSL",
    "pyserial": "serial",
    "python-dateutil": "dateutil",
    "python-dotenv": "dotenv",
    "pytorch": "torch",
    "pyyaml": "yaml",
    "pyzmq": "zmq",
    "scikit-image": "skimage",
    "scikit-learn": "sklearn",
}


def module_of_distribution(name: str) -> str | None:
    """Return the module that a Python distribution installs, if it is known to have another name."""
    return _MODULE_OF_DISTRIBUTION.get(name.lower().replace("_", "-"))


def respelled(name: str, modules: Iterable[str], separator: str) -> str | None:
    """Return the module that a name would cover but for letter case, separators, or `-` for `_`."""
    return _first_covered(_segments(name), modules, separator)


def with_root_added(name: str, modules: Iterable[str], separator: str) -> str | None:
    """Return the module whose last segments are the name."""
    return _first_covered(["*", "**", *_segments(name)], modules, separator)


def with_root_dropped(name: str, modules: Iterable[str], separator: str) -> str | None:
    """Return the module that is the name's last segments. One segment alone is too likely a coincidence."""
    segments = _segments(name)
    for start in range(1, len(segments) - 1):
        rest = segments[start:]
        if "*" not in "".join(rest[:2]) and (found := _first_covered(rest, modules, separator)):
            return found
    return None


def near_package(name: str, declared: Iterable[str]) -> str | None:
    """Return how to write a package's name that matches none of those declared, if it nearly does."""
    folded = _fold(name)
    for package in sorted(declared):
        if _fold(package) == folded or module_of_distribution(package) == name:
            return package
        if name.startswith("@") and package.startswith(name.removesuffix("/") + "/"):  # an npm scope
            return name.removesuffix("/") + "/*"
        if name.endswith("/...") and (package + "/").startswith(name[:-3]):
            return name[:-4] + "*"
        # A Go module goes by its whole path. `@types/lodash`, though, is another package than `lodash`.
        if not package.startswith("@") and re.sub(r"/v\d+$", "", package).endswith("/" + name):
            return package
    return None


def _fold(name: str) -> str:
    return name.lower().replace("-", "_")


def _segments(name: str) -> list[str]:
    return [part for part in re.split(r"[./:\\]", _fold(name)) if part]


def _first_covered(segments: list[str], modules: Iterable[str], separator: str) -> str | None:
    """Return the shortest module, at or above one of these, whose folded segments fit."""
    words = list(filter(None, re.split(r"[*_/]", "/".join(segments))))
    candidates = list(modules) if words else []
    all_names = " ".join(candidates).lower()
    if not all(word in all_names for word in words):
        return None
    for word in reversed(words):  # the last is the rarest
        candidates = [module for module in candidates if word in module.lower()]
    if not candidates:
        return None
    pattern = ModulePattern("", ["/".join(segments)], "/")
    found = set()
    for module in candidates:
        if pattern.covers("/".join(_segments(module))):
            parts = module.split(separator)
            above = (separator.join(parts[:count]) for count in range(1, len(parts) + 1))
            # `db.client` and `db` are different files, though their segments start alike.
            whole = (each for each in above if pattern.covers("/".join(_segments(each))))
            shortest = next(whole)
            if pattern.match("/".join(_segments(shortest))) == "/".join(_segments(shortest)):
                found.add(shortest)
    return min(found, key=lambda module: (len(module), module), default=None)
