"""Putting each change to a function of the program's."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable

from ._errors import HoldallError
from ._records import Proposal, record
from ._result import Json
from ._transport import Interrupter, Transport

Approve = Callable[[Proposal], bool | str]
"""True approves. Anything else refuses, and a string is the reason that the model reads."""

_WAIT_MS = 30_000
_PAUSE_SECONDS = 0.5


def listen(transport: Transport, name: str, approve: Approve) -> Interrupter:
    """Answers on a thread, one proposal at a time, until the result is fired."""
    interrupter, route = Interrupter(), f"/approvals/{name}"

    def answer_all() -> None:
        while not interrupter.has_fired:
            try:
                pending = transport.json("GET", route, query={"wait_ms": _WAIT_MS})
            except HoldallError:
                time.sleep(_PAUSE_SECONDS)
                continue
            for it in pending:
                _send(transport, f"{route}/{it['id']}", _verdict(approve, it), interrupter)

    threading.Thread(target=interrupter.run, args=[answer_all], daemon=True).start()
    return interrupter


def _send(transport: Transport, route: str, verdict: Json, interrupter: Interrupter) -> None:
    """It tries again, so that nobody is asked twice. The call may have been given up meanwhile."""
    while not interrupter.has_fired:
        with contextlib.suppress(HoldallError):
            with contextlib.suppress(FileNotFoundError):
                transport.json("POST", route, value=verdict)
            return
        time.sleep(_PAUSE_SECONDS)


def _verdict(approve: Approve, proposal: Json) -> Json:
    try:
        verdict = approve(record(Proposal, proposal))
    except Exception:
        logging.getLogger("holdall").exception("the approver failed, so the change is refused")
        verdict = "The approver failed."
    return {"approve": verdict is True, "reason": verdict if isinstance(verdict, str) else ""}
