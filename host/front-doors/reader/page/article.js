// The document: one row for each block, with its marks in the margin.

import { address, element, linkTo } from "./api.js";
import { colour } from "./colour.js";

const LABELS = { new: "New", changed: "Changed", removed: "Removed" };
const HEADER_PIXELS = 60;

const article = document.getElementById("article");
/** By source and id. A row has its `block`, and the `version` of that block's source. */
let rows = new Map();
let focused;

export function say(text) {
  rows = new Map();
  article.replaceChildren(element("p", { className: "hint" }, text));
}

export function showPicture(path) {
  article.replaceChildren(element("img", { src: `${address("picture", path)}&at=${Date.now()}`, alt: path }));
}

/** Rows that are as they were keep their elements, so that the page does not move. */
export function show(page, fingerprint) {
  const versions = new Map(page.sources.map((source) => [source.path, source.version]));
  const next = new Map();
  for (const block of page.blocks) {
    const key = `${block.source} ${block.id}`;
    const old = rows.get(key);
    // A mark that has been read fades, and stays until the document is left.
    const look = JSON.stringify([block.html, block.kind === "source" && block.lines]);
    const isSame = old?.look === look && (old.block.state === block.state || block.state === "read");
    const hasNews = block.state !== "read" && JSON.stringify(old?.block.notes) !== JSON.stringify(block.notes);
    const row = isSame && !hasNews ? old : makeRow(block, fingerprint);
    Object.assign(row, { block, look, version: versions.get(block.source) });
    row.dataset.state = block.state;
    row.classList.toggle("transcluded", block.source !== page.sources[0].path);
    next.set(key, row);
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

/** The server forgets a removed block once its gap has been seen. Here it stays in its place. */
function withFadedRemovals(next) {
  const after = new Map([[undefined, []]]);
  let previous;
  for (const row of article.querySelectorAll(".row")) {
    const key = `${row.block.source} ${row.block.id}`;
    if (next.has(key)) after.set((previous = key), []);
    else if (row.block.state === "removed") after.get(previous).push(row);
  }
  for (const row of [...after.values()].flat()) row.dataset.state = "read";
  return [...after.get(undefined), ...[...next].flatMap(([key, row]) => [row, ...(after.get(key) ?? [])])];
}

function makeRow(block, fingerprint) {
  // The server has escaped whatever came from the document.
  const body = element("div", { className: `body ${block.kind}`, innerHTML: block.html });
  for (const link of body.querySelectorAll("a[data-path]")) link.href = linkTo(link.dataset.path);
  for (const link of body.querySelectorAll("a[data-anchor]")) link.onclick = () => goToHeading(link.dataset.anchor);
  for (const place of body.querySelectorAll(".picture:not([data-path=''])")) {
    const src = `${address("picture", place.dataset.path)}&at=${fingerprint}`;
    element("img", { src, alt: place.textContent, onload: ({ target }) => place.replaceWith(target) });
  }
  for (const code of body.querySelectorAll("code[class^=language-]")) colour(code, code.className.slice(9));
  if (block.kind === "source") {
    colour(body.firstChild, block.source.split(".").pop());
    const [first, last] = block.lines ?? [0, -1];
    const numbers = Array.from({ length: last - first + 1 }, (_, index) => first + index);
    body.prepend(element("pre", { className: "numbers", ariaHidden: "true" }, numbers.join("\n")));
  }
  const label = LABELS[block.state];
  const margin = element(
    "aside",
    {},
    label && element("b", {}, label),
    block.difference && element("div", { className: `difference ${block.kind}`, innerHTML: block.difference }),
    ...block.notes.map((note) => element("p", {}, note)),
  );
  return element("section", { className: `row ${label ? `marked ${block.state}` : ""}` }, body, margin);
}

function goToHeading(anchor) {
  const slug = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const headings = [...article.querySelectorAll(".heading")];
  headings.find((it) => slug(it.textContent) === slug(decodeURIComponent(anchor)))?.scrollIntoView();
}

export const changesLeft = () => [...rows.values()].filter((row) => LABELS[row.dataset.state]).length;

/** False if there is none in that direction. */
export function goToChange(direction) {
  const marked = [...article.querySelectorAll(".marked")];
  const top = (row) => row.getBoundingClientRect().top;
  const isNear = marked.includes(focused) && top(focused) > -innerHeight && top(focused) < innerHeight;
  const beyond = direction > 0 ? marked.find((it) => top(it) > 0) : marked.findLast((it) => top(it) < HEADER_PIXELS);
  const target = isNear ? marked[marked.indexOf(focused) + direction] : beyond;
  if (!target) return false;
  focused?.classList.remove("focused");
  (focused = target).classList.add("focused");
  target.scrollIntoView({ block: target.offsetHeight < innerHeight * 0.7 ? "center" : "start" });
  return true;
}

/** Those on screen or near it that it would be news to have read. */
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
    const isBesideGap = [row.previousElementSibling, row.nextElementSibling].some((it) => it?.dataset.state === "removed");
    const hasNews = row.dataset.state !== "read" || row.block.notes.length || isBesideGap;
    if (row.block?.lines && hasNews && row.reported !== row.block) found.push(row);
  }
  return found;
}

/** What to tell the server: one report for each source. */
export function markRead(read) {
  for (const row of read) row.reported = row.block;
  const bySource = Map.groupBy(read, (row) => row.block.source);
  return [...bySource].map(([path, its]) => ({ path, version: its[0].version, lines: its.map((row) => row.block.lines) }));
}
