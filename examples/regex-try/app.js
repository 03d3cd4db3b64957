// A plugin that asks for nothing. A pattern that backtracks for ever costs one call, at its deadline.

const MAX_MATCHES = 100;

export function regexTry(pattern, text, flags = "") {
  let regex;
  try {
    regex = new RegExp(pattern, flags.includes("g") ? flags : `${flags}g`);
  } catch (error) {
    throw `invalid-argument: ${error.message}. Correct the pattern or the flags.`;
  }
  const found = [];
  for (const match of text.matchAll(regex)) {
    if (found.push({ text: match[0], index: match.index, groups: match.slice(1) }) === MAX_MATCHES) {
      break;
    }
  }
  return found;
}
