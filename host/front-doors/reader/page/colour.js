// A light colouring of code: comments, strings, numbers and the keywords that most languages share.

import { element } from "./api.js";

const HASHED = /^(py|python|rb|ruby|sh|bash|zsh|shell|toml|ya?ml|conf|ini|pl|r|nix)$/i;
const SLASHED =
  /^(rs|rust|[cm]?[jt]sx?|javascript|typescript|json|go|c|h|cc|cpp|hpp|cs|java|kts?|kotlin|swift|php|s?css|wit)$/i;
const KEYWORDS = `as async await break case catch class const continue def defer do elif else enum export extends
  false False finally fn for from fun func function if impl import in interface let loop match mod mut new nil None
  null package private pub public raise return self static struct switch this throw trait true True try type use var
  void while with yield`;
const REST = [
  String.raw`(?<string>"""[^]*?"""|"(?:\\.|[^"\\\n])*"|(?<![\w&<])'(?:\\.|[^'\\\n])*'(?!\w))`,
  String.raw`(?<number>\b\d[\w.]*)`,
  String.raw`(?<keyword>\b(?:${KEYWORDS.split(/\s+/).join("|")})\b)`,
].join("|");
const MAX_CHARACTERS = 50_000;

export function colour(code, language) {
  const comment = HASHED.test(language) ? "#.*" : SLASHED.test(language) && String.raw`//.*|/\*[^]*?\*/`;
  if (!comment || code.textContent.length > MAX_CHARACTERS) return;
  const pattern = new RegExp(`(?<comment>${comment})|${REST}`, "g");
  // What is marked as changed stays as it is.
  for (const text of [...code.childNodes].filter((it) => it instanceof Text))
    text.replaceWith(...pieces(text.data, pattern));
}

function* pieces(text, pattern) {
  let end = 0;
  for (const match of text.matchAll(pattern)) {
    const className = Object.keys(match.groups).find((name) => match.groups[name]);
    yield text.slice(end, match.index);
    yield element("span", { className }, match[0]);
    end = match.index + match[0].length;
  }
  yield text.slice(end);
}
