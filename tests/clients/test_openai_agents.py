"""The sandbox for the OpenAI Agents SDK beside that SDK's own, and the manual's example."""

import io
import json
import shutil
import tarfile
from pathlib import Path

import pytest
from agents import Model, ModelResponse, Usage, set_tracing_disabled
from agents.sandbox import LocalSnapshotSpec, Manifest
from agents.sandbox.entries import File
from agents.sandbox.errors import SandboxError
from agents.sandbox.sandboxes.unix_local import UnixLocalSandboxClient
from holdall.openai_agents import HoldallSandboxClient, HoldallSandboxClientOptions
from manual import example
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage

MANIFEST = Manifest(
    entries={"src/a.txt": File(content=b"one\n"), "key": File(content=b"k", ephemeral=True)}
)


async def failure(work):
    with pytest.raises(SandboxError) as caught:
        await work
    return type(caught.value)


async def observed(client, snapshots):
    session = await client.create(
        manifest=MANIFEST, snapshot=LocalSnapshotSpec(base_path=snapshots)
    )
    async with session:
        await session.write(Path("deep/b.bin"), io.BytesIO(bytes(range(256))))
        await session.mkdir("x/y", parents=True)
        await session.mv("src/a.txt", "x/a.txt")
        await session.rm("src", recursive=True)
        done = await session.exec("cat x/a.txt; echo no >&2; exit 3")
        seen = [
            (done.stdout, done.stderr, done.exit_code),
            (await session.read(Path("deep/b.bin"))).read(),
            sorted(Path(it.path).name for it in await session.ls("x")),
            await failure(session.read(Path("absent"))),
            await failure(session.read(Path("../outside"))),
            await failure(session.exec("sleep 60", timeout=0.5)),
            await session.running(),
        ]
        with tarfile.open(fileobj=await session.persist_workspace()) as archive:
            seen.append(sorted(str(Path(it.name)) for it in archive if it.isfile()))
    state = client.deserialize_session_state(client.serialize_session_state(session.state))
    shutil.rmtree(state.manifest.root)
    async with await client.resume(state) as again:
        seen.append((await again.exec("cat x/a.txt key")).stdout)
    await client.delete(again)
    return [*seen, Path(state.manifest.root).exists()]


async def test_it_does_what_the_local_sandbox_does(tmp_path):
    theirs = await observed(UnixLocalSandboxClient(), tmp_path)
    assert await observed(HoldallSandboxClient(), tmp_path) == theirs
    assert theirs[-2:] == [b"one\nk", False]


async def test_a_root_of_the_users_keeps_its_files_and_its_rules(project, tmp_path):
    client, options = HoldallSandboxClient(), HoldallSandboxClientOptions(deny=(".env",))
    snapshot = LocalSnapshotSpec(base_path=tmp_path / "snapshots")
    session = await client.create(
        manifest=Manifest(root=str(project)), options=options, snapshot=snapshot
    )
    async with session:
        await failure(session.read(Path(".env")))
    (project / "later").write_text("a person's work")
    state = client.deserialize_session_state(client.serialize_session_state(session.state))
    async with await client.resume(state) as again:
        assert not (await again.exec("cat .env")).ok()
    await client.delete(again)
    assert sorted(it.name for it in project.iterdir()) == [".env", "later"]


def test_the_example(project):
    call = ResponseFunctionToolCall(
        type="function_call",
        call_id="1",
        name="exec_command",
        arguments=json.dumps({"cmd": "echo new > a"}),
    )
    text = {"type": "output_text", "text": "Done.", "annotations": []}
    end = ResponseOutputMessage(
        id="2", type="message", role="assistant", status="completed", content=[text]
    )
    script = iter([call, end])

    class Scripted(Model):
        async def get_response(self, *_, **__):
            return ModelResponse([next(script)], Usage(), None)

        def stream_response(self, *_, **__):
            raise NotImplementedError

    set_tracing_disabled(True)
    assert example("OpenAI Agents", model=Scripted()) == "Done.\n"
    assert (project / "a").read_text() == "new\n"
