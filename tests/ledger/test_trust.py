import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from adr_ledger.formats.public_keys import fingerprint, openssh_line
from adr_ledger.ledger.trust import parse_trust, with_key, with_revocation
from adr_ledger.model.errors import AdrError
from adr_ledger.model.trust import TrustedKey


def trusted(name):
    key = Ed25519PrivateKey.from_private_bytes(name[0].encode() * 32).public_key().public_bytes_raw()
    return TrustedKey(name, key, fingerprint(key), ("witness",))


ANA, BOB = trusted("ana"), trusted("bob")
FLOW = f"{{name: ana, key: {openssh_line(ANA.key)}, roles: witness}}"
BLOCK = f"name: ana  # note\n    key: >-\n      {openssh_line(ANA.key)}\n    roles:\n    - witness"


@pytest.mark.parametrize(
    "text",
    [
        "---\n# note",
        "keys: ~  # note\n",
        "keys: [  # note\n  ]\n",
        "{keys: []}  # note",
        f"keys:\n  - {BLOCK}\n\n# note\n",
        f"keys:\n  - {BLOCK}".replace("\n  ", "\n"),
        f"keys:\n    {BLOCK}\n",
        f"keys: {FLOW}  # note\n",
        f"keys: [{FLOW},  # note\n  ]\n",
        f"{{keys: [{FLOW}]}}  # note",
    ],
)
def test_a_key_is_added_and_revoked_in_any_layout(text):
    before = parse_trust("t", text)
    added, _ = with_key("t", text, BOB, "")
    assert parse_trust("t", added) == (*before, BOB)
    for start in (text, added) if before else (added,):
        first, *rest = parse_trust("t", start)
        revoked, _ = with_revocation("t", start, first.name)
        assert parse_trust("t", revoked) == (first._replace(revoked=True), *rest)
        assert revoked.count("# note") == text.count("# note")


def test_an_edit_that_would_reach_another_key_is_refused():
    text = f"keys:\n  - &a {FLOW}\n  - {{<<: *a, name: bob, key: {openssh_line(BOB.key)}}}\n"
    with pytest.raises(AdrError, match="by hand"):
        with_revocation("t", text, "ana")
