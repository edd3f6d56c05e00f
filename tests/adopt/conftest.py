import os
import sysconfig

import pytest


@pytest.fixture
def adr_on_path(monkeypatch):
    """For tests that call `adr` from a shell, as its users do."""
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
