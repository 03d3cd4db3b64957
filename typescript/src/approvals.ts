/** Putting each change to a function of the program's. */

import { setTimeout } from "node:timers/promises";

import type { HoldallError } from "./errors.js";
import type { Proposal } from "./records.js";
import type { Transport } from "./transport.js";

/** True approves. Anything else refuses, and a string is the reason that the model reads. */
export type Approve = (proposal: Proposal) => boolean | string | Promise<boolean | string>;

const WAIT_MS = 30_000;
const PAUSE_MS = 500;

/** Answers one proposal at a time, until `signal` is aborted. */
export async function listen(
  transport: Transport,
  name: string,
  approve: Approve,
  signal: AbortSignal,
): Promise<void> {
  const route = `/approvals/${name}`;
  // It tries again, so that nobody is asked twice. The call may have been given up meanwhile.
  const insist = async <T>(attempt: () => Promise<T>): Promise<T | undefined> => {
    while (!signal.aborted) {
      try {
        return await attempt();
      } catch (error) {
        await setTimeout(PAUSE_MS, undefined, { ref: false });
        if ((error as HoldallError).status === 404) {
          break;
        }
      }
    }
    return undefined;
  };
  while (!signal.aborted) {
    const pending = await insist(() =>
      transport.record<(Proposal & { id: string })[]>("GET", route, {
        query: { wait_ms: WAIT_MS },
        signal,
      }),
    );
    for (const { id, ...proposal } of pending ?? []) {
      const value = await verdictOn(proposal, approve);
      await insist(() => transport.text("POST", `${route}/${id}`, { value, signal }));
    }
  }
}

async function verdictOn(
  proposal: Proposal,
  approve: Approve,
): Promise<{ approve: boolean; reason: string }> {
  try {
    const verdict = await approve(proposal);
    return { approve: verdict === true, reason: typeof verdict === "string" ? verdict : "" };
  } catch (error) {
    process.emitWarning(`the approver failed, so the change is refused: ${error}`);
    return { approve: false, reason: "The approver failed." };
  }
}
