"""Making and erasing the tenants and workspaces of a service."""

import weakref
from typing import IO, Any

from ._files import pour
from ._result import Json
from ._transport import Body, Transport, awaitable, segment


class Operator:
    """`token` is the operator's. The service needs `workspaces_dir`."""

    def __init__(self, url: str, token: str) -> None:
        self._transport = Transport(url, {"Authorization": f"Bearer {token}"})
        weakref.finalize(self, self._transport.close)

    def put_tenant(self, tenant: str, **limits: Any) -> Json:
        """Makes a tenant, or replaces its limits. Only a new one comes with its `token`."""
        return dict(self._transport.json("PUT", _route(tenant), value={"limits": limits}))

    def tenants(self) -> list[Json]:
        return list(self._transport.json("GET", "/tenants"))

    def renew_token(self, tenant: str) -> str:
        """The earlier one stops working."""
        return str(self._transport.json("POST", _route(tenant) + "/token")["token"])

    def erase_tenant(self, tenant: str) -> None:
        """With its workspaces and their files."""
        self._transport.json("DELETE", _route(tenant))

    def create_workspace(
        self, tenant: str, name: str, *, archive: Body = b"", ttl_seconds: int | None = None
    ) -> Json:
        """It starts with what is in a tar, a gzipped tar or a zip."""
        query = {"ttl_seconds": ttl_seconds}
        return dict(self._transport.json("PUT", _route(tenant, name), query=query, body=archive))

    def workspaces(self, tenant: str) -> list[Json]:
        return list(self._transport.json("GET", _route(tenant) + "/workspaces"))

    def set_ttl(self, tenant: str, name: str, ttl_seconds: int | None) -> Json:
        """Counting from now. None means for ever."""
        life = {"ttl_seconds": ttl_seconds}
        return dict(self._transport.json("PATCH", _route(tenant, name), value=life))

    def export_workspace(self, tenant: str, name: str, sink: IO[bytes]) -> None:
        """Writes all its files to `sink` as a tar stream."""
        pour(self._transport.pieces("GET", _route(tenant, name) + "/archive"), sink)

    def erase_workspace(self, tenant: str, name: str) -> None:
        self._transport.json("DELETE", _route(tenant, name))

    put_tenant_async = awaitable(put_tenant)
    tenants_async = awaitable(tenants)
    renew_token_async = awaitable(renew_token)
    erase_tenant_async = awaitable(erase_tenant)
    create_workspace_async = awaitable(create_workspace)
    workspaces_async = awaitable(workspaces)
    set_ttl_async = awaitable(set_ttl)
    export_workspace_async = awaitable(export_workspace)
    erase_workspace_async = awaitable(erase_workspace)


def _route(tenant: str, workspace: str | None = None) -> str:
    inner = "" if workspace is None else f"/workspaces/{segment(workspace)}"
    return f"/tenants/{segment(tenant)}{inner}"
