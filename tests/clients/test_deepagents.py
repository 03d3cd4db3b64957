"""LangChain's public suite for sandboxes, and the manual's example."""

import tempfile

import pytest
from holdall.deepagents import HoldallSandbox
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_tests.integration_tests import SandboxIntegrationTests
from manual import example

ROOT = tempfile.mkdtemp()
# These expect what deepagents 0.6 did. Since 0.7, `write` overwrites, and `glob` gives files only,
# by their absolute paths.
OUTDATED = [
    "write_existing_file_fails",
    "glob",
    "glob_basic_pattern",
    "glob_with_directories",
    "glob_hidden_files_explicitly",
    "glob_with_character_class",
    "glob_with_question_mark",
]


class TestSandbox(SandboxIntegrationTests):
    sandbox_root_dir = ROOT

    @pytest.fixture(scope="class")
    def sandbox(self):
        return HoldallSandbox(ROOT)

    @pytest.fixture(autouse=True)
    def outdated(self, request):
        if request.node.name.removeprefix("test_") in OUTDATED:
            request.applymarker(pytest.mark.xfail(strict=True, raises=AssertionError))


def test_write_and_glob_are_as_the_installed_version_has_them(project):
    sandbox = HoldallSandbox(project, deny=".env")
    for name in ["a.py", "a.py", ".b.py", "sub/c.py", "sub/d1.txt"]:
        assert sandbox.write(f"{project}/{name}", name).error is None

    def found(pattern):
        return [it["path"].removeprefix(f"{project}/") for it in sandbox.glob(pattern).matches]

    assert found("*.py") == ["a.py", "sub/c.py"] and found("/*.py") == ["a.py"]
    assert found(".*") == [".b.py"] and found("sub/d[0-9].t?t") == ["sub/d1.txt"]
    assert sandbox.glob("../*").error and sandbox.delete(f"{project}/sub").error is None


def test_an_edit_keeps_line_endings_and_can_be_taken_back(project):
    (project / "a").write_bytes(b"one\r\ntwo\r\n")
    sandbox = HoldallSandbox(project)
    assert sandbox.edit(f"{project}/a", "one\ntwo", "1\n2").occurrences == 1
    assert (project / "a").read_bytes() == b"1\r\n2\r\n"
    sandbox.session.rewind()
    assert (project / "a").read_bytes() == b"one\r\ntwo\r\n"


def test_the_example(project):
    class Scripted(GenericFakeChatModel):
        def bind_tools(self, *_, **__):
            return self

    call = {"name": "execute", "args": {"command": "echo new > a"}, "id": "1"}
    script = iter([AIMessage("", tool_calls=[call]), AIMessage("Done.")])
    assert "+new" in example("Deep Agents", model=Scripted(messages=script))
