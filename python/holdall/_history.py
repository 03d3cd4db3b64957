"""Changes, checkpoints and forks."""

from ._result import Json
from ._transport import Transport, awaitable, segment

# A fork is made, merged and discarded from its workspace.
_OUTSIDE = {"Holdall-Fork": None}


class History:
    _transport: Transport

    def changes(self, *, session: str | None = None, limit: int = 50) -> list[Json]:
        """The latest changes, of one session or of all, as `holdall log --json` gives them."""
        query = {"session": session, "limit": limit}
        return list(self._transport.json("GET", "/changes", query=query))

    def checkpoint(self, name: str) -> None:
        """Names the present point, for `rewind` and `diff`."""
        self._transport.json("PUT", f"/checkpoints/{segment(name)}")

    def checkpoints(self) -> list[Json]:
        """Each with its `name` and `after_change`, the latest first."""
        return list(self._transport.json("GET", "/checkpoints"))

    def diff(self, since: str | int = "start") -> str:
        """The session's net change since such a point, as a patch that `git apply` accepts."""
        return self._transport.text("GET", "/diff", query={"since": since})

    def create_fork(self, name: str) -> None:
        """Makes a private layer over the workspace, for a `Session` with `fork=name`."""
        self._transport.json("PUT", _fork(name), headers=_OUTSIDE)

    def forks(self) -> list[Json]:
        """Each with its `name`, when it was `created`, and its `bytes`."""
        return list(self._transport.json("GET", "/forks", headers=_OUTSIDE))

    def diff_fork(self, name: str) -> str:
        """What a fork has changed and not merged yet, as a patch."""
        return self._transport.text("GET", _fork(name) + "/diff", headers=_OUTSIDE)

    def merge_fork(self, name: str) -> Json:
        """Gives the `change`, its `paths` and any `notices`. A conflict raises `HoldallError`."""
        return dict(self._transport.json("POST", _fork(name) + "/merge", headers=_OUTSIDE))

    def update_fork(self, name: str) -> Json:
        """Takes the workspace's side into a fork, with markers at each conflict."""
        return dict(self._transport.json("POST", _fork(name) + "/update", headers=_OUTSIDE))

    def discard_fork(self, name: str) -> None:
        """Erases a fork, and ends its commands."""
        self._transport.json("DELETE", _fork(name), headers=_OUTSIDE)

    changes_async = awaitable(changes)
    checkpoint_async = awaitable(checkpoint)
    checkpoints_async = awaitable(checkpoints)
    diff_async = awaitable(diff)
    create_fork_async = awaitable(create_fork)
    forks_async = awaitable(forks)
    diff_fork_async = awaitable(diff_fork)
    merge_fork_async = awaitable(merge_fork)
    update_fork_async = awaitable(update_fork)
    discard_fork_async = awaitable(discard_fork)


def _fork(name: str) -> str:
    return f"/forks/{segment(name)}"
