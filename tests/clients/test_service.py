"""The API over HTTP, through the Python package, and its OpenAPI description."""

import asyncio
import hashlib
import http.client
import io
import json
import os
import re
import subprocess
import tarfile
import urllib.request
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jsonschema
import openapi_spec_validator
import pytest
import yaml
from holdall import HoldallError, Operator, Session
from manual import example


@pytest.fixture
def replicas(tmp_path):
    """The URLs of two. The operator's token is `operator`."""
    digest, config = hashlib.sha256(b"operator").hexdigest(), tmp_path / "holdall.toml"
    config.write_text(f"workspaces_dir = 'all'\nhttp.operator_token_sha256 = '{digest}'")
    command = [os.environ["HOLDALL_BINARY"], "serve", "--http=0", f"--config={config}"]
    command.append(f"--state-dir={tmp_path}/state")
    servers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    yield [it.stdout.readline().strip().removesuffix("/mcp") for it in servers]
    for it in servers:
        it.terminate()
        it.communicate()


@pytest.fixture
def token(replicas):
    """Of the tenant `t`, which has the workspace `w`."""
    operator = Operator(replicas[0], "operator")
    token = operator.put_tenant("t", allow_shell=True, deny=[".env"])["token"]
    operator.create_workspace("t", "w")
    return token


def send(url, method, route, token, value=None, **headers):
    connection = http.client.HTTPConnection(url.removeprefix("http://"))
    headers |= {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
    headers |= {
        "Holdall-Workspace": "w",
        "Holdall-Session": "s",
        "Content-Type": "application/json",
    }
    connection.request(
        method, route, value if isinstance(value, bytes) else json.dumps(value), headers
    )
    with connection.getresponse() as response:
        return response.status, response.headers.get_content_type(), response.read()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def test_every_route_answers_as_it_is_described(replicas, token):
    description = yaml.safe_load(urllib.request.urlopen(replicas[0] + "/openapi.yaml"))
    openapi_spec_validator.validate(description)
    own = "/tenants/t/workspaces"
    requests = [
        ("PUT", "/checkpoints/c", b""),
        ("PUT", "/files?path=a", b"text"),
        *(("GET", f"/{it}?path=a", b"") for it in ["files", "stat", "real-path"]),
        *((it, "/folders?path=d", b"") for it in ["PUT", "GET"]),
        ("PUT", "/archive?path=d", zipped({"z": "text"})),
        ("GET", "/archive?path=d", b""),
        *(("POST", it, {"from": "a", "to": "b"}) for it in ["/copy", "/move"]),
        ("POST", "/glob", {"pattern": "*"}),
        ("POST", "/grep", {"pattern": "t"}),
        ("POST", "/commands", {"command": "echo 1; echo 2 >&2; touch c"}),
        ("DELETE", "/files?path=b", b""),
        ("PUT", "/forks/f", b""),
        *(("GET", it, b"") for it in ["/forks", "/forks/f/diff", "/changes", "/checkpoints"]),
        *(("POST", f"/forks/f/{it}", b"") for it in ["update", "merge"]),
        ("DELETE", "/forks/f", b""),
        *(("GET", it, b"") for it in ["/diff", "/prompt", "/tools?format=mcp", "/approvals/a"]),
        ("POST", "/approvals/a/0", {"approve": True}),
        ("POST", "/rewind", {"to": "c"}),
        ("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}),
        *(
            ("GET", it, b"")
            for it in ["/tenants", "/tenants/t", own, own + "/w", own + "/w/archive"]
        ),
        ("PUT", own + "/x?ttl_seconds=600", b""),
        ("PATCH", own + "/x", {"ttl_seconds": None}),
        ("DELETE", own + "/x", b""),
        ("PUT", "/tenants/u", {"limits": {}}),
        ("POST", "/tenants/u/token", b""),
        ("DELETE", "/tenants/u", b""),
    ]
    paths = description["paths"]
    untried = {(method, it) for it in paths for method in paths[it] if method != "parameters"}
    for method, route, value in requests:
        bearer = "operator" if route.startswith("/tenants") else token
        status, kind, body = send(replicas[1], method, route, bearer, value)
        plain = route.split("?")[0]
        path = next(it for it in paths if re.fullmatch(re.sub("{.*?}", "[^/]+", it), plain))
        untried.remove((method.lower(), path))
        answers = paths[path][method.lower()]["responses"]
        if route == "/approvals/a/0":
            answers = {"404": description["components"]["responses"]["Failure"]}
        answer = answers.get(str(status)) or answers.get(f"{status // 100}XX")
        assert answer, (route, status, body)
        schema = answer["content"][kind]["schema"] if body else None
        for line in body.splitlines() if "json" in kind else []:
            jsonschema.validate(
                json.loads(line), {**schema, "components": description["components"]}
            )
    assert not untried


def test_a_change_waits_on_one_replica_for_a_verdict_given_to_another(replicas, token):
    with ThreadPoolExecutor() as pool:
        for verdict, expected in [
            ({"approve": False, "reason": "No."}, 403),
            ({"approve": True}, 200),
        ]:
            waits = {"Holdall-Approver": "me"}
            put = pool.submit(send, replicas[0], "PUT", "/files?path=a", token, b"1\n", **waits)
            [asked] = json.loads(send(replicas[1], "GET", "/approvals/me?wait_ms=50000", token)[2])
            assert asked["diff"].endswith("+1\n") and asked["paths"] == ["a"]
            assert send(replicas[1], "GET", "/stat?path=a", token)[0] == 404
            answer = (replicas[1], "POST", f"/approvals/me/{asked['id']}", token, verdict)
            assert [send(*answer)[0], send(*answer)[0], put.result()[0]] == [204, 404, expected]


def test_an_approver_in_python_sees_tools_and_merges(project, caplog):
    def approve(proposal):
        seen.append((proposal.tool, proposal.paths))
        return {"good": True, "bad": "Not that."}[proposal.diff.split("\n+")[-1].strip()]

    seen = []
    with Session(".", approve=approve, allow_shell=True) as session:
        assert "Not that." in session.call("write", file_path="a", content="bad\n").text
        with pytest.raises(PermissionError, match="The approver failed"):
            session.write_bytes("a", b"unknown\n")
        assert "KeyError" in caplog.text and not session.exists("a")
        session.create_fork("f")
        with Session(".", fork="f", allow_shell=True) as inside:
            inside.execute("echo good > b")
        session.merge_fork("f")
    assert seen == [("write", ["a"]), ("api.write", ["a"]), ("merge", ["b"])]


def test_a_workspace_is_seeded_and_exported_whole(replicas, token):
    operator, exported = Operator(replicas[0], "operator"), io.BytesIO()
    files = {".git/HEAD": "ref: x", ".env": "secret", "src/é.txt": "text"}
    operator.create_workspace("t", "seeded", archive=zipped(files))
    with Session.connect(replicas[1], token, workspace="seeded") as session:
        assert [it.name for it in session.list_dir()] == [".git", "src"]
    operator.export_workspace("t", "seeded", exported)
    operator.create_workspace("t", "again", archive=exported.getvalue())
    with tarfile.open(fileobj=io.BytesIO(exported.getvalue())) as archive:
        assert {
            it.name: archive.extractfile(it).read().decode() for it in archive if it.isfile()
        } == files
    for wrong in [b"no archive", zipped({"../up": ""}), exported.getvalue()[:1030]]:
        with pytest.raises(HoldallError):
            operator.create_workspace("t", "wrong", archive=wrong)
    kept = operator.workspaces("t")
    assert sorted(map(str, Path(kept[0]["root"]).parent.iterdir())) == [it["root"] for it in kept]


def test_erasing_a_workspace_ends_its_command_on_another_replica(replicas, token):
    async def scenario():
        session = Session.connect(replicas[1], token, workspace="w")
        command = asyncio.create_task(session.execute_async("touch started; sleep 600"))
        while not await session.exists_async("started"):
            await asyncio.sleep(0.02)
        await Operator(replicas[0], "operator").erase_workspace_async("t", "w")
        [outcome] = await asyncio.gather(command, return_exceptions=True)
        assert isinstance(outcome, HoldallError) or outcome.exit_code is None
        with pytest.raises(HoldallError, match="there is no workspace"):
            session.exists("started")

    asyncio.run(scenario())


def test_large_content_is_streamed_and_a_broken_upload_leaves_nothing(project):
    def pieces(count, failure=None):
        yield from (bytes([it]) * 2**20 for it in range(count))
        if failure:
            raise failure

    with Session(".", deny=".env") as session, open("../copy", "wb+") as copy:
        session.write_bytes("big", pieces(70))
        with pytest.raises(ZeroDivisionError):
            session.write_bytes("big", pieces(3, ZeroDivisionError()))
        with pytest.raises(PermissionError):
            session.write_bytes(".env", pieces(70))
        session.download("big", copy)
        copy.seek(0)
        assert copy.read() == b"".join(pieces(70))


def test_the_manuals_examples(project, replicas):
    assert "sorted.txt 3" in example("Python", "api.md")
    assert "+++ b/setup.py" in example("Approving changes", "api.md")
    with tarfile.open("project.tar.gz", "w:gz") as archive:
        archive.add(".env", "a")
    names = {"url": replicas[0], "operator_token": "operator"}
    assert example("Making them at run time", "service.md", **names) == "b'a\\n'\n"
