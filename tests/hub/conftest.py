"""A stand-in for the Hub on localhost, which the real `huggingface_hub` and `datasets` clients talk to."""

import base64
import hashlib
import json
import re
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import datasets
import pytest
from huggingface_hub import HfFileSystem, constants

TOKEN = "stand-in-token"
API = re.compile(r"/api/(?:models|datasets)/([^/]+/[^/]+)(?:/([\w-]+)/([^/]+)/?(.*))?")
FILE = re.compile(r"(?:/datasets)?/([^/]+/[^/]+)/(resolve)/([^/]+)/(.+)")


def sha(content):
    return hashlib.sha1(content).hexdigest()


class Repo:
    def __init__(self, files=None, private=False):
        self.private, self.commits, self.branches = private, {}, {}
        self.commit(files or {})

    def commit(self, files, branch="main"):
        self.branches[branch] = sha(f"{id(self)} {len(self.commits)}".encode())
        self.commits[self.branches[branch]] = files

    @property
    def files(self):
        return self.commits[self.branches["main"]]


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.downloads = {}, []

    def add(self, name, files=None, private=False):
        self.repos[name] = Repo(files, private)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, content, status=200, headers=None):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def refuse(self, status, code, headers=None):
        self.reply({"error": code}, status, {"X-Error-Code": code, **(headers or {})})

    def route(self):
        path = urlsplit(self.path).path
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        known = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        if path == "/api/validate-yaml":
            return self.reply({})
        if path == "/api/repos/create":
            return self.create() if known else self.refuse(401, "Unauthorized")
        if not (found := API.fullmatch(path) or FILE.fullmatch(path)):
            return self.refuse(404, "NotFound")
        self.name, action, revision, rest = (unquote(part or "") for part in found.groups())
        self.repo, self.branch = self.server.repos.get(self.name), revision or "main"
        if not self.repo or (self.repo.private and not known):
            return self.refuse(401, "RepoNotFound")
        if action == "branch":
            self.repo.branches[revision] = self.repo.branches["main"]
        self.sha = self.repo.branches.get(self.branch, self.branch)
        if self.sha not in self.repo.commits:
            return self.refuse(404, "RevisionNotFound")
        self.files = self.repo.commits[self.sha]
        actions = {"resolve": self.file, "tree": self.tree, "preupload": self.modes, "commit": self.commit}
        return actions.get(action, self.info)(rest)

    do_GET = do_HEAD = do_POST = route

    def create(self):
        asked = json.loads(self.body)
        name = f"{asked['organization'] or 'owner'}/{asked['name']}"
        existed = name in self.server.repos
        if not existed:
            self.server.add(name, private=asked.get("private") or asked.get("visibility") == "private")
        self.reply({"url": f"{self.server.url}/{name}"}, 409 if existed else 200)

    def info(self, _):
        siblings = [{"rfilename": name} for name in self.files]
        self.reply({"id": self.name, "sha": self.sha, "private": self.repo.private, "siblings": siblings})

    def tree(self, folder):
        if folder:
            return self.refuse(404, "EntryNotFound")
        files = self.files.items()
        return self.reply([{"type": "file", "path": n, "size": len(c), "oid": sha(c)} for n, c in files])

    def file(self, name):
        commit = {"X-Repo-Commit": self.sha}
        if name not in self.files:
            return self.refuse(404, "EntryNotFound", commit)
        if self.command == "GET":
            self.server.downloads.append(name)
        return self.reply(self.files[name], headers=commit | {"ETag": f'"{sha(self.files[name])}"'})

    def modes(self, _):
        mode = {"uploadMode": "regular", "shouldIgnore": False}
        self.reply({"files": [{"path": file["path"], **mode} for file in json.loads(self.body)["files"]]})

    def commit(self, _):
        files = dict(self.files)
        for line in map(json.loads, self.body.splitlines()):
            if line["key"] == "file":
                files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            elif line["key"] == "deletedFile":
                del files[line["value"]["path"]]
        self.repo.commit(files, self.branch)
        oid = self.repo.branches[self.branch]
        self.reply({"commitOid": oid, "commitUrl": f"{self.server.url}/{self.name}/commit/{oid}"})


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An empty Hub, with empty caches and a user who is logged in."""
    server, resolve, strays = Hub(), socket.getaddrinfo, []

    def only_the_stand_in(host, *arguments, **options):
        if host != "127.0.0.1":
            strays.append(host)
            raise OSError(f"{host} is not the stand-in")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_the_stand_in)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    # The clients read HF_ENDPOINT and the like once, on import.
    for name, value in {
        "ENDPOINT": server.url,
        "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path / "hub-cache"),
        "HF_TOKEN_PATH": str(tmp_path / "no-token"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_TELEMETRY": True,
        "HF_HUB_ETAG_TIMEOUT": constants.DEFAULT_ETAG_TIMEOUT,
    }.items():
        monkeypatch.setattr(constants, name, value)
    for name, value in {
        "HF_ENDPOINT": server.url,
        "HF_DATASETS_CACHE": tmp_path / "datasets-cache",
        "DOWNLOADED_DATASETS_PATH": tmp_path / "datasets-cache/downloads",
        "HF_HUB_OFFLINE": False,
        # These two would call hosts other than the endpoint.
        "HF_UPDATE_DOWNLOAD_COUNTS": False,
        "USE_PARQUET_EXPORT": False,
    }.items():
        monkeypatch.setattr(datasets.config, name, value)
    HfFileSystem.clear_instance_cache()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
    assert not strays


@pytest.fixture
def go_offline(monkeypatch):
    def switch():
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
        monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)

    return switch


@pytest.fixture(scope="session")
def trained(train, tmp_path_factory):
    """The folder of a tiny model with fitted subwords, and its pipeline."""
    folder = tmp_path_factory.mktemp("trained")
    return folder, train(output=folder, encoding="bpe", max_steps=3)
