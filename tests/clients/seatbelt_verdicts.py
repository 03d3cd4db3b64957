"""Says what a Seatbelt profile allows, by the rules that Seatbelt is known to follow.

Usage: seatbelt_verdicts.py PROFILE OPERATION PATH...

It prints `allow` or `deny` for each path. One that ends with a slash is a folder.
"""

import re
import sys
from pathlib import Path

TOKEN = re.compile(r';[^\n]*|"(?:\\.|[^"\\])*"|[()]|[^\s()]+', re.DOTALL)


def parse(text):
    stack = [[]]
    for token in TOKEN.findall(text):
        if token == "(":
            stack.append([])
        elif token == ")":
            done = stack.pop()
            stack[-1].append(done)
        elif token.startswith('"'):
            stack[-1].append(re.sub(r"\\(.)", r"\1", token[1:-1]))
        elif not token.startswith(";"):
            stack[-1].append(token)
    (rules,) = stack
    return rules


def matches(condition, path, is_folder):
    match condition:
        case ["literal" | "global-name", name]:
            return path == name
        case ["subpath", top]:
            return Path(path).is_relative_to(top)
        case ["regex", pattern]:
            assert not re.search(r"\(\?|\\\w|(?<!\\)\{|\(\||\|\)", pattern), pattern
            return re.search(pattern.encode(), path.encode()) is not None
        case ["vnode-type", "DIRECTORY"]:
            return is_folder
        case ["remote" | "local", "ip", address]:
            return path[0] != "/" and re.fullmatch(address.replace("*", ".*"), path) is not None
        case ["extension", _]:
            return False
        case ["require-not", inner]:
            return not matches(inner, path, is_folder)
        case ["require-all", *inner]:
            return all(matches(it, path, is_folder) for it in inner)
        case ["require-any", *inner]:
            return any(matches(it, path, is_folder) for it in inner)
    raise ValueError(condition)


def verdict(rules, operation, path):
    """The last rule that matches decides, among those of the narrowest operation that has one."""
    for name in [operation, operation.rsplit("-", 1)[0] + "*", "default"]:
        for verb, *rest in reversed(rules):
            filters = [it for it in rest if isinstance(it, list)]
            holds = (matches(it, path.rstrip("/"), path.endswith("/")) for it in filters)
            if name in rest and (not filters or any(holds)):
                return verb
    raise ValueError("the profile has no default")


profile, operation, *paths = sys.argv[1:]
rules = parse(Path(profile).read_text())
print("\n".join(verdict(rules, operation, path) for path in paths))
