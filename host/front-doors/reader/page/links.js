// The page's own addresses, and the place in a document that each leads to.

const SAVE_AFTER_MS = 100;

const encoded = (text) => encodeURIComponent(text).replaceAll("%2F", "/");

export const linkTo = (path, anchor) => `#${encoded(path)}${anchor ? `#${encoded(anchor)}` : ""}`;

/** A `path` with perhaps an `anchor`, or else the `activity` that is asked for. */
export function here() {
  if (location.hash.startsWith("#?")) return { path: "", activity: new URLSearchParams(location.hash.slice(2)) };
  const [path, anchor] = location.hash.slice(1).split("#").map(decoded);
  return { path, anchor };
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** A heading, by its words or as GitHub names it; or a footnote. */
export function goToAnchor(anchor) {
  const letters = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const headings = [...document.querySelectorAll(".row:not(.removed) .heading")];
  const named = (name) => headings.filter((it) => letters(it.textContent) === letters(name));
  const [, name = "", repeat] = anchor.match(/^(.*)-(\d+)$/) ?? [];
  const footnote = [...document.querySelectorAll("[data-name]")].find((it) => it.dataset.name === anchor);
  const target = footnote ?? named(anchor)[0] ?? named(name)[repeat];
  if (!target) return;
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView();
}

/** The address whose document is on screen. Until then, the scroll position belongs to another. */
let settled;
let saving;

/** Goes to where the person left this entry of the history, or else to its anchor. */
export function settle() {
  const { anchor } = here();
  scrollTo(0, history.state?.top ?? 0);
  if (anchor && !history.state) goToAnchor(anchor);
  settled = location.hash;
}

function savePlace() {
  if (settled === location.hash) history.replaceState({ top: scrollY }, "");
}

history.scrollRestoration = "manual";
addEventListener("hashchange", () => (settled = undefined));
addEventListener("click", savePlace, { capture: true });
addEventListener("beforeunload", savePlace);
addEventListener("scroll", () => {
  clearTimeout(saving);
  saving = setTimeout(savePlace, SAVE_AFTER_MS);
});
