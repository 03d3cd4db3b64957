// What is shown, the keys, and keeping up with the files.

import * as activity from "./activity.js";
import { byId, counted, element, get, hint, post } from "./api.js";
import * as article from "./article.js";
import { watchGaze } from "./gaze.js";
import { here, linkTo, settle } from "./links.js";
import { awaitPause } from "./pause.js";
import { explain } from "./problems.js";
import * as tree from "./tree.js";

const POLL_MS = 700;
const POLLS_BETWEEN_LISTINGS = 5;
/** How many new files are looked at for a document that has gone. */
const MAX_RENAME_CANDIDATES = 10;
const PICTURE = /\.(png|jpe?g|gif|webp|avif|bmp|svg)$/i;
const OFFICE = /\.((doc|ppt|xls)[xm]|xlsb|od[tsp])$/i;

/**
 * What is open: its `path` or `activity`, the files that it has `watched` and their `fingerprint` when it was fetched, and
 * what it was `lastShown` with. Opening something else aborts it.
 */
let view;
let changed = [];

/** A view's requests go one after another, so that an old answer never replaces a newer one. */
function catchUp(options, own = view) {
  const trouble = byId("connection-trouble");
  const recovered = () => (trouble.textContent = "");
  const failed = (failure) => own.signal.aborted || (trouble.textContent = failure.message);
  return (own.queue = own.queue.then(() => refresh(own, options)).then(recovered, failed));
}

async function refresh(own, { reload = false, list = false } = {}) {
  const showPause = awaitPause();
  const news = await post("news", own.watched);
  showPause(news.paused);
  if (list || !tree.listed().length) tree.setFiles(...(await get("files")));
  own.signal.throwIfAborted();
  changed = news.changes.documents;
  tree.show(own.path, changed);
  if (reload || own.activity || news.fingerprint !== own.fingerprint) {
    await load(own, news.fingerprint);
    if (own.fingerprint === undefined) settle();
    own.fingerprint = news.fingerprint;
  }
  const left = article.changesLeft();
  byId("status").textContent = left ? counted(left, "change") : "";
}

async function load(own, fingerprint) {
  const { path, signal } = own;
  if (own.activity) {
    const children = await activity.fetchView(own.activity);
    signal.throwIfAborted();
    return children && article.replace(...children);
  }
  if (!path)
    return article.say("Choose a document. What you read is remembered, and whatever changes later is marked.");
  if (PICTURE.test(path)) return article.showPicture(path);
  try {
    const page = await get("page", { path }, signal);
    const pictures = OFFICE.test(path) ? await get("pictures", { path }, signal).catch(() => []) : [];
    signal.throwIfAborted();
    own.watched = [...page.sources.map((source) => source.path), ...page.watched];
    own.lastShown = { page, files: tree.listed() };
    article.show(page, fingerprint);
    article.showPicturesOf(page.sources[0], pictures);
  } catch (failure) {
    if (signal.aborted || failure.code === "unreachable") throw failure;
    const renamed = failure.code === "not-found" && own.lastShown && (await findRenamed(own));
    signal.throwIfAborted();
    if (renamed) followTo(renamed);
    else if (failure.code === "invalid-argument") showFolder(path);
    else article.say(explain(failure));
  }
}

/** A file that has appeared since, and has half of the document's blocks. */
async function findRenamed({ lastShown, signal }) {
  const [earlier, blocks] = [new Set(lastShown.files), new Set(lastShown.page.blocks.map((it) => it.id))];
  const [, files] = await get("files", {}, signal);
  for (const path of files.filter((it) => !earlier.has(it)).slice(0, MAX_RENAME_CANDIDATES)) {
    const page = await get("page", { path }, signal).catch(() => ({ blocks: [] }));
    if (2 * page.blocks.filter((it) => blocks.has(it.id)).length >= Math.max(blocks.size, 1)) return path;
  }
}

function followTo(path) {
  history.replaceState({ top: scrollY }, "", linkTo(path));
  open();
}

function showFolder(path) {
  const prefix = path === "." ? "" : path.replace(/\/?$/, "/");
  const inside = tree.listed().filter((it) => it.startsWith(prefix));
  const names = new Set(inside.map((it) => it.slice(prefix.length).replace(/\/.*/s, "/")));
  const item = (name) => element("li", {}, element("a", { href: linkTo(prefix + name) }, name));
  article.replace(
    hint(names.size ? "This folder has:" : "This folder has no documents."),
    element("ul", {}, ...[...names].map(item)),
  );
}

function open() {
  const { path, activity: wanted } = here();
  const hadFocus = document.querySelector("nav").contains(document.activeElement);
  if (isNarrow()) document.body.classList.remove("menu");
  if (hadFocus && isNarrow()) document.querySelector("main").focus({ preventScroll: true });
  if (path && path === view?.path && view.fingerprint !== undefined) return settle();
  view?.controller.abort();
  const controller = new AbortController();
  view = {
    path,
    activity: wanted,
    watched: path ? [path] : [],
    queue: Promise.resolve(),
    controller,
    signal: controller.signal,
  };
  byId("title").textContent = document.title = wanted ? "What agents did" : path || "Holdall reader";
  byId("status").textContent = "";
  activity.forget();
  article.say("Loading…");
  catchUp({ reload: true, list: !path });
}

function poll(count = 1) {
  const done = document.hidden ? Promise.resolve() : catchUp({ list: count % POLLS_BETWEEN_LISTINGS === 0 });
  done.then(() => setTimeout(poll, POLL_MS, count + 1));
}

function goOn(direction) {
  if (article.goToChange(direction) || direction < 0) return;
  const other = changed.find((it) => it.path !== view.path);
  if (other) location.hash = linkTo(other.path);
}

function setTheme(theme) {
  if (!theme) return;
  document.documentElement.dataset.theme = localStorage.theme = theme;
}

function switchTheme() {
  const isDark = (localStorage.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  setTheme(isDark ? "light" : "dark");
}

/** There the tree lies over the text, and is hidden at first. */
const isNarrow = () => matchMedia("(max-width: 62rem)").matches;
const toggleMenu = () => document.body.classList.toggle("menu");

function focusFilter() {
  document.body.classList.toggle("menu", isNarrow());
  byId("filter").focus();
}

const keys = {
  n: () => goOn(1),
  j: () => goOn(1),
  p: () => goOn(-1),
  k: () => goOn(-1),
  a: () => byId("activity").click(),
  d: switchTheme,
  t: toggleMenu,
  "/": focusFilter,
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.type === "search" || !keys[event.key]) return;
  event.preventDefault();
  keys[event.key]();
});
addEventListener("hashchange", open);
byId("next").onclick = keys.n;
byId("previous").onclick = keys.p;
byId("theme").onclick = switchTheme;
byId("menu").onclick = toggleMenu;
byId("skip").onclick = () => document.querySelector("main").focus({ preventScroll: true });

watchGaze(article.unreadRows, (rows) =>
  article.report(rows, (it) => post("seen", it))?.then(() => catchUp({ reload: true })),
);
setTheme(localStorage.theme);
open();
poll();
