"""The `holdall` command, run as a session's own server."""

import contextlib
import os
import secrets
import shutil
import subprocess
import sysconfig
import tempfile
from importlib import metadata

from ._errors import HoldallError


def find_binary() -> str:
    """`HOLDALL_BINARY`, or the command that was installed with this package, or one on the path."""
    if chosen := os.environ.get("HOLDALL_BINARY"):
        if found := shutil.which(chosen):
            return os.path.abspath(found)
        raise HoldallError(f"HOLDALL_BINARY is {chosen}, which is no program.")
    candidates = []
    with contextlib.suppress(metadata.PackageNotFoundError):
        files = metadata.files("holdall") or []
        candidates += [str(file.locate()) for file in files if file.name == "holdall"]
    candidates += [os.path.join(sysconfig.get_path("scripts"), "holdall"), "holdall"]
    for candidate in candidates:
        if found := shutil.which(candidate):
            return os.path.abspath(found)
    raise HoldallError("the holdall command is missing. Install the wheel, or set HOLDALL_BINARY.")


class Server:
    """It listens on loopback, for a token of its own, until its input ends."""

    def __init__(self, options: list[str]) -> None:
        self.token = secrets.token_hex()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (`stop` closes it)
        # A session of its own, so that Ctrl-C cancels a call and leaves the server.
        self._process = subprocess.Popen(
            [find_binary(), *options, "serve", "--http=0", "--attached"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={**os.environ, "HOLDALL_TOKEN": self.token},
            start_new_session=True,
        )
        assert self._process.stdout
        with self._process.stdout as output:
            self.url = output.readline().decode().strip()
        if not self.url:
            ending = self.ending(patience=10)
            self.stop()
            raise HoldallError(ending)

    def ending(self, patience: float = 0.2) -> str | None:
        """Why it has stopped, if it has."""
        try:
            self._process.wait(patience)
        except subprocess.TimeoutExpired:
            return None
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 2000))
        return f"holdall stopped: {self._log.read().decode(errors='replace').strip()}"

    def stop(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        self._process.wait()
        self._log.close()
