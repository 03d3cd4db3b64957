//! What a marketplace asks of a plugin, as far as can be told without calling it.

use holdall::{Code, Host, Result, Settings};
use holdall_manifest::{Manifest, Outline};
use holdall_text::signature::{is_named_like_a_document, is_named_like_an_image};

use crate::{Package, visible};

/// Something about a plugin that its author should mend.
#[derive(PartialEq)]
pub enum Finding {
    /// No index takes it so.
    Fault(String),
    Advice(String),
}

pub fn check(package: &Package, settings: Settings) -> Result<Vec<Finding>> {
    let plugin = package.plugin()?.approve();
    let manifest = plugin.manifest().clone();
    let mut faults = Vec::from_iter(Host::new(settings)?.check(plugin).err().map(|it| it.message));
    faults.extend(hidden_text(&manifest));

    let mut advice = Vec::from_iter(
        manifest
            .version
            .is_empty()
            .then(|| "it has no `version`, which an index needs.".to_owned()),
    );
    let built_in = Host::built_in_tools()?;
    for tool in manifest.tools.iter().filter(|it| !it.traits.internal) {
        let name = &tool.name;
        if tool.description.trim().is_empty() {
            advice
                .push(format!("{name} tells the model nothing. Give it a doc comment in the WIT."));
        }
        if built_in.iter().any(|it| it.name == *name) {
            advice.push(format!(
                "{name} is the name of a built-in tool, so every user must set a prefix. Rename it."
            ));
        }
    }
    let is_ours = |it: &&String| {
        is_named_like_a_document(&format!(".{it}")) || is_named_like_an_image(&format!(".{it}"))
    };
    let ours = manifest.formats.iter().flat_map(|it| &it.extensions).filter(is_ours);
    advice.extend(ours.map(|it| {
        format!(
            "Holdall reads .{it} files itself, so it will not be given them. Drop that extension."
        )
    }));
    let outline =
        Outline::of(&package.wasm).map_err(|error| Code::Damaged.because(error.to_string()))?;
    let imports = |start: &str| outline.imports.iter().any(|it| it.starts_with(start));
    let asks = &manifest.asks;
    // Addresses have no interface of their own.
    let unused = asks
        .imports
        .iter()
        .filter(|it| *it != "addresses" && !imports(&format!("holdall:host/{it}@")))
        .map(String::as_str);
    let unused = unused
        .chain((!asks.change.is_empty() && !imports("holdall:host/changes@")).then_some("change"))
        .chain((!asks.http.is_empty() && !imports("wasi:http/")).then_some("http"));
    advice.extend(unused.map(|it| {
        format!("it asks for `{it}`, and has no code that could use that. Ask for less.")
    }));
    Ok(faults
        .into_iter()
        .map(Finding::Fault)
        .chain(advice.into_iter().map(Finding::Advice))
        .collect())
}

/// Characters that a model reads and a person does not see.
fn hidden_text(manifest: &Manifest) -> impl Iterator<Item = String> {
    let tools =
        manifest.tools.iter().map(|it| (&it.name, serde_json::to_string(it).unwrap_or_default()));
    let is_hidden = |it: &char| matches!(it, '\u{200b}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}');
    tools.chain(manifest.skills.iter().map(|(path, text)| (path, text.clone()))).filter_map(
        move |(name, text)| {
            let hidden = text.chars().find(is_hidden)?;
            Some(format!(
                "the text of {} has a character that a person cannot see, {}. Remove it.",
                visible(name),
                hidden.escape_unicode()
            ))
        },
    )
}
