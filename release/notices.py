"""Prints the licence of each crate that goes into the binary, and each distinct text once."""

import json
import subprocess
from collections import defaultdict
from pathlib import Path


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], text=True)


# Every target counts, since the components are in the binary as WebAssembly.
tree = cargo("tree", "--workspace", "--target=all", "--edges=normal", "--prefix=none")
used = {" ".join(line.split()[:2]) for line in tree.splitlines()}
users: defaultdict[str, list[str]] = defaultdict(list)
for package in json.loads(cargo("metadata", "--format-version=1"))["packages"]:
    name = f"{package['name']} v{package['version']}"
    if package["source"] and name in used:
        print(f"{name}: {package['license']}")
        for path in sorted(Path(package["manifest_path"]).parent.rglob("*")):
            if path.is_file() and path.name.upper().startswith(("LICEN", "COPYING", "NOTICE")):
                users[path.read_text(errors="replace").strip()].append(name)
for text, names in users.items():
    print(f"\n{'=' * 80}\n{', '.join(names)}\n\n{text}")
