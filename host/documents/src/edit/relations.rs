//! Adding parts to a package, and links between them.

use holdall_base::Result;

use super::splices::{Splices, escaped};
use crate::package::{Package, relations_of};
use crate::xml::{self, Element};

pub(super) const NAMESPACE: &str =
    "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const NO_RELATIONS: &str = r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?><Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>"#;
const TYPES: &str = "[Content_Types].xml";

/// Gives the id by which `part` refers to another part, or for a `hyperlink` to a URL.
pub(super) fn relate(
    package: &mut Package<'_>,
    part: &str,
    kind: &str,
    target: &str,
) -> Result<String> {
    let known = package.relations(part);
    if let Some(same) = known.all.iter().find(|it| it.kind == kind && it.target == target) {
        return Ok(same.id.clone());
    }
    let id = (known.all.len() + 1..)
        .map(|it| format!("rId{it}"))
        .find(|it| known.target(Some(it)).is_none())
        .unwrap_or_default();
    let target = match kind {
        "hyperlink" => format!(r#""{}" TargetMode="External""#, escaped(target)),
        _ => format!(r#""/{}""#, escaped(target)),
    };
    let name = relations_of(part);
    if !package.has(&name) {
        package.set(&name, Some(NO_RELATIONS.into()));
    }
    append(
        package,
        &name,
        "Relationship",
        &format!(r#"Id="{id}" Type="{NAMESPACE}/{kind}" Target={target}"#),
    )?;
    Ok(id)
}

/// `kind` is the end of its content type, such as `wordprocessingml.numbering`. Gives its name, which has the
/// first free number after `stem`.
pub(super) fn add_part(
    package: &mut Package<'_>,
    stem: &str,
    kind: &str,
    text: String,
) -> Result<String> {
    let name =
        (1..).map(|it| format!("{stem}{it}.xml")).find(|it| !package.has(it)).unwrap_or_default();
    package.set(&name, Some(text));
    if package.has(TYPES) {
        append(
            package,
            TYPES,
            "Override",
            &format!(
                r#"PartName="/{name}" ContentType="application/vnd.openxmlformats-officedocument.{kind}+xml""#
            ),
        )?;
    }
    Ok(name)
}

/// Removes the part that `owner` has of this kind, if it has one.
pub(super) fn remove_part(package: &mut Package<'_>, owner: &str, kind: &str) -> Result<()> {
    let known = package.relations(owner);
    let Some(relation) = known.all.iter().find(|it| it.kind == kind) else { return Ok(()) };
    package.set(&relation.target, None);
    for (list, attribute, value) in [
        (&*relations_of(owner), "Id", &relation.id),
        (TYPES, "PartName", &format!("/{}", relation.target)),
    ] {
        change_part(package, list, |root, splices| {
            root.elements()
                .filter(|it| it.get(attribute) == Some(value))
                .for_each(|it| splices.replace(it.range(), String::new()));
        })?;
    }
    Ok(())
}

/// Leaves the part as it is packed if nothing changes.
pub(super) fn change_part<T>(
    package: &mut Package<'_>,
    name: &str,
    change: impl FnOnce(roxmltree::Node<'_, '_>, &mut Splices<'_>) -> T,
) -> Result<T> {
    let text = package.needed_text(name)?;
    let (document, mut splices) = (xml::parse(&text)?, Splices::new(&text));
    let (result, new) = (change(document.root_element(), &mut splices), splices.finish());
    if new != text {
        package.set(name, Some(new));
    }
    Ok(result)
}

fn append(package: &mut Package<'_>, list: &str, element: &str, attributes: &str) -> Result<()> {
    change_part(package, list, |root, splices| {
        let prefix = super::splices::tag_name(root).trim_end_matches(root.name());
        splices.append(root, &format!("<{prefix}{element} {attributes}/>"));
    })
}
