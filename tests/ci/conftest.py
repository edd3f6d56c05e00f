import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

BOT = "github-actions[bot]"


class StandIn(HTTPServer):
    """As much of GitHub's API as the comments of pull request 7 need, on loopback."""

    def __init__(self, event_path):
        super().__init__(("127.0.0.1", 0), Handler)
        self.comments, self.requests = [], []
        self.login, self.read_only, self.answer = BOT, False, None
        self.env = {
            "GITHUB_API_URL": f"http://127.0.0.1:{self.server_port}/api/v3",
            "GITHUB_REPOSITORY": "acme/shop",
            "GITHUB_EVENT_PATH": str(event_path),
            "GITHUB_TOKEN": "secret-token",
        }

    def add(self, login, body):
        self.comments.append(
            {"id": 1000 + len(self.comments), "user": login and {"login": login}, "body": body}
        )
        return self.comments[-1]

    def respond(self, method, url, authorization, body):
        path, query = urlsplit(url).path.removeprefix("/api/v3"), parse_qs(urlsplit(url).query)
        refused = 403, {"message": "Resource not accessible by integration"}
        if authorization != "Bearer secret-token":
            return 401, {"message": "Bad credentials"}
        if path == "/user":
            return refused if self.login.endswith("[bot]") else (200, {"login": self.login})
        if method != "GET" and self.read_only:
            return refused
        if path == "/repos/acme/shop/issues/7/comments":
            if method == "POST":
                return 201, self.add(self.login, body["body"])
            size, page = min(100, int(query.get("per_page", [30])[0])), int(query.get("page", [1])[0])
            return 200, self.comments[(page - 1) * size : page * size]
        if method == "PATCH" and (found := re.fullmatch(r"/repos/acme/shop/issues/comments/(\d+)", path)):
            (comment := self.comments[int(found[1]) - 1000]).update(body)
            return 200, comment
        return 404, {"message": "Not Found"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        self.server.requests.append((self.command, self.path))
        asked = (self.command, self.path, self.headers["Authorization"], body)
        status, answer = self.server.answer or self.server.respond(*asked)
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(answer).encode())

    do_POST = do_PATCH = do_GET

    def log_message(self, *args):
        pass


@pytest.fixture
def github(tmp_path):
    event = tmp_path / "event.json"
    event.write_text(json.dumps({"pull_request": {"number": 7}}))
    with StandIn(event) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
