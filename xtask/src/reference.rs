//! The reference page of the built-in tools, from their manifests.

use std::fs;

use holdall_manifest::{Field, Manifest, Shape, Tool, snake_case};

use crate::{DIST, GUESTS, Result, root};

pub(crate) const PAGE: &str = "docs/reference.md";

const HEADING: &str = "<!-- Made from wit/ by `just components`. -->\n\n# Tool reference\n\n\
    This is what a model is told. Required fields are in bold.\n";

pub(crate) fn page() -> Result<String> {
    let mut page = String::from(HEADING);
    for guest in GUESTS.iter().filter(|guest| guest.destination == DIST) {
        let component = fs::read(root().join(guest.component()?))?;
        page.extend(
            Manifest::of(&component, guest.package)?
                .tools
                .iter()
                .filter(|it| !it.traits.internal)
                .map(section),
        );
    }
    Ok(page)
}

fn section(tool: &Tool) -> String {
    let rows: String = tool.fields.iter().map(row).collect();
    format!(
        "\n## {}\n\n{}\n\n| Field | Type | Meaning |\n|---|---|---|\n{rows}",
        tool.name, tool.description
    )
}

fn row(field: &Field) -> String {
    let bold = if field.is_required() { "**" } else { "" };
    let kind = match field.shape.when_present() {
        Shape::Bool => "boolean".into(),
        Shape::Integer(_) => "integer".into(),
        Shape::String => "string".into(),
        Shape::Enum(cases) => cases
            .iter()
            .map(|case| format!("`{}`", snake_case(case)))
            .collect::<Vec<_>>()
            .join(", "),
        _ => "JSON".into(),
    };
    format!(
        "| {bold}`{}`{bold} | {kind} | {} |\n",
        field.key(),
        field.description.replace('|', "\\|")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_committed_page_describes_the_committed_components() {
        let committed = fs::read_to_string(root().join(PAGE)).unwrap().replace("\r\n", "\n");
        assert_eq!(committed, page().unwrap(), "run `just components`");
    }
}
