"""An AI agent's working tools, each run in a WebAssembly sandbox.

with Session(["."]) as session:
    tools = session.tools("anthropic")
    result = session.run("anthropic", tool_use_block)
"""

from ._errors import HoldallError
from ._operator import Operator
from ._providers import Provider
from ._records import Changed, Entry, Finished, Found, GlobMatch, GrepMatch, Proposal
from ._result import Attachment, Result
from ._session import Session

__all__ = [
    "Attachment",
    "Changed",
    "Entry",
    "Finished",
    "Found",
    "GlobMatch",
    "GrepMatch",
    "HoldallError",
    "Operator",
    "Proposal",
    "Provider",
    "Result",
    "Session",
]
