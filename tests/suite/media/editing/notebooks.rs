//! Jupyter notebooks.

use serde_json::{Value, json};

use super::{edit, refused};
use crate::support::{Scratch, assert_has};

const NOTEBOOK: &str = r##"{
 "cells": [
  {
   "cell_type": "markdown",
   "id": "first",
   "metadata": {"tags": [1.50]},
   "source": "# Caf\u00e9"
  },
  {
   "cell_type": "code",
   "execution_count": 3,
   "id": "second",
   "metadata": {},
   "outputs": [{"name": "stdout", "output_type": "stream", "text": ["4\n"]}],
   "source": [
    "x = 2\n",
    "print(x * 2)"
   ]
  }
 ],
 "metadata": {"language_info": {"name": "python"}},
 "nbformat": 4,
 "nbformat_minor": 5
}
"##;

fn scratch() -> Scratch {
    Scratch::new().file("a.ipynb", NOTEBOOK)
}

#[test]
fn a_cell_changes_and_the_layout_stays() {
    let scratch = scratch();
    edit(&scratch, "a.ipynb", "# Café", "# \"Thé\"");
    assert_eq!(scratch.text("a.ipynb"), NOTEBOOK.replace(r"Caf\u00e9", r#"\"Th\u00e9\""#));
}

#[test]
fn changed_code_loses_its_output() {
    let scratch = scratch();
    assert!(
        edit(&scratch, "a.ipynb", "x = 2\n", "x = 2\ny = \"\\n\"\n")
            .ends_with("code -->\n```python\nx = 2\ny = \"\\n\"\nprint(x * 2)\n```")
    );
    assert_has(
        &scratch.text("a.ipynb"),
        "\"source\": [\n    \"x = 2\\n\",\n    \"y = \\\"\\\\n\\\"\\n\",\n    \"print(x * 2)\"\n   ]",
    );
}

#[test]
fn cells_are_added_and_deleted_and_the_others_keep_what_they_have() {
    let scratch = scratch();
    edit(
        &scratch,
        "a.ipynb",
        "# Café",
        "# Café\n\n<!-- Cell: code -->\n\n```python\nimport os\n```",
    );
    assert_has(
        &edit(&scratch, "a.ipynb", "<!-- Cell 1 of 3: markdown -->\n\n# Café\n\n", ""),
        "import os\n```\n<!-- Cell 2 of 2: code, run 3 -->",
    );
    let (old, new): (Value, Value) =
        (NOTEBOOK.parse().unwrap(), scratch.text("a.ipynb").parse().unwrap());
    assert_eq!(new["cells"][1], old["cells"][1]);
    assert_eq!(
        (&new["cells"][0]["source"], new["cells"][0]["id"].as_str().unwrap().len()),
        (&json!(["import os"]), 8)
    );
}

#[test]
fn an_output_is_not_edited_and_the_json_still_can_be() {
    let scratch = scratch();
    assert_has(&refused(&scratch, "a.ipynb", "```\n4", "```\n5"), "its output");
    edit(&scratch, "a.ipynb", "\"tags\": [1.50]", "\"tags\": []");
    assert_eq!(scratch.text("a.ipynb"), NOTEBOOK.replace("1.50", ""));
}
