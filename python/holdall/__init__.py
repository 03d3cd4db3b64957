"""An AI agent's working tools, each run in a WebAssembly sandbox.

with Session(["."]) as session:
    tools = session.tools("anthropic")
    result = session.run("anthropic", tool_use_block)
"""

from ._connection import HoldallError
from ._providers import Provider
from ._result import Attachment, Result
from ._session import Session

__all__ = ["Attachment", "HoldallError", "Provider", "Result", "Session"]
