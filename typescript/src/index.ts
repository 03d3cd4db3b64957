/** An AI agent's working tools, each run in a WebAssembly sandbox. */

export type { Approve } from "./approvals.js";
export { HoldallError } from "./errors.js";
export type { ExecuteOptions, GrepOptions, SearchOptions, WriteOptions } from "./files.js";
export { Operator } from "./operator.js";
export type { Provider } from "./providers.js";
export type * from "./records.js";
export { type ConnectOptions, Session, type StartOptions } from "./session.js";
export type { Abortable, Body } from "./transport.js";
