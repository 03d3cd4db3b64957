// One block of a document, with its marks in the margin.

import { address, element } from "./api.js";
import { colour } from "./colour.js";
import { goToAnchor, here, linkTo } from "./links.js";

export const LABELS = { new: "New", changed: "Changed", removed: "Removed" };

/** It has its `body`, and the `targets` in that which must have been on screen for it to count as read. */
export function makeRow(block, fingerprint) {
  // The server has escaped whatever came from the document.
  const body = element("div", { className: `body ${block.kind}`, innerHTML: block.spotted ?? block.html });
  body.querySelectorAll("a[data-anchor]").forEach(connect);
  for (const place of body.querySelectorAll(".picture:not([data-path=''])")) {
    const src = address("picture", { path: place.dataset.path, at: fingerprint });
    const onload = ({ target }) => place.replaceChildren(target, ...emptied(place.querySelectorAll(".spot")));
    element("img", { src, alt: place.textContent, onload });
  }
  for (const code of body.querySelectorAll("code[class^=language-]"))
    colour(code, code.className.slice("language-".length));
  if (block.kind === "source") {
    colour(body.firstChild, block.source.split(".").pop());
    body.prepend(lineNumbers(block.lines));
  }
  const label = LABELS[block.state];
  const margin = element(
    "aside",
    {},
    label && element("b", {}, label),
    block.difference && element("div", { className: `difference ${block.kind}`, innerHTML: block.difference }),
    ...block.notes.map((note) => element("p", {}, note)),
  );
  const spots = [...body.querySelectorAll(".spot")];
  const targets = spots.length ? spots : [body.querySelector(":scope > table") ?? body];
  const className = `row ${label ? `marked ${block.state}` : ""}`;
  return element("section", { className, body, targets, isNews: Boolean(label) }, body, margin);
}

function connect(link) {
  const { path = here().path, anchor } = link.dataset;
  link.href = linkTo(path, anchor);
  // The browser says nothing of a link to where it already is.
  link.onclick = () => void (link.href === location.href && goToAnchor(anchor));
}

/** A picture takes the place of its description, and a change to that must still be there to be seen. */
const emptied = (spots) => [...spots].map((spot) => Object.assign(spot, { textContent: "" }));

function lineNumbers(lines) {
  const [first, last] = lines ?? [0, -1];
  const numbers = Array.from({ length: last - first + 1 }, (_, index) => first + index);
  return element("pre", { className: "numbers", ariaHidden: "true" }, numbers.join("\n"));
}
