"""A session that starts when it is first needed."""

import threading
from collections.abc import Callable
from typing import Any

from ._files import Path
from ._session import Session


class LazySession:
    """`place` is a root, which is given a shell unless `options` say otherwise, or a session."""

    def __init__(self, place: Path | Session, options: dict[str, Any]) -> None:
        self._start: Callable[[], Session]
        if isinstance(place, Session):
            if options:
                raise TypeError("options are for a root, and a session has its own")
            self._start = lambda: place
        else:
            self._start = lambda: Session(place, **{"allow_shell": True, **options})
        self._is_ours = not isinstance(place, Session)
        self._lock = threading.Lock()
        self._session: Session | None = None
        self.root: str | None = None
        """The real path of the first root, once the session has started."""

    def get(self) -> Session:
        with self._lock:
            if self._session is None:
                session = self._start()
                self._session, self.root = session, session.real_path(".")
            return self._session

    def close(self) -> None:
        """A session that was handed in stays open."""
        with self._lock:
            session, self._session = self._session, None
        if session and self._is_ours:
            session.close()
