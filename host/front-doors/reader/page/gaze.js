// What counts as read: half of a block, or half a window of it, on screen for a second and a half.

const DWELL_MS = 1500;
const TICK_MS = 100;

export function watchGaze(candidates, onRead) {
  let since = new Map();
  setInterval(() => {
    const now = performance.now();
    const seen = document.hidden ? [] : candidates().filter(isOnScreen);
    since = new Map(seen.map((row) => [row, since.get(row) ?? now]));
    const read = seen.filter((row) => now - since.get(row) >= DWELL_MS);
    if (read.length) onRead(read);
  }, TICK_MS);
  addEventListener("visibilitychange", () => since.clear());
}

function isOnScreen(row) {
  const ceiling = document.querySelector("header").offsetHeight;
  const { top, bottom, height } = row.firstChild.getBoundingClientRect();
  const visible = Math.min(bottom, innerHeight) - Math.max(top, ceiling);
  return visible >= Math.min(height, innerHeight - ceiling) / 2;
}
