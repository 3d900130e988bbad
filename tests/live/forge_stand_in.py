"""A stand-in for GitHub Enterprise, over TLS on loopback, for the real `gh`: `forge_stand_in FOLDER`.

FOLDER holds `cert.pem`, `key.pem` and the bare repository `remote.git`. The one pull request is the
simulator's model, which a test edits in `pull-request.json`. CI lists a job for each new head: a failed one
if the commit holds `red.txt`. `requests` gets a line for each request.
"""

import json
import re
import ssl
import subprocess
import sys
import time
from contextlib import contextmanager
from fcntl import LOCK_EX, flock
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import msgspec

from segue.simulator.world.forge.pull_request import PERMISSIONS, PullRequest

HOST, PORT = "localhost", 443  # A rig has a network of its own, in which any port may be taken.
URL = f"https://{HOST}/acme/shop/pull/7"
TOKEN = "dummy-token-for-the-stand-in"
REPOSITORY = {
    "id": "R_1",
    "name": "shop",
    "owner": {"login": "acme"},
    "viewerPermission": "WRITE",
    "defaultBranchRef": {"name": "main"},
}


class Forge(msgspec.Struct):
    pull_request: PullRequest | None = None
    created: list[dict] = []
    shown_head: str | None = None
    """For a forge that lags behind the branch."""
    limits: int = 0
    """So many more calls are refused, each for two seconds."""


@contextmanager
def edited(folder):
    with (folder / "pull-request.json").open("a+b") as file:
        flock(file, LOCK_EX)
        file.seek(0)
        forge = msgspec.json.decode(file.read() or b"{}", type=Forge)
        yield forge
        file.truncate(0)
        file.write(msgspec.json.encode(forge))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        name = re.search(r"(?:query|mutation) (\w+)", request["query"])[1]
        self._answer(name, lambda forge: (200, self._graphql(forge, name, request.get("variables"))))

    def do_GET(self):
        self._answer(self.path, self._rest)

    def _answer(self, name, serve):
        with edited(self.server.folder) as forge:
            if self.headers["Authorization"] != f"token {TOKEN}":
                status, body, *headers = 401, {"message": "Bad credentials"}
            elif forge.limits:
                forge.limits -= 1
                status, body, *headers = (
                    403,
                    {"message": "You have exceeded a secondary rate limit."},
                    ("Retry-After", "2"),
                )
            else:
                status, body, *headers = serve(forge)
        with (self.server.folder / "requests").open("a") as log:
            print(time.time(), status, name, file=log)
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        kind = "text/plain" if isinstance(body, str) else "application/json; charset=utf-8"
        for header in (*headers, ("Content-Type", kind), ("Content-Length", len(content))):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)

    def _graphql(self, forge, name, variables):
        found = forge.pull_request
        if name == "Follow":
            head = self._git("rev-parse", found.branch).strip()
            if not any(job.head == head for job in found.jobs):
                found.add_job(
                    head, conclusion="FAILURE" if self._git("ls-tree", head, "red.txt") else "SUCCESS"
                )
            conflicts = "CONFLICT" in self._git("merge-tree", "--write-tree", found.base_branch, head)
            return found.account(forge.shown_head or head, "CONFLICTING" if conflicts else "MERGEABLE")
        if name == "PullRequestCreate":
            forge.created.append(variables["input"])
            forge.pull_request = PullRequest(variables["input"]["headRefName"], awaits_review=True)
            return {"data": {"createPullRequest": {"pullRequest": {"id": "PR_7", "url": URL}}}}
        if name in ("PullRequestList", "PullRequestForBranch"):
            nodes = [{"number": 7, "url": URL}] if found else []
            page = {"totalCount": len(nodes), "nodes": nodes, "pageInfo": {"hasNextPage": False}}
            return {"data": {"repository": {"pullRequests": page}}}
        if name == "RepositoryInfo":
            return {"data": {"repository": REPOSITORY}}
        if "_fields" in name:  # gh asks what this server's version can do.
            return {"data": {}}
        return {"errors": [{"message": f"The stand-in does not know {name}."}]}

    def _rest(self, forge):
        match self.path.removeprefix("/api/v3/repos/acme/shop").split("/")[1:]:
            case ["collaborators", login, "permission"] if login in PERMISSIONS:
                return 200, {"permission": PERMISSIONS[login]}
            case ["actions", "jobs", id, "logs"]:
                return 302, "", ("Location", f"https://{HOST}/stored-logs/{id}")
            case ["stored-logs", id]:
                return 200, forge.pull_request.jobs[int(id) - 1].log
        return 404, {"message": "Not Found"}

    def _git(self, *words):
        return subprocess.run(
            ("git", "-C", self.server.folder / "remote.git", *words), capture_output=True, text=True
        ).stdout

    def log_message(self, *_):
        pass


def main():
    server = HTTPServer(("127.0.0.1", PORT), Handler)
    server.folder = Path(sys.argv[1])
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(server.folder / "cert.pem", server.folder / "key.pem")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    print("listening", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
