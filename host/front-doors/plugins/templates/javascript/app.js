// The tools of wit/plugin.wit, by their names in camel case.

export function countWords({ text, minLength = 1 }) {
  if (text.trim() === "") {
    // A thrown string is the error. It starts with a code, then gives the cause and the next step.
    throw "invalid-argument: `text` is empty. Give some words.";
  }
  return text.trim().split(/\s+/).filter((word) => [...word].length >= minLength).length;
}
