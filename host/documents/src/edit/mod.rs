//! Changing a document so that it reads as a given Markdown.
//!
//! For Word and PowerPoint, `stories` gives each flow of text its share of the new lines, `plan` turns the
//! difference into [`Change`](change::Change)s, and `word` or `slides` makes those in the XML. The file is then read
//! again, and the edit is refused unless it reads as it should. Sheets and notebooks have a module each.

mod change;
mod check;
mod drafts;
mod marks;
mod notebook;
mod pairing;
mod plan;
mod relations;
mod rewrite;
mod sheets;
mod slides;
mod splices;
mod stories;
mod tables;
mod word;

use std::collections::BTreeMap;

use holdall_base::Result;
use serde::{Deserialize, Serialize};

use self::change::Change;
pub(crate) use self::notebook::edit as notebook;
use self::stories::Wanted;
use crate::errors::refused;
use crate::model::Section;
use crate::package::Package;
use crate::parts::Batch;

/// Whether Word is to keep an edit as revisions.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tracking {
    /// None leaves that to the document's own setting.
    pub is_wanted: Option<bool>,
    /// Such as `2026-01-31T09:00:00Z`.
    pub time: String,
}

pub(crate) fn docx(bytes: &[u8], markdown: &str, tracking: &Tracking) -> Result<Vec<u8>> {
    let mut package = open(bytes)?;
    let sections = crate::word::read(&mut package)?;
    let markdown = markdown.replacen(
        Batch::NO_TEXT,
        "",
        usize::from(crate::markdown::sections(&sections).is_empty()),
    );
    let wanted = stories::share_out(&sections, &markdown)?;
    word::apply(&mut package, changes(&wanted, false)?, tracking)?;
    check::reads_as(&crate::word::read(&mut package)?, &wanted)?;
    package.save()
}

pub(crate) fn pptx(bytes: &[u8], markdown: &str) -> Result<Vec<u8>> {
    let read = |package: &mut Package<'_>| -> Result<Vec<Section>> {
        Ok(crate::slides::read(package)?.into_iter().flatten().collect())
    };
    let mut package = open(bytes)?;
    let mut sections = read(&mut package)?;
    if slides::add_missing_notes(&mut package, &stories::share_out(&sections, markdown)?)? {
        sections = read(&mut package)?;
    }
    let wanted = stories::share_out(&sections, markdown)?;
    changes(&wanted, true)?
        .into_iter()
        .try_for_each(|(part, changes)| slides::apply(&mut package, part, &changes))?;
    check::reads_as(&read(&mut package)?, &wanted)?;
    package.save()
}

pub(crate) fn xlsx(bytes: &[u8], markdown: &str) -> Result<Vec<u8>> {
    let mut package = open(bytes)?;
    sheets::edit(&mut package, markdown)?;
    package.save()
}

fn open(bytes: &[u8]) -> Result<Package<'_>> {
    let package = Package::open_document(bytes)?;
    if package.names.iter().any(|it| it.starts_with("_xmlsignatures/")) {
        return Err(refused(
            "it is signed, and any change would break the signature. Ask the user for an unsigned copy.",
        ));
    }
    Ok(package)
}

/// By the part that they are in.
fn changes<'a>(
    wanted: &[Wanted<'a>],
    has_placeholders: bool,
) -> Result<BTreeMap<&'a str, Vec<Change<'a>>>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for Wanted { story, text } in wanted {
        if let Some(text) = text {
            all.entry(&*story.part).or_default().extend(plan::changes(
                story,
                text,
                has_placeholders,
            )?);
        }
    }
    all.retain(|_, changes| !changes.is_empty());
    if all.is_empty() {
        return Err(refused(
            "only blank lines, spacing or the numbers of a list would differ, and the document works those out itself. Change its text.",
        ));
    }
    Ok(all)
}
