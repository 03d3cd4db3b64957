/** The `holdall` command, run as a session's own server. */

import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { HoldallError } from "./errors.js";

const LAST_WORDS_CHARS = 2000;
const PATIENCE_MS = 200;

/** It listens on loopback, for a token of its own, until its input ends. */
export interface Server {
  url: string;
  token: string;
  /** Why it has stopped, if it has. */
  ending(): Promise<string | undefined>;
  stop(): Promise<void>;
}

/** `HOLDALL_BINARY`, or the command that came with this package, or one on the path. */
function findBinary(): string {
  const packed = fileURLToPath(new URL("../bin/holdall", import.meta.url));
  return process.env.HOLDALL_BINARY || (existsSync(packed) ? packed : "holdall");
}

export async function startServer(options: string[]): Promise<Server> {
  const token = randomBytes(32).toString("hex");
  // Detached, so that Ctrl-C does not reach it. It ends with this process all the same.
  const child = spawn(findBinary(), [...options, "serve", "--http=0", "--attached"], {
    env: { ...process.env, HOLDALL_TOKEN: token },
    detached: true,
  });
  let lastWords = "";
  child.stderr.on("data", (piece) => (lastWords = (lastWords + piece).slice(-LAST_WORDS_CHARS)));
  const ended = once(child, "close").then(
    () => `holdall stopped: ${lastWords.trim()}`,
    (error) => `the holdall command cannot be run (${error}). Install it, or set HOLDALL_BINARY.`,
  );
  const failed = ended.then((cause) => Promise.reject(new HoldallError(cause)));
  const [url] = await Promise.race([once(createInterface(child.stdout), "line"), failed]);
  // A session that is left open must not keep the program from ending.
  const handles = [child, ...([child.stdin, child.stdout, child.stderr] as Socket[])];
  handles.forEach((it) => it.unref());
  return {
    url,
    token,
    ending: () => Promise.race([ended, setTimeout(PATIENCE_MS, undefined)]),
    async stop() {
      handles.forEach((it) => it.ref());
      child.stdin.end();
      await ended;
    },
  };
}
