/** What the methods give back. */

/** An image, a PDF or a sound. */
export interface Attachment {
  mimeType: string;
  base64: string;
}

/** What a tool gives back. A failure is a result too: its text has a code, the cause and the next step. */
export interface Result {
  content: (string | Attachment)[];
  text: string;
  isError: boolean;
}

/** A file or a folder. For a link it tells of the target, if that exists and may be read. */
export interface Entry {
  name: string;
  path: string;
  kind: "file" | "folder" | "other";
  isLink: boolean;
  size: number;
  mode: number;
  modified: string;
  /** It differs once the file has changed. A write can be made to depend on it. */
  tag: string;
}

export interface Changed {
  /** Its id. Null if there was nothing to change. */
  change: number | null;
  paths: string[];
  notices: string[];
}

/** One page of matches. */
export interface Found<Match> {
  matches: Match[];
  hasMore: boolean;
  timedOut: boolean;
  unreadable: number;
}

export interface GlobMatch {
  path: string;
  isIgnored: boolean;
}

export interface GrepMatch {
  path: string;
  line: number;
  text: string;
  isCut: boolean;
}

/** How a command ended. A stream that went to a callback is empty here. */
export interface Finished {
  /** Null if it was ended, as at its timeout. */
  exitCode: number | null;
  stdout: Buffer;
  stderr: Buffer;
  timedOut: boolean;
  droppedBytes: number;
  processId: string;
  change: number | null;
  changed: string[];
  leftOut: string[];
  jobs: string[];
  notices: string[];
}

/** A change that the policy allows, and that has not been made yet. */
export interface Proposal {
  session: string;
  tool: string;
  paths: string[];
  diff: string;
}

export interface Change {
  id: number;
  at: string;
  session: string;
  tool: string;
  reverts: number | null;
  reverted: boolean;
  files: { path: string; effect: "created" | "modified" | "deleted" }[];
}

export interface Checkpoint {
  name: string;
  afterChange: number;
}

export interface Fork {
  name: string;
  created: string;
  bytes: number;
}

export interface Tenant {
  name: string;
  /** Keys of the configuration. */
  limits: Record<string, unknown>;
  /** Only a tenant that has just been made comes with it. */
  token?: string;
}

export interface Workspace {
  name: string;
  root: string;
  created: string;
  expires: string | null;
}
