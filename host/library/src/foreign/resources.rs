//! `mcp://`: other servers' resources.

use base64::prelude::{BASE64_STANDARD, Engine};
use holdall_addresses::{Resource, encode};
use holdall_base::Patience;
use holdall_upstream::Upstream;
use serde_json::Value;

use crate::{Code, Result};

pub(super) fn list(server: &Upstream, patience: Patience<'_>) -> Result<Resource> {
    let [resources, templates] = server.resources(patience)?;
    let about = |it: &Value| {
        let both = format!("{}: {}", line(it, "name"), line(it, "description"));
        both.trim_end_matches([':', ' ']).to_owned()
    };
    let resources = items(&resources)
        .map(|it| format!("{} {}", address_of(server, &line(it, "uri")), about(it)));
    let templates =
        items(&templates).map(|it| format!("Template {} {}", line(it, "uriTemplate"), about(it)));
    let heading = format!(
        "Resources. For a template, put the whole URI, percent-encoded, after {}",
        address_of(server, "")
    );
    Ok(Resource::listing(&heading, resources.chain(templates), "This server lists no resources."))
}

pub(super) fn read(server: &Upstream, uri: &str, patience: Patience<'_>) -> Result<Resource> {
    let bytes = |it: &Value| match it["text"].as_str() {
        Some(text) => Ok(text.into()),
        None => BASE64_STANDARD.decode(line(it, "blob")).map_err(|_| {
            let name = &server.name;
            Code::Damaged
                .because(format!("{name} sent data that is not base64. Ask the user to check it."))
        }),
    };
    let parts: Vec<Vec<u8>> =
        items(&server.read(uri, patience)?).map(bytes).collect::<Result<_>>()?;
    Ok(Resource::of(parts.join(&b'\n')))
}

pub(super) fn address_of(server: &Upstream, uri: &str) -> String {
    format!("mcp://{}/{}", encode(&server.name), encode(uri))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn line(value: &Value, key: &str) -> String {
    value[key].as_str().unwrap_or_default().replace('\n', " ")
}
