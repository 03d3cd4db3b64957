// Asking the server, and making elements.

const token = new URLSearchParams(location.search).get("token") ?? "";

export function address(route, path) {
  return `api/${route}?${new URLSearchParams(path === undefined ? { token } : { token, path })}`;
}

export const get = (route, path) => ask(address(route, path));

export const post = (route, body) =>
  ask(address(route), {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
    keepalive: route === "seen",
  });

async function ask(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The reader has stopped. Start it again with `holdall reader`.");
  });
  if (!response.ok) throw new Error((await response.text()).replace(/^[a-z-]+: /, ""));
  return response.json();
}

/** The page's own link to a document. */
export const linkTo = (path) => `#${encodeURIComponent(path).replaceAll("%2F", "/")}`;

/** Strings among the children become text, never markup. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}
