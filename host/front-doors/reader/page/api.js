// Asking the server, and making elements.

const token = new URLSearchParams(location.search).get("token") ?? "";

export const address = (route, query) => `api/${route}?${new URLSearchParams({ token, ...query })}`;

export const get = (route, query, signal) => ask(address(route, query), { signal });

export const post = (route, body) =>
  ask(address(route), {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
    keepalive: route === "seen",
  });

/** A failure has the server's `code`, or `unreachable`. */
async function ask(url, options) {
  const failure = (code, message) => Object.assign(new Error(message), { code });
  const response = await fetch(url, options).catch(() => {
    throw failure(
      "unreachable",
      "The reader does not answer. If you have started it again, open the address that it printed.",
    );
  });
  if (response.status === 401) {
    throw failure("unreachable", "The reader has been started again. Open the new address that it printed.");
  }
  if (response.ok) return response.json();
  const [, code, message] = (await response.text()).match(/^(?:([a-z-]+): )?([^]*)/);
  throw failure(code, message);
}

export const byId = (id) => document.getElementById(id);

/** Strings among the children become text, never markup. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const hint = (text) => element("p", { className: "hint" }, text);

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
