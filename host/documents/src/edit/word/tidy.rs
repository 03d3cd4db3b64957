//! What must follow from an edit, in other places than its own.

use std::collections::HashSet;

use holdall_base::Result;
use roxmltree::Node;

use crate::edit::relations::change_part;
use crate::edit::splices::source_of;
use crate::package::Package;
use crate::xml::{self, Element};

pub(super) fn part(package: &mut Package<'_>, part: &str) -> Result<()> {
    // A text box has a second copy, for older programs.
    change_part(package, part, |root, splices| {
        for forms in root.all("AlternateContent") {
            let boxes = |name| forms.child(name).into_iter().flat_map(|it| it.all("txbxContent"));
            for (shown, copy) in
                boxes("Choice").zip(boxes("Fallback")).filter(|(a, b)| a.all_text() != b.all_text())
            {
                splices.replace(copy.range(), source_of(shown).into());
            }
        }
    })?;
    // Each revision needs an id that nothing else has.
    change_part(package, part, |root, splices| {
        let ids = || {
            root.descendants()
                .filter_map(|node| Some((node, node.attributes().find(|it| it.name() == "id")?)))
        };
        let is_revision =
            |node: Node<'_, '_>| matches!(node.name(), "ins" | "del" | "rPrChange" | "pPrChange");
        let mut used: HashSet<_> = ids()
            .filter(|it| !is_revision(it.0))
            .filter_map(|it| it.1.value().parse::<u32>().ok())
            .collect();
        let repeated: Vec<_> = ids()
            .filter(|(node, id)| {
                is_revision(*node) && id.value().parse().is_ok_and(|it| !used.insert(it))
            })
            .collect();
        for ((_, id), free) in repeated.into_iter().zip((1_u32..).filter(|it| !used.contains(it))) {
            splices.replace(id.range_value(), free.to_string());
        }
    })
}

/// Removes the notes whose marks the edit has deleted.
pub(super) fn notes(package: &mut Package<'_>, main: &str, old_body: &str) -> Result<()> {
    for kind in ["footnote", "endnote"] {
        let (mark, part) = (
            format!("{kind}Reference"),
            package.relations(main).first(&format!("{kind}s")).to_owned(),
        );
        if !old_body.contains(&mark) || !package.has(&part) {
            continue;
        }
        let ids = |body: &str| -> HashSet<String> {
            xml::with_root(body, |root| {
                root.all(&mark).filter_map(|it| Some(it.get("id")?.into())).collect()
            })
        };
        let gone = &ids(old_body) - &ids(&package.needed_text(main)?);
        change_part(package, &part, |root, splices| {
            root.each(kind)
                .filter(|it| it.get("id").is_some_and(|id| gone.contains(id)))
                .for_each(|it| splices.replace(it.range(), String::new()));
        })?;
    }
    Ok(())
}
