// What counts as seen: half of something, uncovered on screen for a second and a half.

const DWELL_MS = 1500;
const TICK_MS = 100;
/** How far inside its edges a thing is probed for what lies on top of it. */
const INSET = 4;

/** For each element, how many bands it has, those that have been seen, and since when others have been on screen. */
const progress = new WeakMap();
let lastTick;

/** `candidates` gives rows near the screen. Each has `targets`, and `onSeen` hears once all of those have been seen. */
export function watchGaze(candidates, onSeen) {
  setInterval(() => {
    const now = performance.now();
    const rows = document.hidden ? [] : candidates();
    for (const row of rows) for (const target of row.targets) follow(target, row, now);
    lastTick = now;
    const seen = rows.filter((row) => row.targets.every(isSeen));
    if (seen.length) onSeen(seen);
  }, TICK_MS);
  addEventListener("visibilitychange", () => (lastTick = undefined));
}

export function isSeen(target) {
  const own = progress.get(target);
  return own !== undefined && own.seen.size >= own.bands;
}

/** Whether all of it is on screen now. */
export function isInView(target, row) {
  const box = target.getBoundingClientRect();
  return visibleHeight(box, row) >= box.height - 1;
}

/** News that is taller than the window is cut into bands, of which each must be seen. Of other text, half a window will do. */
function follow(target, row, now) {
  if (isSeen(target)) return;
  const { top, left, right, width, height } = target.getBoundingClientRect();
  const room = innerHeight - ceiling();
  const bands = row.isNews && height > room ? Math.ceil((2 * height) / room) : 1;
  if (progress.get(target)?.bands !== bands) progress.set(target, { bands, seen: new Set() });
  const own = progress.get(target);
  const earlier = own.tick === lastTick ? own.since : undefined;
  Object.assign(own, { tick: now, since: new Map() });
  const size = height / bands;
  const first = Math.max(0, Math.floor(-top / size) || 0);
  for (let band = first; band < bands && top + band * size < innerHeight; band++) {
    const box = { top: top + band * size, bottom: top + (band + 1) * size, left, right, width };
    if (visibleHeight(box, row) < Math.min(size, room) / 2) continue;
    own.since.set(band, earlier?.get(band) ?? now);
    if (now - own.since.get(band) >= DWELL_MS) own.seen.add(band);
  }
}

/** Negative if the box is scrolled out sideways, or something covers it. */
function visibleHeight(box, row) {
  const frame = row.body.getBoundingClientRect();
  const [top, bottom] = [Math.max(box.top, frame.top, ceiling()), Math.min(box.bottom, frame.bottom, innerHeight)];
  const [left, right] = [Math.max(box.left, frame.left, 0), Math.min(box.right, frame.right, innerWidth)];
  if (bottom < top || right - left < Math.min(box.width, frame.width, innerWidth) / 2) return -1;
  const inset = Math.min(INSET, (right - left) / 2);
  const isUncovered = (x) => row.contains(document.elementFromPoint(x, (top + bottom) / 2));
  return bottom === top || [left + inset, right - inset].every(isUncovered) ? bottom - top : -1;
}

export const ceiling = () => document.querySelector("header").offsetHeight;
