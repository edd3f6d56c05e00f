"""Real ssh-agent, SoftHSM and `openssl ts` on this machine, and stand-ins for a KMS and Vault."""

import base64
import glob
import json
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

SOFTHSM = next(iter(glob.glob("/usr/lib*/**/libsofthsm2.so")), None)
PIN = "pin-731942"

_AUTHORITY_CONFIG = """\
[tsa]
default_tsa = authority
[authority]
serial = serial
signer_cert = signer.pem
signer_key = signer.key
signer_digest = sha256
default_policy = 1.2.3.4
digests = {digests}
ess_cert_id_alg = sha256
"""


def run(*words, cwd=None):
    done = subprocess.run(list(map(str, words)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@contextmanager
def served(answer):
    """Yield the address of a server on loopback. `answer(request, body)` gives a status and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            status, body = answer(self, self.rfile.read(int(self.headers.get("Content-Length", 0))))
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Authority:
    """`openssl ts` with a root certificate of its own."""

    def __init__(self, folder, digests="sha256"):
        folder.mkdir()
        self.folder, self.root = folder, folder / "root.pem"
        (folder / "tsa.cnf").write_text(_AUTHORITY_CONFIG.format(digests=digests))
        (folder / "serial").write_text("01\n")
        new = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"]
        run(*new, "-subj", "/CN=Root", "-keyout", "root.key", "-out", "root.pem", cwd=folder)
        signer = ["-subj", "/CN=Authority", "-keyout", "signer.key", "-out", "signer.pem"]
        usage = ["-addext", "extendedKeyUsage=critical,timeStamping", "-addext", "basicConstraints=CA:FALSE"]
        run(*new, *signer, *usage, "-CA", "root.pem", "-CAkey", "root.key", cwd=folder)

    def __call__(self, request, query):
        (self.folder / "query").write_bytes(query)
        files = ["-config", "tsa.cnf", "-queryfile", "query", "-out", "reply"]
        run("openssl", "ts", "-reply", *files, cwd=self.folder)
        return 200, (self.folder / "reply").read_bytes()


@contextmanager
def ssh_agent():
    """Yield the socket of a new agent."""
    with tempfile.TemporaryDirectory() as folder:  # pytest's folders are too long for a socket's name
        command = ["ssh-agent", "-D", "-a", f"{folder}/agent"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as agent:
            agent.stdout.readline()  # it is listening once it has printed
            try:
                yield f"{folder}/agent"
            finally:
                agent.terminate()


def softhsm_token(folder, monkeypatch):
    """Make the token `ci token` with a P-256 key of id 1, and return its address."""
    (folder / "tokens").mkdir(parents=True)
    (folder / "softhsm.conf").write_text(f"directories.tokendir = {folder / 'tokens'}\n")
    monkeypatch.setenv("SOFTHSM2_CONF", str(folder / "softhsm.conf"))
    key = folder / "key.pem"
    run("openssl", "genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256", "-out", key)
    run(
        "softhsm2-util", "--init-token", "--free", "--label", "ci token", "--pin", PIN, "--so-pin", "12345678"
    )
    run("softhsm2-util", "--import", key, "--token", "ci token", "--label", "adr", "--id", "01", "--pin", PIN)
    key.unlink()
    return f"pkcs11:token=ci%20token;id=%01?module-path={SOFTHSM}"


class AwsKms:
    """Answers GetPublicKey and Sign for the key `alias/adr`."""

    def __init__(self):
        self.key = self.signing_key = ec.generate_private_key(ec.SECP256R1())
        self.may_sign = True

    def environment(self, url):
        return {
            "AWS_ENDPOINT_URL_KMS": url,
            "AWS_ACCESS_KEY_ID": "dummy-id",
            "AWS_SECRET_ACCESS_KEY": "dummy-secret",
            "AWS_DEFAULT_REGION": "eu-west-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_MAX_ATTEMPTS": "1",
        }

    def __call__(self, request, body):
        asked = json.loads(body)
        if asked["KeyId"] != "alias/adr":
            return 400, b'{"__type": "NotFoundException"}'
        if request.headers["X-Amz-Target"].endswith("GetPublicKey"):
            public = self.key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
            return _json({"PublicKey": _base64(public), "SigningAlgorithms": ["ECDSA_SHA_256"]})
        if not self.may_sign:
            return 400, b'{"__type": "AccessDeniedException", "message": "dummy-id may not sign"}'
        digest = base64.b64decode(asked["Message"])
        signature = self.signing_key.sign(digest, ec.ECDSA(utils.Prehashed(SHA256())))
        return _json({"Signature": _base64(signature)})


class Vault:
    """Answers as the transit engine does, for the token `dummy-token`."""

    def __init__(self):
        self.key = ed25519.Ed25519PrivateKey.generate()

    def __call__(self, request, body):
        if request.headers["X-Vault-Token"] != "dummy-token":
            return 403, b'{"errors": ["permission denied"]}'
        if request.path == "/v1/transit/keys/adr":
            public = _base64(self.key.public_key().public_bytes_raw())
            return _json({"data": {"keys": {"1": {"public_key": public}}}})
        signature = self.key.sign(base64.b64decode(json.loads(body)["input"]))
        return _json({"data": {"signature": f"vault:v1:{_base64(signature)}"}})


def _base64(data):
    return base64.b64encode(data).decode()


def _json(value):
    return 200, json.dumps(value).encode()
