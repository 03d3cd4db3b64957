//! Defining a list, for items that have none to join.

use holdall_base::Result;
use roxmltree::{Node, NodeId};

use crate::edit::relations::{add_part, change_part, relate};
use crate::package::Package;
use crate::xml::{self, Element};

const NAMESPACE: &str = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";

/// The lists that one edit has made: where each is, whether it is numbered, and its id.
#[derive(Default)]
pub(super) struct NewLists(Vec<(NodeId, bool, u32)>);

impl NewLists {
    /// New items in one place share a list.
    pub(super) fn list_for(
        &mut self,
        package: &mut Package<'_>,
        beside: NodeId,
        is_numbered: bool,
    ) -> Result<u32> {
        if let Some(known) = self.0.iter().find(|it| (it.0, it.1) == (beside, is_numbered)) {
            return Ok(known.2);
        }
        let main = package.main_part();
        let mut part = package.relations(&main).first("numbering").to_owned();
        if !package.has(&part) {
            let empty = format!(
                r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?><w:numbering xmlns:w="{NAMESPACE}"/>"#
            );
            part = add_part(package, "word/numbering", "wordprocessingml.numbering", empty)?;
            relate(package, &main, "numbering", &part)?;
        }
        let id = change_part(package, &part, |root, splices| {
            let free = |name, id| {
                root.each(name)
                    .filter_map(|it| it.number::<u32>(id))
                    .max()
                    .map_or(1, |it| it.saturating_add(1))
            };
            let (definition, id) = (free("abstractNum", "abstractNumId"), free("num", "numId"));
            let levels: String = (0..9).map(|it| level(it, is_numbered)).collect();
            let new = format!(
                r#"<w:abstractNum w:abstractNumId="{definition}">{levels}</w:abstractNum><w:num w:numId="{id}"><w:abstractNumId w:val="{definition}"/></w:num>"#
            );
            // All definitions come before all lists.
            match root.child("num").or(root.child("numIdMacAtCleanup")) {
                Some(first) => splices.insert_beside(first, true, &new),
                None => splices.append(root, &new),
            }
            id
        })?;
        self.0.push((beside, is_numbered, id));
        Ok(id)
    }

    pub(super) fn has_level(package: &mut Package<'_>, list: &str, depth: u8) -> bool {
        let main = package.main_part();
        let part = package.relations(&main).first("numbering").to_owned();
        let find = |root: Node<'_, '_>| {
            let definition = root
                .each("num")
                .find(|it| it.get("numId") == Some(list))?
                .value_of("abstractNumId");
            root.each("abstractNum")
                .find(|it| it.get("abstractNumId") == definition)?
                .each("lvl")
                .find(|it| it.number("ilvl") == Some(depth))
                .map(drop)
        };
        xml::with_root(&package.text(&part), find).is_some()
    }
}

fn level(depth: u32, is_numbered: bool) -> String {
    let (format, text) = if is_numbered {
        ("decimal", format!("%{}.", depth + 1))
    } else {
        ("bullet", "•".into())
    };
    format!(
        r#"<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{format}"/><w:lvlText w:val="{text}"/><w:lvlJc w:val="left"/><w:pPr><w:ind w:left="{}" w:hanging="360"/></w:pPr></w:lvl>"#,
        720 * (depth + 1)
    )
}
