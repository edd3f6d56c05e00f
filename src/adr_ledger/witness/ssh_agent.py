"""Signing with a key that ssh-agent holds, by the agent's protocol (draft-ietf-sshm-ssh-agent)."""

import os
import socket
import sys
from typing import NamedTuple

from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature

from adr_ledger.formats.public_keys import fingerprint, is_ed25519, ssh_blob, ssh_strings
from adr_ledger.model.errors import AdrError

_REQUEST_IDENTITIES = b"\x0b"
_SIGN_REQUEST = b"\x0d"
_SIGN_RESPONSE = b"\x0e"
_NO_FLAGS = bytes(4)
_MAX_MESSAGE_BYTES = 256 * 1024  # OpenSSH's agent hangs up on a longer one
_TIMEOUT_SECONDS = 120  # the agent may be waiting for its user to confirm


class AgentKey(NamedTuple):
    """A key in the agent that SSH_AUTH_SOCK names."""

    public: bytes

    def sign(self, message: bytes) -> bytes:
        request = _SIGN_REQUEST + ssh_strings(ssh_blob(self.public), message) + _NO_FLAGS
        if len(request) > _MAX_MESSAGE_BYTES:
            raise AdrError("ssh-agent signs at most 256 KiB, and this is more; use another kind of key")
        reply = _ask_agent(request)
        if not reply.startswith(_SIGN_RESPONSE):
            raise AdrError(f"ssh-agent refused to sign with {fingerprint(self.public)}")
        named_signature, _ = _split_string(reply[1:])
        _algorithm, rest = _split_string(named_signature)
        signature, _ = _split_string(rest)
        if is_ed25519(self.public):
            return signature
        r, rest = _split_string(signature)
        s, _ = _split_string(rest)
        return encode_dss_signature(int.from_bytes(r), int.from_bytes(s))


def agent_key(public: bytes) -> AgentKey:
    """Return the agent's key for this public half. Raises AdrError if there is no agent, or it lacks it."""
    if ssh_strings(ssh_blob(public)) not in _ask_agent(_REQUEST_IDENTITIES):
        raise AdrError(f"ssh-agent does not hold {fingerprint(public)}, or is locked; `ssh-add` adds a key")
    return AgentKey(public)


def _ask_agent(request: bytes) -> bytes:
    if sys.platform == "win32":
        raise AdrError("ssh-agent cannot be used on Windows")
    path = os.environ.get("SSH_AUTH_SOCK")
    if not path:
        raise AdrError("no ssh-agent is running: SSH_AUTH_SOCK is not set")
    try:
        with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as replies:
            connection.settimeout(_TIMEOUT_SECONDS)
            connection.connect(path)
            connection.sendall(ssh_strings(request))
            return replies.read(min(int.from_bytes(replies.read(4)), _MAX_MESSAGE_BYTES))
    except OSError as error:
        raise AdrError(f"ssh-agent cannot be reached at {path} ({error.strerror or error})") from None


def _split_string(data: bytes) -> tuple[bytes, bytes]:
    """Return the first string in SSH's wire form, and what follows it."""
    end = 4 + int.from_bytes(data[:4])
    return data[4:end], data[end:]
