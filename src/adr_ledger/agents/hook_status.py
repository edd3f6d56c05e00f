"""How an installed hook stands."""

from typing import Literal, NamedTuple


class HookStatus(NamedTuple):
    """Whether a hook is installed. A faulty one is there, and would not do its job."""

    hook: str  # `claude`, `pre-commit` or `pre-push`
    state: Literal["installed", "absent", "faulty"]
    detail: str
