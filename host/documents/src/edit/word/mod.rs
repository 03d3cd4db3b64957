//! Making changes in Word's XML.

mod blocks;
mod editor;
mod lists;
mod runs;
mod tidy;

use std::collections::BTreeMap;

use holdall_base::Result;

use self::editor::Editor;
use super::Tracking;
use super::change::Change;
use crate::package::Package;
use crate::word::Styles;
use crate::xml::{self, Element};

/// `changes` are by their parts.
pub(super) fn apply(
    package: &mut Package<'_>,
    changes: BTreeMap<&str, Vec<Change<'_>>>,
    tracking: &Tracking,
) -> Result<()> {
    let main = package.main_part();
    let (related, old_body) = (package.relations(&main), package.needed_text(&main)?);
    let styles = xml::with_root(&package.text(related.first("styles")), Styles::read);
    let is_tracked_anyway = || {
        xml::with_root(&package.text(related.first("settings")), |root| {
            root.switch("trackRevisions") == Some(true)
        })
    };
    let time = tracking.is_wanted.unwrap_or_else(is_tracked_anyway).then_some(&*tracking.time);
    for (part, mut changes) in changes {
        let text = package.needed_text(part)?;
        let document = xml::parse(&text)?;
        // A text box's paragraphs come before the one that holds it, which copies their new XML.
        changes.sort_by_key(|it| {
            it.node().and_then(|it| document.get_node(it)).map(|it| it.range().end)
        });
        let mut editor = Editor::new(package, part, &document, &styles, time, &changes);
        changes.iter().try_for_each(|it| editor.make(it))?;
        let new = editor.splices.finish();
        package.set(part, Some(new));
        tidy::part(package, part)?;
    }
    tidy::notes(package, &main, &old_body)
}
