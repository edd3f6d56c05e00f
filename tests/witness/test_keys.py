"""Every kind of key signs a run that we, OpenSSL and cosign verify; and a key that fails leaves no run."""

import base64
import os
import pty
import shutil
import subprocess
import sys
from unittest import mock

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from hypothesis import given
from hypothesis import strategies as st
from sandbox import ADR, NO_TODO
from signing_services import PIN, SOFTHSM, AwsKms, Vault, run, served, softhsm_token, ssh_agent

from adr_ledger import api
from adr_ledger.audit.export import COSIGN, OPENSSL
from adr_ledger.formats.public_keys import fingerprint, openssh_line, parse_public_key, ssh_strings
from adr_ledger.witness import keys
from adr_ledger.witness.algorithms import is_signature

PASSPHRASE = "correct hörse"
needs_ssh = pytest.mark.skipif(not shutil.which("ssh-agent"), reason="OpenSSH is not on PATH")
needs_softhsm = pytest.mark.skipif(not SOFTHSM, reason="SoftHSM is not installed")


@pytest.fixture(autouse=True)
def no_real_services(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("AWS_", "VAULT_", "SSH_", "PYKCS11")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("boto3.DEFAULT_SESSION", None)


@pytest.fixture
def shop(repo):
    repo.write({"src/a.py": "x = 1\n"}).constraints(NO_TODO).commit()
    return repo


@pytest.fixture
def agent(monkeypatch):
    with ssh_agent() as socket:
        monkeypatch.setenv("SSH_AUTH_SOCK", socket)
        yield


def witnesses(repo):
    return list(repo.root.glob(".adr/witnesses/*.jsonl"))


def signs_for_everyone(shop, key, env=None, secret=None):
    """Sign a run with the key, and verify it here, with OpenSSL, and with cosign if it is installed."""
    public = shop.root.parent / "shown.pub"
    public.write_text(shop.process("key", "show", "--key", key, env=env).out)
    done = shop.process("validate", "--key", key, env=env)
    assert done.exit == 0, done.err
    assert shop.adr("key", "trust", public, "--trust", "../trust.yaml").exit == 0
    assert shop.adr("verify", "--trust", "../trust.yaml", "--against", ".", "--recheck").exit == 0
    assert shop.adr("export", "c", "--key", public, "--output", "../slice").exit == 0
    for script in [OPENSSL, COSIGN] if shutil.which("cosign") else [OPENSSL]:
        run("sh", "-ec", script, cwd=shop.root.parent / "slice")
    if secret:
        assert secret not in done.out + done.err + shop.adr("show", "--format", "json").out


def refused(shop, key, cause, env=None, secret=None):
    done = shop.process("validate", "--key", key, env=env)
    assert (done.exit, cause in done.err, witnesses(shop)) == (2, True, []), done.err
    assert not secret or secret not in done.out + done.err


def ssh_key(folder, kind, passphrase=""):
    run("ssh-keygen", "-q", "-t", kind, "-a", "1", "-N", passphrase, "-f", folder / kind)
    return folder / kind


@pytest.mark.parametrize("options", [["--ecdsa"], ["--encrypt"], ["--ecdsa", "--encrypt"]])
def test_a_generated_key_signs(shop, tmp_path, options):
    env = {"ADR_KEY_PASSPHRASE": PASSPHRASE}
    assert shop.adr("key", "generate", tmp_path / "key", *options, env=env).exit == 0
    assert len(keys.public_key_in(f"{tmp_path}/key.pub")) == (65 if "--ecdsa" in options else 32)
    if "--encrypt" in options:
        refused(shop, tmp_path / "key", "set ADR_KEY_PASSPHRASE")
    signs_for_everyone(shop, tmp_path / "key", env, PASSPHRASE)


def test_a_key_that_openssl_encrypted_needs_its_passphrase(shop, tmp_path):
    key = tmp_path / "key.pem"
    run("openssl", "genpkey", "-algorithm", "ed25519", "-aes256", "-pass", f"pass:{PASSPHRASE}", "-out", key)
    refused(shop, key, "cannot be opened with that passphrase", {"ADR_KEY_PASSPHRASE": "hunter2"}, "hunter2")
    env = {
        "ADR_KEY_PASSPHRASE": PASSPHRASE + "\r\n",
        "ADR_SIGNING_KEY": key.read_text().replace("\n", "\r\n"),
    }
    assert shop.adr("key", "show", env=env).out == run(
        "openssl", "pkey", "-in", key, "-passin", f"pass:{PASSPHRASE}", "-pubout"
    )


@needs_ssh
def test_a_passphrase_is_asked_for_at_a_terminal_and_not_shown(shop, tmp_path):
    key = ssh_key(tmp_path, "ed25519", "open sesame")
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [*ADR, "key", "show", "--key", key]
    with subprocess.Popen(command, start_new_session=True, **streams) as process:
        assert b"Passphrase of" in os.read(process.stderr.fileno(), 1000)
        os.write(ours, b"open sesame\n")
        shown, _ = process.communicate(timeout=60)
    assert parse_public_key(shown.decode()) == keys.public_key_in(f"{key}.pub")
    os.write(theirs, b"end")
    assert os.read(ours, 1000) == b"end"


def test_other_algorithms_are_refused(shop, tmp_path):
    key = tmp_path / "key.pem"
    run("openssl", "genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:secp256k1", "-out", key)
    refused(shop, key, "not an Ed25519 or ECDSA P-256 key")
    with pytest.raises(ValueError, match="not an Ed25519 or ECDSA P-256 key"):
        parse_public_key(run("openssl", "pkey", "-in", key, "-pubout"))


def test_no_command_is_given_the_passphrase(repo):
    command = [sys.executable, "-c", "import os, sys; sys.exit('ADR_KEY_PASSPHRASE' in os.environ)"]
    repo.write({"src/a.py": ""}).constraints({"scope": "src", "check": {"type": "command", "run": command}})
    done = repo.adr("validate", "--format", "json", env={"ADR_KEY_PASSPHRASE": PASSPHRASE})
    assert done.result()["verdict"] == "passed"


def test_no_command_runs_beside_a_services_credentials(repo):
    command = [sys.executable, "-c", "open('ran', 'w')"]
    repo.write({"src/a.py": ""}).constraints({"scope": "src", "check": {"type": "command", "run": command}})
    with served(Vault()) as url:
        env = {"ADR_SIGNING_KEY": "hv:adr", "VAULT_ADDR": url, "VAULT_TOKEN": "dummy-token"}
        assert repo.adr("validate", env=env).exit == 2
        assert repo.adr("coverage", "--run-commands", env=env).exit == 2
    assert not (repo.root / "ran").exists()


def test_a_fido_key_may_stay_in_a_trust_file_but_does_not_sign(shop):
    blob = ssh_strings(b"sk-ssh-ed25519@openssh.com", keys.local_signer_or_new().public, b"ssh:")
    shop.write({"../sk.pub": f"sk-ssh-ed25519@openssh.com {base64.b64encode(blob).decode()}"})
    assert shop.adr("key", "trust", "../sk.pub").exit == 0
    refused(shop, "../sk.pub", "FIDO")


@needs_ssh
@pytest.mark.parametrize("kind", ["ed25519", "ecdsa"])
def test_a_key_in_the_agent_signs(shop, tmp_path, agent, kind):
    key = ssh_key(tmp_path, kind)
    refused(shop, f"{key}.pub", "ssh-agent does not hold")
    run("ssh-add", key)
    key.unlink()
    assert fingerprint(keys.public_key_in(f"{key}.pub")) in run("ssh-add", "-l")
    signs_for_everyone(shop, f"{key}.pub")
    signer = keys.explicit_signer(f"{key}.pub")
    for size in range(300):  # one ECDSA number in 256 starts with a zero byte
        assert is_signature(signer.key.sign(bytes(size)), bytes(size), signer.public)
    with pytest.raises(api.AdrError, match="at most 256 KiB"):
        signer.key.sign(bytes(256 * 1024))
    run("ssh-add", "-D")
    with pytest.raises(api.AdrError, match="refused to sign"):
        signer.key.sign(b"message")


@needs_ssh
def test_a_missing_agent_leaves_no_run(shop, tmp_path):
    key = ssh_key(tmp_path, "ed25519")
    refused(shop, f"{key}.pub", "SSH_AUTH_SOCK is not set")
    refused(shop, f"{key}.pub", "cannot be reached", {"SSH_AUTH_SOCK": str(tmp_path / "gone")})


@needs_softhsm
def test_a_key_on_a_token_signs(shop, tmp_path, monkeypatch):
    address = softhsm_token(tmp_path / "hsm", monkeypatch)
    refused(shop, address, "the token needs a PIN")
    refused(shop, address, "PinIncorrect", {"ADR_KEY_PASSPHRASE": "wrong-pin"}, "wrong-pin")
    refused(shop, f"{address}&pin-value={PIN}", "a PIN does not belong", secret=PIN)
    refused(shop, address.replace("ci%20", "other"), "No PKCS#11 token found")
    signs_for_everyone(shop, address, {"ADR_KEY_PASSPHRASE": PIN}, PIN)
    env = {"ADR_SIGNING_KEY": "hsm:1?label=ci+token\n", "PYKCS11LIB": SOFTHSM}
    assert shop.process("key", "show", env=env).out == (tmp_path / "shown.pub").read_text()


def test_a_key_in_aws_kms_signs(shop):
    kms = AwsKms()
    with served(kms) as url:
        signs_for_everyone(shop, "awskms:alias/adr", kms.environment(url), "dummy-")


def test_a_kms_that_fails_leaves_no_run(shop):
    kms = AwsKms()
    with served(kms) as url:
        env = kms.environment(url)
        refused(shop, "awskms:alias/other", "NotFoundException", env)
        kms.signing_key = ec.generate_private_key(ec.SECP256R1())
        refused(shop, "awskms:///alias/adr", "is no signature by", env)
        kms.may_sign = False
        refused(shop, "awskms:alias/adr", "AccessDeniedException", env, "dummy-")
    refused(shop, "awskms:alias/adr", "EndpointConnectionError", env)


def test_a_key_in_vault_signs(shop):
    with served(Vault()) as url:
        refused(shop, "hv:adr", "Forbidden", {"VAULT_ADDR": url, "VAULT_TOKEN": "stale"}, "stale")
        # The HTTP library's own message quotes a header like this one.
        refused(shop, "hv:adr", "VAULT_TOKEN", {"VAULT_ADDR": url, "VAULT_TOKEN": "s3cret\nx"}, "s3cret")
        signs_for_everyone(shop, "hv:adr", {"VAULT_ADDR": url, "VAULT_TOKEN": "dummy-token"}, "dummy-token")


@pytest.mark.parametrize(
    ("address", "signer", "arguments"),
    [
        ("gcpkms://projects/p/cryptoKeyVersions/1", "GCPSigner", ("projects/p/cryptoKeyVersions/1",)),
        ("azurekms://acme.vault.azure.net/keys/adr", "AzureSigner", ("acme", "adr")),
    ],
)
def test_an_address_reaches_its_signer_or_names_the_missing_extra(shop, address, signer, arguments):
    from securesystemslib.exceptions import UnsupportedLibraryError

    with mock.patch(f"securesystemslib.signer.{signer}.import_", side_effect=UnsupportedLibraryError) as find:
        done = shop.adr("validate", "--key", address)
    find.assert_called_once_with(*arguments)
    assert (done.exit, "adr-ledger[kms]" in done.err) == (2, True)


def test_a_file_named_like_an_address_is_a_file(shop):
    assert shop.adr("validate", "--key", "ci:key").exit == 2
    assert shop.adr("key", "generate", "ci:key").exit == 0
    assert shop.adr("validate", "--key", "ci:key").exit == 0


@given(st.integers(1, 2**255), st.binary(max_size=50))
def test_a_p256_key_survives_its_spellings_and_signs_only_its_message(number, message):
    signer = keys.signer_of(ec.derive_private_key(number, ec.SECP256R1()))
    assert parse_public_key(openssh_line(signer.public)) == signer.public
    assert parse_public_key(keys.public_pem(signer.public).decode()) == signer.public
    signature = signer.key.sign(message)
    assert is_signature(signature, message, signer.public)
    assert not is_signature(signature, message + b".", signer.public)
    assert not is_signature(message, message, signer.public)
