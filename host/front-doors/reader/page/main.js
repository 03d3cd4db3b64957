// Which document is shown, the keys, and keeping up with the files.

import { get, linkTo, post } from "./api.js";
import * as article from "./article.js";
import { watchGaze } from "./gaze.js";
import * as tree from "./tree.js";

const POLL_MS = 700;
const POLLS_BETWEEN_LISTINGS = 5;
const PICTURE = /\.(png|jpe?g|gif|webp|avif|bmp|svg)$/i;

const byId = (id) => document.getElementById(id);
let path = "";
/** The files that the shown document depends on, and how they were when it was fetched. */
let watched = [];
let fingerprint;
let changed = [];
/** Requests go one after another, so that an old answer never replaces a newer one. */
let queue = Promise.resolve();

function inTurn(work) {
  queue = queue.then(work).catch((error) => (byId("status").textContent = error.message));
  return queue;
}

async function load() {
  const wanted = path;
  if (!path) return article.say("Choose a document. What you read is remembered, and whatever changes later is marked.");
  if (PICTURE.test(path)) return article.showPicture(path);
  try {
    const page = await get("page", path);
    if (wanted !== path) return;
    watched = [...page.sources.map((source) => source.path), ...page.watched];
    article.show(page, fingerprint);
  } catch (error) {
    if (wanted === path) article.say(error.message);
  }
}

async function catchUp({ reload = false, list = false } = {}) {
  const news = await post("news", watched);
  if (reload || news.fingerprint !== fingerprint) {
    fingerprint = news.fingerprint;
    await load();
  }
  changed = news.changes.documents;
  if (list) tree.setFiles(...(await get("files")));
  tree.show(path, changed);
  byId("pause").checked = news.paused;
  const left = article.changesLeft();
  byId("status").textContent = left ? `${left} ${left === 1 ? "change" : "changes"}` : "";
}

function open() {
  try {
    path = decodeURIComponent(location.hash.slice(1));
  } catch {
    path = location.hash.slice(1);
  }
  watched = path ? [path] : [];
  byId("title").textContent = document.title = path || "Holdall reader";
  document.body.classList.remove("menu");
  article.say("");
  inTurn(() => catchUp({ reload: true }));
}

async function poll(count = 0) {
  if (!document.hidden) await inTurn(() => catchUp({ list: count % POLLS_BETWEEN_LISTINGS === 0 }));
  setTimeout(poll, POLL_MS, count + 1);
}

function goOn(direction) {
  if (article.goToChange(direction) || direction < 0) return;
  const other = changed.find((it) => it.path !== path);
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

const toggleMenu = () => document.body.classList.toggle("menu");
const keys = {
  n: () => goOn(1),
  j: () => goOn(1),
  p: () => goOn(-1),
  k: () => goOn(-1),
  d: switchTheme,
  t: toggleMenu,
  "/": () => byId("filter").focus(),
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
byId("pause").onchange = ({ target: { checked } }) => inTurn(() => post("pause", checked).then(() => catchUp()));

watchGaze(article.unreadRows, (rows) => {
  const reports = article.markRead(rows);
  // A refusal means that the file has changed, and the page is about to show that.
  inTurn(() => Promise.allSettled(reports.map((it) => post("seen", it))).then(() => catchUp({ reload: true })));
});
setTheme(localStorage.theme);
open();
poll();
