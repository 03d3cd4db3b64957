// The list of documents, with how many changes each has.

import { element, linkTo } from "./api.js";

const MAX_FOUND = 200;

const tree = document.getElementById("tree");
const filter = document.getElementById("filter");
const opened = new Set();
let files = [];
let isCut = false;
let current;
let counts = new Map();
let drawn;

export function setFiles(cut, paths) {
  if (paths.length !== files.length || paths.some((path, index) => path !== files[index])) drawn = undefined;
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
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const found = files.filter((path) => words.every((word) => path.toLowerCase().includes(word)));
  const items = words.length ? found.slice(0, MAX_FOUND).map((path) => file(path, path)) : level(found, "");
  const hint = (!found.length && "No documents.") || (isCut && "There are too many files to list them all.");
  tree.replaceChildren(...items, hint ? element("p", { className: "hint" }, hint) : "");
}

/** Folders come first, and are filled when they are opened. */
function level(paths, prefix) {
  const groups = [...Map.groupBy(paths, (path) => path.slice(0, path.indexOf("/", prefix.length + 1) + 1))];
  const own = groups.find(([folder]) => !folder)?.[1] ?? [];
  const folders = groups.filter(([folder]) => folder).map(([folder, inside]) => {
    const summary = element("summary", {}, element("span", {}, folder.slice(prefix.length, -1)), badge(folder));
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
  if (key === "Enter" || key === "Escape") filter.blur();
};
