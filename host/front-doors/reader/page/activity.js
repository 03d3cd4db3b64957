// What agents did: each session's changes and checkpoints, and the forks, with a way to rewind or merge.

import { counted, element, get, hint, post } from "./api.js";

const MAX_DIFF_LINES = 5000;
const MAX_NAMED_FILES = 3;
const LINE_KINDS = [
  [/^diff /, "file"],
  [/^(@@|--- (a\/|\/dev\/null|"a\/)|\+\+\+ (b\/|\/dev\/null|"b\/)|index )/, "place"],
  [/^\+/, "added"],
  [/^-/, "gone"],
];

/** What came of the last button. It outlasts a drawing. */
const outcome = element("pre", { className: "notice", role: "status" });
/** The diffs that the person has opened. */
const opened = new Set();
let drawn;

export function forget() {
  drawn = undefined;
  outcome.textContent = "";
  opened.clear();
}

/** The elements of the view, or null if it is as it was. */
export async function fetchView(wanted) {
  const { sessions, forks } = await get("activity");
  const session = wanted.get("session") ?? sessions[0];
  const timeline = session && (await get("timeline", { name: session }));
  const state = JSON.stringify([session, sessions.toSorted(), forks, timeline, outcome.textContent]);
  if (state === drawn) return null;
  drawn = state;
  const tab = (name) => {
    const href = `#?${new URLSearchParams({ session: name })}`;
    return element("a", { href, ariaCurrent: name === session ? "page" : null }, name);
  };
  return [
    outcome,
    ...(forks.length ? [element("h2", {}, "Forks"), ...forks.map(fork)] : []),
    element("h2", {}, "Sessions"),
    element("div", { className: "tabs" }, ...sessions.map(tab)),
    ...(timeline ? entries(session, timeline) : [hint("No agent has changed anything here yet.")]),
  ];
}

function fork(name) {
  const merge = async () => `Merged ${counted((await post("merge", { name })).length, "file")} from ${name}.`;
  return entry(
    diff(["fork-diff", { name }], name),
    button("Merge", `Merge the fork ${name} into the workspace?`, merge),
  );
}

/** The latest first. A checkpoint stands above the last change before it. */
function entries(session, { changes, checkpoints }) {
  const rewind = (label, to, point) =>
    button(label, `Take back all that ${session} has changed since ${point}?`, () => post("rewind", { session, to }));
  const ofChange = ({ id, at, tool, files, reverted }) => {
    const names = files.slice(0, MAX_NAMED_FILES).map((it) => it.path);
    const more = files.length > names.length ? ` and ${files.length - names.length} more` : "";
    const time = element("time", { dateTime: at }, new Date(at).toLocaleString());
    const title = [element("b", {}, tool), ` ${names.join(", ")}${more}${reverted ? " (undone)" : ""} `, time];
    return [
      id,
      entry(diff(["change-diff", { id }], ...title), rewind("Rewind to before", `${id - 1}`, `before change ${id}`)),
    ];
  };
  const ofCheckpoint = ({ name, after_change }) => [
    after_change + 0.5,
    entry(element("p", { className: "checkpoint" }, `Checkpoint: ${name}`), rewind("Rewind to here", name, name)),
  ];
  const all = [...changes.map(ofChange), ...checkpoints.map(ofCheckpoint)].sort((a, b) => b[0] - a[0]);
  const whole = entry(
    diff(["session-diff", { name: session }], "All its changes together"),
    rewind("Rewind all", "start", "it began"),
  );
  return [whole, ...all.map(([, it]) => it)];
}

const entry = (...children) => element("div", { className: "entry" }, ...children);

function button(label, question, act) {
  const onclick = async () =>
    confirm(question) &&
    (outcome.textContent = await act().catch((failure) => `Nothing was changed: ${failure.message}`));
  return element("button", { onclick }, label);
}

/** It is fetched whenever it is opened. */
function diff(request, ...title) {
  const key = JSON.stringify(request);
  const lines = element("pre", { className: "diff" }, "Loading…");
  const details = element("details", { open: opened.has(key) }, element("summary", {}, ...title), lines);
  details.ontoggle = async () => {
    opened[details.open ? "add" : "delete"](key);
    if (details.open) lines.replaceChildren(...(await get(...request).then(coloured, (failure) => [failure.message])));
  };
  return details;
}

function coloured(patch) {
  if (!patch) return ["No difference."];
  const lines = patch.trimEnd().split("\n");
  const shown = (line) =>
    element("span", { className: LINE_KINDS.find(([it]) => it.test(line))?.[1] ?? "" }, `${line}\n`);
  const left = lines.length - MAX_DIFF_LINES;
  return [...lines.slice(0, MAX_DIFF_LINES).map(shown), left > 0 ? `And ${counted(left, "more line")}.` : ""];
}
