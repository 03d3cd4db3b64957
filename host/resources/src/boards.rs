//! `shared://`: documents and whiteboards that people share with the agent.

use std::path::PathBuf;

use holdall_workspace::{Code, Mount, Result};
use serde_json::Value;

use crate::{Address, Context, Library, Resource};

pub(crate) fn resolve(
    library: &Library,
    address: &Address,
    context: &Context<'_>,
) -> Result<Resource> {
    let folder = library.sources.shared.as_ref().ok_or_else(|| {
        Code::NotFound.because("nothing is shared here. Ask the user to set `shared_dir`.")
    })?;
    let mount = Mount::new("shared://", folder);
    context.location(&mount).map_err(|error| {
        error.code.because(
            "the folder behind shared:// cannot be opened. Ask the user to check `shared_dir`.",
        )
    })?;
    let mut all = context.files(&mount);
    all.retain(|path| path.extension().is_some_and(|it| it == "md" || it == "canvas"));
    let asked: PathBuf = address.parts().iter().collect();
    if address.parts().is_empty() {
        return Ok(Resource::listing(
            "Shared documents and whiteboards:",
            all.iter().map(|it| mount.address_of(it)),
            "Nothing has been shared.",
        ));
    }
    let is_exact = all.contains(&asked);
    all.retain(|path| if is_exact { *path == asked } else { path.with_extension("") == asked });
    match &all[..] {
        [] => Err(address.not_found("shared://")),
        [path] if path.extension().is_some_and(|it| it == "md") => {
            Ok(Resource::of(context.text(&mount, path)?).with_grep())
        }
        [path] => {
            let canvas =
                serde_json::from_str(&context.text(&mount, path)?).ok().filter(Value::is_object);
            let canvas = canvas.ok_or_else(|| {
                Code::Damaged.because(format!(
                    "{address} is not a JSON Canvas. Ask the user to save it again."
                ))
            })?;
            Ok(Resource::of(whiteboard(&canvas)).with_grep())
        }
        _ => Err(Code::Ambiguous.because(format!(
            "{address} is both a document and a whiteboard. Add .md or .canvas."
        ))),
    }
}

/// Its cards from the top down, and then its arrows.
fn whiteboard(canvas: &Value) -> String {
    let text = |value: &Value, key: &str| value[key].as_str().unwrap_or_default().to_owned();
    let bounds =
        |node: &Value| ["x", "y", "width", "height"].map(|key| node[key].as_f64().unwrap_or(0.0));
    let mut nodes: Vec<_> = canvas["nodes"].as_array().into_iter().flatten().collect();
    nodes.sort_by_key(|node| (bounds(node)[1] as i64, bounds(node)[0] as i64));
    let groups: Vec<_> = nodes.iter().filter(|it| it["type"] == "group").collect();
    let mut view = String::new();
    for node in &nodes {
        let [x, y, width, height] = bounds(node);
        let holds = |group: &&&&Value| {
            let [left, top, across, down] = bounds(group);
            group["id"] != node["id"]
                && left <= x
                && top <= y
                && x + width <= left + across
                && y + height <= top + down
        };
        let within: String =
            groups.iter().filter(holds).map(|it| format!(", in {}", text(it, "id"))).collect();
        let body = ["text", "file", "subpath", "url", "label"].map(|key| text(node, key)).concat();
        view += &format!(
            "## {} ({} at {x},{y}{within})\n\n{}\n\n",
            text(node, "id"),
            text(node, "type"),
            body.trim_end()
        );
    }
    for (index, edge) in canvas["edges"].as_array().into_iter().flatten().enumerate() {
        let arrow = match (edge["fromEnd"] == "arrow", edge["toEnd"] != "none") {
            (true, true) => "↔",
            (true, false) => "←",
            (false, true) => "→",
            (false, false) => "—",
        };
        let label = edge["label"]
            .as_str()
            .map(|it| format!(": {}", it.replace('\n', " ")))
            .unwrap_or_default();
        view += &format!(
            "{}- {} {arrow} {}{label}\n",
            if index == 0 { "## Connections\n\n" } else { "" },
            text(edge, "fromNode"),
            text(edge, "toNode")
        );
    }
    view
}
