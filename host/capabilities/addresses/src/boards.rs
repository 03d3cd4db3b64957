//! `shared://`: documents and whiteboards that people share with the agent.

use std::path::PathBuf;

use holdall_base::{Code, Result};
use holdall_text::lines::first_chars;
use holdall_tree::Mount;
use serde_json::Value;

use crate::{Address, Context, Resource, Schemes};

/// Each card is compared with every group.
const MAX_GROUPS: usize = 1000;
/// A group's id is repeated for each card in it.
const MAX_ID_CHARS: usize = 100;

pub(crate) fn resolve(
    schemes: &Schemes,
    address: &Address,
    context: &Context<'_>,
) -> Result<Resource> {
    let folder = schemes.sources.shared.as_ref().ok_or_else(|| {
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
            Ok(Resource::of(whiteboard(&canvas, context)?).with_grep())
        }
        _ => Err(Code::Ambiguous.because(format!(
            "{address} is both a document and a whiteboard. Add .md or .canvas."
        ))),
    }
}

/// Its cards from the top down, each with the smallest group around it, and then its arrows.
fn whiteboard(canvas: &Value, context: &Context<'_>) -> Result<String> {
    let text = |value: &Value, key: &str| value[key].as_str().unwrap_or_default().to_owned();
    let bounds =
        |node: &Value| ["x", "y", "width", "height"].map(|key| node[key].as_f64().unwrap_or(0.0));
    let mut nodes: Vec<_> = canvas["nodes"].as_array().into_iter().flatten().collect();
    nodes.sort_by_cached_key(|node| (bounds(node)[1] as i64, bounds(node)[0] as i64));
    let groups = nodes.iter().enumerate().filter(|(_, it)| it["type"] == "group");
    let mut groups: Vec<_> = groups.map(|(index, it)| (index, bounds(it))).collect();
    if groups.len() > MAX_GROUPS {
        return Err(Code::TooLarge.because(format!(
            "a whiteboard may have {MAX_GROUPS} groups. Ask the user to split it."
        )));
    }
    groups.sort_by(|(_, a), (_, b)| (a[2] * a[3]).total_cmp(&(b[2] * b[3])));
    let mut view = String::new();
    for (index, node) in nodes.iter().enumerate() {
        (context.interrupt)()?;
        let [x, y, width, height] = bounds(node);
        let around = groups.iter().find(|&&(group, [left, top, across, down])| {
            group != index
                && left <= x
                && top <= y
                && x + width <= left + across
                && y + height <= top + down
        });
        let id = around.and_then(|it| nodes[it.0]["id"].as_str());
        let within =
            id.map(|id| format!(", in {}", first_chars(id, MAX_ID_CHARS))).unwrap_or_default();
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
    Ok(view)
}
