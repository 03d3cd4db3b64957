"""Runs the Python examples of the manual."""

import contextlib
import io
from pathlib import Path


def example(heading, name="frameworks.md", **names):
    """Gives what the first one under a heading prints."""
    page = (Path(__file__).parents[2] / "docs" / name).read_text()
    code = page.split(f"## {heading}")[1].split("```python")[1].split("```")[0]
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, names)  # noqa: S102
    return printed.getvalue()
