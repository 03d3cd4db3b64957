/** Files, searches and commands as data. */

import { createInterface } from "node:readline";
import type { Readable } from "node:stream";

import { type Failure, fromReply, HoldallError } from "./errors.js";
import type { Changed, Entry, Finished, Found, GlobMatch, GrepMatch } from "./records.js";
import { type Abortable, type Body, parseRecord, type Transport } from "./transport.js";

export interface WriteOptions extends Abortable {
  /** It fails with `stale` unless the file still has this tag from `stat`. */
  ifTag?: string;
  /** With false, it fails with `exists` if there is a file. */
  overwrite?: boolean;
}

export interface SearchOptions extends Abortable {
  path?: string;
  offset?: number;
  limit?: number;
}

export interface GrepOptions extends SearchOptions {
  glob?: string;
  literal?: boolean;
  ignoreCase?: boolean;
  multiline?: boolean;
}

export interface ExecuteOptions extends Abortable {
  cwd?: string;
  env?: Record<string, string>;
  stdin?: Uint8Array | string;
  timeoutMs?: number;
  onStdout?: (piece: Buffer) => void;
  onStderr?: (piece: Buffer) => void;
}

type Line = { stdout?: string; stderr?: string; finished?: Finished } | Failure;

/** A path is as the tools take it. Each change is one that `undo` and `rewind` can take back. */
export class Files {
  protected readonly transport: Transport;

  protected constructor(transport: Transport) {
    this.transport = transport;
  }

  readBytes(path: string, options?: Abortable): Promise<Buffer> {
    return this.transport.bytes("GET", "/files", at(path, options));
  }

  download(path: string, options?: Abortable): Promise<Readable> {
    return this.transport.stream("GET", "/files", at(path, options));
  }

  /** Writes a file whole, or not at all. */
  writeBytes(path: string, body: Body, options: WriteOptions = {}): Promise<Changed> {
    const headers = {
      "If-Match": options.ifTag,
      "If-None-Match": options.overwrite === false ? "*" : undefined,
    };
    return this.transport.record("PUT", "/files", { ...at(path, options), body, headers });
  }

  stat(path: string, options?: Abortable): Promise<Entry> {
    return this.transport.record("GET", "/stat", at(path, options));
  }

  exists(path: string, options?: Abortable): Promise<boolean> {
    return this.stat(path, options).then(
      () => true,
      (error: HoldallError) => (error.status === 404 ? false : Promise.reject(error)),
    );
  }

  listDir(path = ".", options?: Abortable): Promise<Entry[]> {
    return this.transport.record("GET", "/folders", at(path, options));
  }

  /** Where a path leads, with every link followed. Nothing need be there. */
  async realPath(path: string, options?: Abortable): Promise<string> {
    return (await this.transport.record<{ path: string }>("GET", "/real-path", at(path, options)))
      .path;
  }

  /** With its missing parents. A folder that exists is no failure. */
  makeDir(path: string, options?: Abortable): Promise<Changed> {
    return this.transport.record("PUT", "/folders", at(path, options));
  }

  /** A folder goes with all that is in it, and a link by itself. */
  remove(path: string, options?: Abortable): Promise<Changed> {
    return this.transport.record("DELETE", "/files", at(path, options));
  }

  /** `to` is the new path. A file there is replaced. */
  move(from: string, to: string, { signal }: Abortable = {}): Promise<Changed> {
    return this.transport.record("POST", "/move", { value: { from, to }, signal });
  }

  copy(from: string, to: string, { signal }: Abortable = {}): Promise<Changed> {
    return this.transport.record("POST", "/copy", { value: { from, to }, signal });
  }

  /** A folder as a tar stream. */
  pack(path: string, options?: Abortable): Promise<Readable> {
    return this.transport.stream("GET", "/archive", at(path, options));
  }

  /** Unpacks a tar, a gzipped tar or a zip into a folder, as one change. */
  unpack(path: string, body: Body, options?: Abortable): Promise<Changed> {
    return this.transport.record("PUT", "/archive", { ...at(path, options), body });
  }

  glob(pattern: string, { signal, ...rest }: SearchOptions = {}): Promise<Found<GlobMatch>> {
    return this.transport.record("POST", "/glob", { value: { pattern, ...rest }, signal });
  }

  grep(
    pattern: string,
    { signal, ignoreCase, ...rest }: GrepOptions = {},
  ): Promise<Found<GrepMatch>> {
    return this.transport.record("POST", "/grep", {
      value: { pattern, ignore_case: ignoreCase, ...rest },
      signal,
    });
  }

  /** Runs a script for bash, or a program with its arguments. */
  async execute(command: string | string[], options: ExecuteOptions = {}): Promise<Finished> {
    const { cwd, env, stdin = "", timeoutMs, signal } = options;
    const [stdout, stderr]: Buffer[][] = [[], []];
    const { onStdout = (it) => stdout.push(it), onStderr = (it) => stderr.push(it) } = options;
    const value = {
      command,
      cwd,
      env,
      stdin: Buffer.from(stdin).toString("base64"),
      timeout_ms: timeoutMs,
    };
    const answer = await this.transport.stream("POST", "/commands", { value, signal });
    let finished: Finished | undefined;
    try {
      for await (const text of createInterface(answer)) {
        const line = parseRecord<Line>(text);
        if ("error" in line) {
          throw fromReply(line);
        } else if (line.stdout !== undefined) {
          onStdout(Buffer.from(line.stdout, "base64"));
        } else if (line.stderr !== undefined) {
          onStderr(Buffer.from(line.stderr, "base64"));
        }
        finished = line.finished;
      }
    } finally {
      // If a callback has thrown, this ends the command.
      answer.destroy();
    }
    if (!finished) {
      signal?.throwIfAborted();
      throw new HoldallError("the server went away before the command had ended");
    }
    return { ...finished, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr) };
  }
}

function at(path: string, { signal }: Abortable = {}) {
  return { query: { path }, signal };
}
