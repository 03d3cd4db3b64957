"""Pydantic AI's public suite for workspace backends, and the manual's example."""

import shutil

import pytest
from holdall.pydantic_ai import HoldallWorkspaceBackend
from manual import example
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.workspaces.conformance import WorkspaceBackendSuite


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


class TestBackend(WorkspaceBackendSuite):
    @pytest.fixture(scope="class")
    @classmethod
    def backend(cls, tmp_path_factory):
        return HoldallWorkspaceBackend(tmp_path_factory.mktemp("root"))

    @pytest.fixture
    def fresh_backend(self, tmp_path_factory):
        return lambda: HoldallWorkspaceBackend(tmp_path_factory.mktemp("root"))

    @pytest.fixture
    def attach_backend(self):
        return lambda ref: HoldallWorkspaceBackend(ref.id)

    @pytest.fixture
    def destroy_environment(self):
        async def destroy(backend):
            shutil.rmtree(backend.ref.id)

        return destroy


def test_the_example(project):
    def script(messages, _):
        if len(messages) == 1:
            return ModelResponse([ToolCallPart("run", {"command": "echo new > a; cat .env"})])
        return ModelResponse([TextPart(messages[-1].parts[0].content)])

    printed = example("Pydantic AI", model=FunctionModel(script))
    assert "+new" in printed and "Permission denied" in printed and "secret" not in printed
