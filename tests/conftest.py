import os
import sysconfig

import pytest
from hypothesis import HealthCheck, settings
from sandbox import Sandbox

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
# For looking further by hand: pytest -m hypothesis --hypothesis-profile unseeded
settings.register_profile("unseeded", settings.get_profile("seeded"), derandomize=False, max_examples=1000)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """No test sees the real user's keys, caches, git settings or CI."""
    for name in list(os.environ):
        if name.startswith(("CI", "GIT", "XDG_", "ADR_", "CLAUDE_", "NO_COLOR", "FORCE_COLOR")):
            monkeypatch.delenv(name)
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
    return home


@pytest.fixture
def repo(tmp_path):
    """A git repository with one accepted decision, ADR-1."""
    return Sandbox(tmp_path / "project")


@pytest.fixture
def adr_on_path(monkeypatch):
    """For tests that call `adr` from a shell, as its users do."""
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
