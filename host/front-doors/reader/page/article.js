// The document: its rows, going from change to change, and what to report as read.

import { address, byId, element, hint } from "./api.js";
import { ceiling, isInView, isSeen } from "./gaze.js";
import { LABELS, makeRow } from "./row.js";

const RETRY_MS = 2000;

const article = byId("article");
/** By source and id. A row has its `block`, and the `version` of that block's source. */
let rows = new Map();
/** The target that `goToChange` went to last. */
let focused;

const keyOf = (block) => `${block.source} ${block.id}`;
const isRemoved = (block) => block.state === "removed";

/** Shows something that is no document. */
export function replace(...children) {
  rows = new Map();
  article.className = "plain";
  article.replaceChildren(...children);
}

export const say = (text) => replace(hint(text));

export const showPicture = (path) =>
  replace(element("img", { src: address("picture", { path, at: Date.now() }), alt: path }));

/** Rows that are as they were keep their elements, so that the page does not move. */
export function show(page, fingerprint) {
  const versions = new Map(page.sources.map((source) => [source.path, source.version]));
  const next = new Map();
  for (const block of page.blocks) {
    const old = rows.get(keyOf(block));
    const row = old && stillServes(old, block) ? old : makeRow(block, fingerprint);
    Object.assign(row, { block, version: versions.get(block.source) });
    row.dataset.state = block.state;
    row.classList.toggle("transcluded", block.source !== page.sources[0].path);
    next.set(keyOf(block), row);
  }
  const wanted = [...page.notes.map((note) => element("p", { className: "notice" }, note)), ...withFadedRemovals(next)];
  const kept = new Set(wanted);
  for (const child of [...article.children]) if (!kept.has(child)) child.remove();
  let place = article.firstElementChild;
  for (const child of wanted) {
    if (child === place) place = place.nextElementSibling;
    else article.insertBefore(child, place);
  }
  article.className = page.blocks[0]?.kind === "source" ? "source" : "";
  if (!wanted.length) say("This document is empty.");
  rows = next;
}

/** Puts an Office file's pictures under the blocks that name them. Each is a line and a name. */
export function showPicturesOf({ path, version }, pictures) {
  for (const row of rows.values()) {
    const [first, last] = (!isRemoved(row.block) && row.block.lines) || [];
    const own = pictures.filter(([line]) => first <= line && line <= last);
    const sources = own.map(([, name]) => address("picture", { path: name, inside: path, at: version }));
    const shown = [...row.body.querySelectorAll("img.inside")];
    if (String(shown.map((it) => it.getAttribute("src"))) === String(sources)) continue;
    for (const old of shown) old.remove();
    // A browser cannot show every kind, such as EMF. The block's own text still describes it.
    const onerror = ({ target }) => (target.hidden = true);
    row.body.append(...sources.map((src) => element("img", { className: "inside", src, alt: "", onerror })));
  }
}

/** A mark that has been read here fades, and stays until the document is left. One that was taken back goes. */
function stillServes(row, block) {
  const look = (it) => JSON.stringify([it.html, it.kind === "source" && it.lines, isRemoved(it)]);
  const news = (it) => JSON.stringify([it.state, it.notes, it.spotted]);
  const hasBeenRead = block.state === "read" && !block.notes.length && (row.reported || !row.isNews);
  return look(row.block) === look(block) && (hasBeenRead || news(row.block) === news(block));
}

/** The server forgets a removed block once it has been seen. Here it stays in its place, unless its text is back. */
function withFadedRemovals(next) {
  const live = new Set([...next.values()].map((row) => row.block.html));
  const after = new Map([[undefined, []]]);
  let previous;
  for (const row of article.querySelectorAll(".row")) {
    if (next.has(keyOf(row.block))) after.set((previous = keyOf(row.block)), []);
    else if (isRemoved(row.block) && row.reported && !live.has(row.block.html)) after.get(previous).push(row);
  }
  for (const row of [...after.values()].flat()) row.dataset.state = "read";
  return [...after.get(undefined), ...[...next].flatMap(([key, row]) => [row, ...(after.get(key) ?? [])])];
}

export const changesLeft = () => [...rows.values()].filter((row) => LABELS[row.dataset.state]).length;

/** False if there is none in that direction. */
export function goToChange(direction) {
  const rowOf = (target) => target.closest(".row");
  const top = (target) => target.getBoundingClientRect().top;
  const all = [...article.querySelectorAll(".marked")].flatMap((row) => row.targets);
  if (direction < 0) all.reverse();
  const isNear = all.includes(focused) && Math.abs(top(focused)) < innerHeight;
  const isNext = (it) => rowOf(it) !== rowOf(focused) || !isInView(it, rowOf(it));
  const isBeyond = (it) => (direction > 0 ? top(it) > 0 : top(it) < ceiling());
  const target = isNear ? all.slice(all.indexOf(focused) + 1).find(isNext) : all.find(isBeyond);
  if (!target) return false;
  for (const it of article.querySelectorAll(".focused, .current")) it.classList.remove("focused", "current");
  rowOf((focused = target)).classList.add("focused");
  target.closest("tr, li")?.classList.add("current");
  target.scrollIntoView({ block: target.offsetHeight < innerHeight * 0.7 ? "center" : "start", inline: "nearest" });
  return true;
}

/** Those on screen that it would be news to have read. */
export function unreadRows() {
  const all = article.children;
  let [first, last] = [0, all.length];
  while (first < last) {
    const middle = (first + last) >> 1;
    if (all[middle].getBoundingClientRect().bottom < 0) first = middle + 1;
    else last = middle;
  }
  const found = [];
  for (let row = all[first]; row && row.getBoundingClientRect().top < innerHeight; row = row.nextElementSibling) {
    const hasNews = row.block && (row.dataset.state !== "read" || row.block.notes.length);
    if (hasNews && row.reported !== row.version) found.push(row);
  }
  return found;
}

/** Tells the server of rows that have been seen, by `send`. Null if there is nothing to tell yet. */
export function report(seen, send) {
  const gaps = [...new Set(seen.filter((row) => isRemoved(row.block)).map(gapAround))];
  const blocks = seen.filter((row) => !isRemoved(row.block)).map((row) => ({ rows: [row], lines: row.block.lines }));
  const wholeGaps = gaps.filter((gap) => gap.rows.every((row) => row.targets.every(isSeen)));
  // Lines and gaps go apart, since the server joins ranges that touch.
  const batches = [blocks, wholeGaps].flatMap((all) => [...Map.groupBy(all, (it) => it.rows[0].block.source).values()]);
  const requests = batches.map((batch) => {
    const told = batch.flatMap((it) => it.rows);
    const [{ version, block }] = told;
    for (const row of told) row.reported = version;
    const tryAgain = () => setTimeout(() => told.forEach((row) => (row.reported = undefined)), RETRY_MS);
    return send({ path: block.source, version, lines: batch.map((it) => it.lines) }).catch(tryAgain);
  });
  return requests.length ? Promise.all(requests) : null;
}

/** The removed rows that stand together with this one. Their `lines` are none, and start where the text goes on. */
function gapAround(row) {
  if (row.gap?.within !== rows) {
    const own = [...rows.values()].filter((it) => it.block.source === row.block.source);
    const at = own.indexOf(row);
    const start = own.findLastIndex((it, index) => index < at && !isRemoved(it.block)) + 1;
    const end = own.findIndex((it, index) => index > at && !isRemoved(it.block));
    const line = own[end]?.block.lines[0] ?? (own[start - 1]?.block.lines[1] ?? 0) + 1;
    const gap = { within: rows, rows: own.slice(start, end < 0 ? undefined : end), lines: [line, line - 1] };
    for (const it of gap.rows) it.gap = gap;
  }
  return row.gap;
}
