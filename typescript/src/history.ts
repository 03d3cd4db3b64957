/** Changes, checkpoints and forks. */

import { Files } from "./files.js";
import type { Change, Changed, Checkpoint, Fork } from "./records.js";

/** A fork is made, merged and discarded from its workspace. */
const OUTSIDE = { headers: { "Holdall-Fork": undefined } };

export class History extends Files {
  /** The latest changes, of one session or of all. */
  changes(query: { session?: string; limit?: number } = {}): Promise<Change[]> {
    return this.transport.record("GET", "/changes", { query });
  }

  /** Names the present point, for `rewind` and `diff`. */
  async checkpoint(name: string): Promise<void> {
    await this.transport.text("PUT", `/checkpoints/${encodeURIComponent(name)}`);
  }

  checkpoints(): Promise<Checkpoint[]> {
    return this.transport.record("GET", "/checkpoints");
  }

  /** The session's net change since a checkpoint or a change's id, as a patch that `git apply` accepts. */
  diff(since: string | number = "start"): Promise<string> {
    return this.transport.text("GET", "/diff", { query: { since } });
  }

  /** Makes a private layer over the workspace, for a session with `fork`. */
  async createFork(name: string): Promise<void> {
    await this.transport.text("PUT", fork(name), OUTSIDE);
  }

  forks(): Promise<Fork[]> {
    return this.transport.record("GET", "/forks", OUTSIDE);
  }

  /** What a fork has changed and not merged yet, as a patch. */
  diffFork(name: string): Promise<string> {
    return this.transport.text("GET", `${fork(name)}/diff`, OUTSIDE);
  }

  /** It fails with `conflict`, and changes nothing, if the two sides cannot be merged. */
  mergeFork(name: string): Promise<Changed> {
    return this.transport.record("POST", `${fork(name)}/merge`, OUTSIDE);
  }

  /** Takes the workspace's side into a fork, with markers at each conflict. */
  updateFork(name: string): Promise<Changed> {
    return this.transport.record("POST", `${fork(name)}/update`, OUTSIDE);
  }

  /** Erases a fork, and ends its commands. */
  async discardFork(name: string): Promise<void> {
    await this.transport.text("DELETE", fork(name), OUTSIDE);
  }
}

function fork(name: string): string {
  return `/forks/${encodeURIComponent(name)}`;
}
