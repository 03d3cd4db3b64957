/** Making and erasing the tenants and workspaces of a service. */

import type { Readable } from "node:stream";

import type { Tenant, Workspace } from "./records.js";
import { type Body, Transport } from "./transport.js";

export class Operator {
  readonly #transport: Transport;

  /** `token` is the operator's. The service needs `workspaces_dir`. */
  constructor(url: string, token: string) {
    this.#transport = new Transport(url, { Authorization: `Bearer ${token}` });
  }

  /** Makes a tenant, or replaces its limits. */
  putTenant(tenant: string, limits: Record<string, unknown> = {}): Promise<Tenant> {
    return this.#transport.record("PUT", route(tenant), { value: { limits } });
  }

  tenants(): Promise<Tenant[]> {
    return this.#transport.record("GET", "/tenants");
  }

  /** The earlier one stops working. */
  async renewToken(tenant: string): Promise<string> {
    return (await this.#transport.record<{ token: string }>("POST", `${route(tenant)}/token`))
      .token;
  }

  /** With its workspaces and their files. */
  async eraseTenant(tenant: string): Promise<void> {
    await this.#transport.text("DELETE", route(tenant));
  }

  /** It starts with what is in `archive`: a tar, a gzipped tar or a zip. */
  createWorkspace(
    tenant: string,
    name: string,
    options: { archive?: Body; ttlSeconds?: number } = {},
  ): Promise<Workspace> {
    return this.#transport.record("PUT", route(tenant, name), {
      query: { ttl_seconds: options.ttlSeconds },
      body: options.archive,
    });
  }

  workspaces(tenant: string): Promise<Workspace[]> {
    return this.#transport.record("GET", `${route(tenant)}/workspaces`);
  }

  /** Counting from now. Null means for ever. */
  setTtl(tenant: string, name: string, ttlSeconds: number | null): Promise<Workspace> {
    return this.#transport.record("PATCH", route(tenant, name), {
      value: { ttl_seconds: ttlSeconds },
    });
  }

  /** All its files, as a tar stream. */
  exportWorkspace(tenant: string, name: string): Promise<Readable> {
    return this.#transport.stream("GET", `${route(tenant, name)}/archive`);
  }

  async eraseWorkspace(tenant: string, name: string): Promise<void> {
    await this.#transport.text("DELETE", route(tenant, name));
  }
}

function route(tenant: string, workspace?: string): string {
  const inner = workspace === undefined ? "" : `/workspaces/${encodeURIComponent(workspace)}`;
  return `/tenants/${encodeURIComponent(tenant)}${inner}`;
}
