/** HTTP requests. They do not use `fetch`, which gives up on an answer that takes five minutes. */

import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";

import { fromReply, HoldallError } from "./errors.js";

/** An iterable, such as a stream, is sent piece by piece. */
export type Body = Uint8Array | string | AsyncIterable<Uint8Array>;

export interface Abortable {
  /** Aborting it cancels the work on the server. */
  signal?: AbortSignal;
}

/** One that is undefined is left out. */
export type Fields = Record<string, string | number | undefined>;

export interface Request extends Abortable {
  query?: Fields;
  headers?: Fields;
  /** It is sent as JSON. */
  value?: unknown;
  body?: Body;
}

/** The service closes a connection that has been idle for longer. */
const MAX_IDLE_MS = 30_000;

export class Transport {
  readonly #base: string;
  readonly #headers: Fields;
  readonly #agent: http.Agent;
  #isClosed = false;
  whyStopped: () => Promise<string | undefined> = async () => undefined;

  constructor(url: string, headers: Fields) {
    this.#base = url.replace(/(\/mcp)?\/?$/, "");
    this.#headers = headers;
    this.#agent = new (this.#library().Agent)({ keepAlive: true, timeout: MAX_IDLE_MS });
  }

  close(): void {
    this.#isClosed = true;
    this.#agent.destroy();
  }

  /** With the keys of its objects in camel case. */
  async record<T>(method: string, route: string, request?: Request): Promise<T> {
    return parseRecord((await this.text(method, route, request)) || "null");
  }

  async json<T>(method: string, route: string, request?: Request): Promise<T> {
    return JSON.parse(await this.text(method, route, request));
  }

  async text(method: string, route: string, request?: Request): Promise<string> {
    return (await this.bytes(method, route, request)).toString();
  }

  async bytes(method: string, route: string, request?: Request): Promise<Buffer> {
    return Buffer.concat(await (await this.stream(method, route, request)).toArray());
  }

  /** The answer's body as it comes. */
  async stream(method: string, route: string, request: Request = {}): Promise<Readable> {
    const response = await this.#send(method, route, request).catch(async (cause: unknown) => {
      request.signal?.throwIfAborted();
      const why = this.#isClosed ? "the session is closed" : await this.whyStopped();
      throw new HoldallError(why ?? `the request to Holdall failed: ${cause}`, { cause });
    });
    if ((response.statusCode ?? 0) >= 400) {
      throw await refusal(response);
    }
    return response;
  }

  #send(
    method: string,
    route: string,
    { query, headers, value, body, signal }: Request,
  ): Promise<IncomingMessage> {
    return new Promise((resolve, reject) => {
      if (this.#isClosed) {
        throw new Error("closed");
      }
      const type = value === undefined ? undefined : "application/json";
      // Node writes a header as Latin-1, and the server reads it as UTF-8.
      const sent = given({ "Content-Type": type, ...this.#headers, ...headers }).map(
        ([name, it]) => [name, Buffer.from(it).toString("latin1")],
      );
      const search = new URLSearchParams(given(query ?? {}));
      const options = { method, headers: Object.fromEntries(sent), agent: this.#agent, signal };
      const outgoing = this.#library()
        .request(`${this.#base}${route}?${search}`, options, resolve)
        .on("error", reject);
      const content = value === undefined ? (body ?? "") : JSON.stringify(value);
      if (typeof content === "string" || content instanceof Uint8Array) {
        // With a string, Node would encode the headers a second time.
        outgoing.end(typeof content === "string" ? Buffer.from(content) : content);
      } else {
        Readable.from(content)
          .on("error", (error) => outgoing.destroy(error))
          .pipe(outgoing);
      }
    });
  }

  #library(): typeof http | typeof https {
    return this.#base.startsWith("https:") ? https : http;
  }
}

/** A tenant's limits keep the keys of the configuration. */
export function parseRecord<T>(json: string): T {
  const convert = (value: unknown): unknown => {
    if (Array.isArray(value)) {
      return value.map(convert);
    } else if (value === null || typeof value !== "object") {
      return value;
    }
    const camel = (key: string) => key.replace(/_(.)/g, (_, next: string) => next.toUpperCase());
    return Object.fromEntries(
      Object.entries(value).map(([key, it]) => [camel(key), key === "limits" ? it : convert(it)]),
    );
  };
  return convert(JSON.parse(json)) as T;
}

function given(fields: Fields): [string, string][] {
  return Object.entries(fields).flatMap(([name, it]) =>
    it === undefined ? [] : [[name, String(it)]],
  );
}

async function refusal(response: IncomingMessage): Promise<HoldallError> {
  const [body, status] = [await text(response), response.statusCode];
  try {
    return fromReply(JSON.parse(body), status);
  } catch {
    return Object.assign(new HoldallError(`the server answered ${status}: ${body.slice(0, 500)}`), {
      status,
    });
  }
}
