/** One agent conversation. */

import { randomUUID } from "node:crypto";

import { type Approve, listen } from "./approvals.js";
import type { HoldallError } from "./errors.js";
import { History } from "./history.js";
import {
  answer,
  argumentsOf,
  fromMcp,
  type Json,
  parse,
  type Provider,
  resultOf,
} from "./providers.js";
import type { Result } from "./records.js";
import { type Server, startServer } from "./server.js";
import { type Abortable, type Fields, Transport } from "./transport.js";

interface SessionOptions {
  /** One that was used before resumes that session. */
  name?: string;
  /** The fork to work in. */
  fork?: string;
  /** It is asked before each change to a file. Such a session keeps the program running until it is closed. */
  approve?: Approve;
}

export interface StartOptions extends SessionOptions {
  readOnly?: string | string[];
  /** Gitignore patterns. */
  deny?: string | string[];
  allowShell?: boolean;
  allowHosts?: string | string[];
  config?: string;
  /** Any others of the command, such as `["--media", "none"]`. */
  options?: string[];
}

export interface ConnectOptions extends SessionOptions {
  token?: string;
  workspace?: string;
}

const NOT_JSON = resultOf(
  ["invalid-argument: the arguments are not a JSON object. Send them again."],
  true,
);
const MCP = { Accept: "application/json, text/event-stream" };

/** Any number of its calls may be under way at once. */
export class Session extends History {
  readonly name: string;
  readonly #server?: Server;
  readonly #closing = new AbortController();

  /** It gets a server of its own. `roots` can be read and changed, and relative paths start at the first. */
  static async start(roots: string | string[], options: StartOptions = {}): Promise<Session> {
    const name = options.name ?? randomUUID();
    const each = (option: string, values: string | string[] = []) =>
      [values].flat().map((it) => `--${option}=${it}`);
    const server = await startServer([
      ...each("session", name),
      ...each("root", roots),
      ...each("root-ro", options.readOnly),
      ...each("deny", options.deny),
      ...each("config", options.config),
      ...each("allow-host", options.allowHosts),
      ...(options.allowShell ? ["--allow-shell"] : []),
      ...(options.options ?? []),
    ]);
    return new Session(
      server.url,
      { ...options, name, token: server.token },
      {},
      server,
    ).#checked();
  }

  /** A session of a service that is running, under that service's policy. */
  static connect(url: string, options: ConnectOptions = {}): Promise<Session> {
    const name = options.name ?? randomUUID();
    return new Session(
      url,
      { ...options, name },
      { "Holdall-Session": name, "Holdall-Workspace": options.workspace },
    ).#checked();
  }

  private constructor(
    url: string,
    { name, token, fork, approve }: ConnectOptions & { name: string },
    headers: Fields,
    server?: Server,
  ) {
    const approver = approve && randomUUID();
    super(
      new Transport(url, {
        ...headers,
        Authorization: token && `Bearer ${token}`,
        "Holdall-Fork": fork,
        "Holdall-Approver": approver,
      }),
    );
    [this.name, this.#server] = [name, server];
    this.transport.whyStopped = async () => server?.ending();
    if (approve && approver) {
      void listen(this.transport, approver, approve, this.#closing.signal);
    }
  }

  /** If it has a server of its own, this ends that, and the commands that it started. */
  async close(): Promise<void> {
    this.#closing.abort();
    this.transport.close();
    await this.#server?.stop();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** The value for `tools` in a request, or for Gemini's `functionDeclarations`. */
  tools(provider: Provider): Promise<Json[]> {
    return this.transport.json("GET", "/tools", { query: { format: provider } });
  }

  /** A section for the system prompt. */
  prompt(): Promise<string> {
    return this.transport.text("GET", "/prompt");
  }

  async call(tool: string, fields: Json = {}, { signal }: Abortable = {}): Promise<Result> {
    const value = {
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name: tool, arguments: fields },
    };
    const { result, error } = await this.transport
      .json<Json>("POST", "/mcp", { value, headers: MCP, signal })
      .catch((error: HoldallError): Json =>
        error.code === "too-large" ? { error } : Promise.reject(error),
      );
    // A model that names no known tool needs to hear of it too.
    return error ? resultOf([error.message], true) : fromMcp(result);
  }

  /** Runs a model's tool call, and gives what goes back to that model. */
  async run(provider: Provider, toolCall: Json, options?: Abortable): Promise<Json> {
    const call = parse(provider, toolCall);
    const fields = argumentsOf(call);
    return answer(provider, call, fields ? await this.call(call.name, fields, options) : NOT_JSON);
  }

  /** Takes back all of this session's changes since a checkpoint or a change's id. */
  rewind(to: string | number = "start"): Promise<Result> {
    return this.call("undo", { to: String(to) });
  }

  /** A wrong name, token or fork shows now, and not at the first call. */
  async #checked(): Promise<this> {
    await this.tools("mcp").catch((error: unknown) =>
      this.close().then(() => Promise.reject(error)),
    );
    return this;
  }
}
