//! What an operator reads before approving a plugin.

use holdall::{Tool, input_schema};
use holdall_manifest::{FileFormat, Manifest};
use holdall_text::{Diff, DiffLimits};
use serde_json::{Value, json};

use crate::Installed;
use crate::requests::requests;
use crate::version::Version;

/// Everything that a model will be told, and everything that the plugin asks for.
pub fn describe(manifest: &Manifest) -> String {
    let mut lines = Vec::from_iter((!manifest.tools.is_empty()).then(|| "Tools:".to_owned()));
    lines.extend(manifest.tools.iter().flat_map(tool));
    let reads = |it: &FileFormat| {
        format!(
            "Is given each binary file that is read or searched and ends in: .{}",
            it.extensions.join(" .")
        )
    };
    lines.extend(manifest.formats.iter().map(reads));
    for (path, text) in &manifest.skills {
        lines.push(format!("Skill file {path}:"));
        lines.extend(text.lines().map(|line| format!("  {line}")));
    }
    let requests = requests(&manifest.asks);
    lines.push(if requests.is_empty() { "Asks for nothing." } else { "Asks to:" }.into());
    lines.extend(requests.iter().map(|request| format!("  {request}")));
    lines.iter().map(|line| format!("{}\n", visible(line))).collect()
}

/// How an update differs from what was approved. None if it needs no new approval.
pub fn difference(old: &Installed, new: &Installed) -> Option<String> {
    let whole = |it: &Installed| {
        format!(
            "Signed by {}\n{}{}",
            it.signer.as_deref().unwrap_or("nobody"),
            it.index.as_ref().map(|it| format!("Listed by {}\n", it.source)).unwrap_or_default(),
            describe(&it.manifest)
        )
    };
    let limits = DiffLimits { bytes: usize::MAX / 2, line_chars: usize::MAX / 2 };
    let mut text = Diff::between(&whole(old), &whole(new), limits).text;
    let (was, is) = (&old.manifest, &new.manifest);
    if text.is_empty() && (&was.tools, &was.asks) != (&is.tools, &is.asks) {
        text += "The types, aliases or exports of its tools differ.\n";
    }
    // An old release has a good signature too.
    if Version::of(&is.version) < Version::of(&was.version) {
        text += &format!("It goes back from version {:?} to {:?}.\n", was.version, is.version);
    }
    (!text.is_empty()).then_some(text)
}

fn tool(tool: &Tool) -> Vec<String> {
    let traits = &tool.traits;
    let claims = [
        (traits.read_only, "read-only"),
        (traits.destructive, "destructive"),
        (traits.idempotent, "idempotent"),
        (traits.open_world, "open-world"),
    ];
    let claims: Vec<_> =
        claims.iter().filter(|(holds, _)| *holds).map(|&(_, claim)| claim).collect();
    let mut lines = vec![
        format!("  {} [{}] {}", tool.name, claims.join(", "), tool.description)
            .trim_end()
            .to_owned(),
    ];
    let mut schema = input_schema(tool);
    for field in &tool.fields {
        let mut shape = schema["properties"][field.key()].take();
        let description = shape.as_object_mut().and_then(|it| it.shift_remove("description"));
        let kind = if shape == json!({"type": shape["type"]}) {
            shape["type"].take()
        } else {
            shape.to_string().into()
        };
        let text = |value: Option<Value>| {
            value.as_ref().and_then(Value::as_str).unwrap_or_default().to_owned()
        };
        let optional = if field.is_required() { "" } else { "?" };
        lines.push(
            format!("    {}{optional}: {}  {}", field.key(), text(Some(kind)), text(description))
                .trim_end()
                .into(),
        );
    }
    lines
}

/// A description could hide orders to the model in characters that a person does not see, or fake a
/// line of this report.
pub fn visible(line: &str) -> String {
    let shown = |it: char| match it {
        '"' | '\'' | '\\' => it.to_string(),
        _ => it.escape_debug().to_string(),
    };
    line.chars().map(shown).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn hidden_characters_are_spelt_out() {
        assert_eq!(super::visible("é \"a\"\n\u{202e}\u{e0041}"), r#"é "a"\n\u{202e}\u{e0041}"#);
    }
}
