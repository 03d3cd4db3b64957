// The list of documents, with how many changes each has.

import { byId, counted, element, hint } from "./api.js";
import { linkTo } from "./links.js";

const MAX_FOUND = 200;

const tree = byId("tree");
const filter = byId("filter");
const opened = new Set();
let files = [];
let isCut = false;
let current;
let counts = new Map();
let drawn;
/** The files as the filter compares them. */
let searchable;

export const listed = () => files;

export function setFiles(cut, paths) {
  if (paths.length !== files.length || paths.some((path, index) => path !== files[index]))
    drawn = searchable = undefined;
  [isCut, files] = [cut, paths];
}

export function show(path, changed) {
  if (path !== current) foldersOf(path).forEach((folder) => opened.add(folder));
  current = path;
  counts = new Map();
  for (const { path, blocks } of changed) {
    for (const key of [...foldersOf(path), path]) counts.set(key, (counts.get(key) ?? 0) + blocks);
  }
  draw();
}

const foldersOf = (path) => [...path.matchAll(/\//g)].map((slash) => path.slice(0, slash.index + 1));

function draw() {
  const state = JSON.stringify([current, [...counts], filter.value]);
  if (state === drawn) return;
  drawn = state;
  const words = plain(filter.value).split(/\s+/).filter(Boolean);
  const hadFocus = tree.contains(document.activeElement) && document.activeElement.title;
  tree.replaceChildren(...(words.length ? matches(words) : level(files, "")));
  if (isCut) tree.append(hint("There are too many files to list them all."));
  if (!tree.children.length) tree.append(hint("No documents."));
  if (hadFocus)
    entries()
      .find((it) => it.title === hadFocus)
      ?.focus({ preventScroll: true });
}

/** In lower case, and without accents. */
const plain = (text) =>
  text
    .normalize("NFD")
    .replace(/\p{Mn}/gu, "")
    .toLowerCase();

const entries = () => [...tree.querySelectorAll("a, summary")].filter((it) => it.checkVisibility());

function matches(words) {
  searchable ??= files.map(plain);
  const found = files.filter((_, index) => words.every((word) => searchable[index].includes(word)));
  const more = found.length > MAX_FOUND ? `, of which ${MAX_FOUND} are shown. Type more to narrow them` : "";
  return [
    hint(`${counted(found.length, "document")}${more}.`),
    ...found.slice(0, MAX_FOUND).map((path) => file(path, path)),
  ];
}

/** Folders come first, and are filled when they are opened. */
function level(paths, prefix) {
  const groups = [...Map.groupBy(paths, (path) => path.slice(0, path.indexOf("/", prefix.length + 1) + 1))];
  const own = groups.find(([folder]) => !folder)?.[1] ?? [];
  const folders = groups
    .filter(([folder]) => folder)
    .map(([folder, inside]) => {
      const summary = element(
        "summary",
        { title: folder },
        element("span", {}, folder.slice(prefix.length, -1)),
        badge(folder),
      );
      const details = element("details", { open: opened.has(folder) }, summary);
      const fill = () => details.open && details.children.length === 1 && details.append(...level(inside, folder));
      details.ontoggle = () => {
        opened[details.open ? "add" : "delete"](folder);
        fill();
      };
      fill();
      return details;
    });
  return [...folders, ...own.map((path) => file(path, path.slice(prefix.length)))];
}

function file(path, name) {
  const properties = { href: linkTo(path), title: path, ariaCurrent: path === current ? "page" : null };
  return element("a", properties, element("span", {}, name), badge(path));
}

const badge = (key) => counts.has(key) && element("b", { title: "Changes since you read it" }, `${counts.get(key)}`);

filter.oninput = draw;
filter.onkeydown = ({ key }) => {
  if (key === "Enter") tree.querySelector("a")?.click();
  if (key === "Enter" || key === "Escape") document.querySelector("main").focus({ preventScroll: true });
};
tree.parentElement.onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const all = [filter, ...entries()];
  all[all.indexOf(event.target) + step]?.focus();
};
