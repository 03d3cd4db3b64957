//! What a file needs, what needs it, and what it reaches out to.

use holdall_outline::{Language, Lines};
use holdall_sdk::{Opened, Result, show};

use super::touches;
use crate::file::{File, Saved};
use crate::references::{self, Project, Reference};
use crate::shown::fingerprint;
use crate::{display, kept};

/// The fingerprints of neighbours that passed, each together with the file that was traced.
const VERIFIED: &str = "traced";
const MAX_REMEMBERED: usize = 10_000;
/// How many files that mention the name are looked at, and how many neighbours are checked.
const MAX_FILES: usize = 200;

pub(super) fn trace(file: &File<'_>, heading: String, offset: Option<u64>) -> Result<String> {
    let project = Project::around(file.path);
    let imports = references::all(&project, &file.language, &file.lines, "")?.unwrap_or_default();
    let (importers, is_complete) = importers(file, &project)?;

    let mut rows = section("Imports", imports.iter().map(Reference::row));
    rows.extend(section(
        "Imported by",
        importers.iter().map(|(path, line)| format!("{}:{}", show::path(path), line + 1)),
    ));
    rows.extend(
        (!is_complete)
            .then(|| format!("  Only the first {MAX_FILES} files that mention it were looked at.")),
    );
    let touches = touches::all(file)?;
    for (kind, title) in touches::KINDS {
        let found = touches.iter().filter(|it| it.kind == kind);
        rows.extend(section(title, found.map(|it| format!("line {}: {}", it.line + 1, it.what))));
    }

    let imported = imports.iter().flat_map(|it| it.target.paths());
    let mut neighbours = Vec::new();
    for path in imported.chain(importers.iter().map(|(path, _)| path)) {
        if path != file.path && !neighbours.contains(&path) {
            neighbours.push(path);
        }
    }
    rows.extend(section("Neighbours at level 3", check(file, &neighbours)?.into_iter()));
    display::rows(heading, &rows, offset, file.call("trace"))
}

fn section(title: &str, rows: impl Iterator<Item = String>) -> Vec<String> {
    let mut rows: Vec<_> = rows.map(|row| format!("  {row}")).collect();
    rows.insert(0, format!("{title}:{}", if rows.is_empty() { " none" } else { "" }));
    rows
}

/// Each with the line of its import, and whether every candidate was looked at.
fn importers(file: &File<'_>, project: &Project) -> Result<(Vec<(String, usize)>, bool)> {
    let (mention, glob) = references::mention_of(file);
    let pattern = format!(
        r"(^|\W)({})(\W|$)",
        mention.iter().map(|it| references::escape(it)).collect::<Vec<_>>().join("|")
    );
    let candidates = project.files_with(&pattern, glob, MAX_FILES + 1);
    let mut importers = Vec::new();
    for path in candidates.iter().take(MAX_FILES).filter(|path| *path != file.path) {
        let Some(text) = text_of(path) else { continue };
        let (language, lines, project) =
            (Language::detect(path, &text), Lines::new(&text), Project::around(path));
        let leads_here = |it: &Reference| it.target.paths().iter().any(|it| it == file.path);
        let mut found = Vec::new();
        for word in &mention {
            found.extend(references::all(&project, &language, &lines, word)?.unwrap_or_default());
        }
        importers.extend(found.iter().find(|it| leads_here(it)).map(|it| (path.clone(), it.line)));
    }
    Ok((importers, candidates.len() <= MAX_FILES))
}

/// Stops at the first that fails.
fn check(file: &File<'_>, neighbours: &[&String]) -> Result<Vec<String>> {
    let mut verified: Vec<u64> = kept::load(VERIFIED)?.unwrap_or_default();
    let own = fingerprint([file.path, file.lines.text].into_iter());
    let (mut rows, mut checked) = (Vec::new(), 0);
    for (index, path) in neighbours.iter().enumerate() {
        let Some(text) = text_of(path) else { continue };
        let (print, name) =
            (own ^ fingerprint([path.as_str(), &text].into_iter()), show::path(path));
        if verified.contains(&print) {
            rows.push(format!("{name}: verified earlier"));
            continue;
        } else if checked == MAX_FILES {
            rows.push(format!("Stopped after {MAX_FILES}. Trace again for the rest."));
            break;
        }
        checked += 1;
        let found = references::all(
            &Project::around(path),
            &Language::detect(path, &text),
            &Lines::new(&text),
            "",
        )?;
        let Some(found) = found else {
            rows.push(format!("{name}: not run, as such a file has no references"));
            continue;
        };
        if let Some(missing) = found.iter().find(|it| it.target.fault().is_some()) {
            rows.push(format!("{name}: FAILED at {}", missing.row()));
            let left = (neighbours.len() - index - 1) as u64;
            rows.extend((left > 0).then(|| {
                format!("Stopped there, with {} not checked.", show::count(left, "more file"))
            }));
            break;
        }
        verified.push(print);
        rows.push(format!("{name}: passed"));
    }
    if checked > 0 {
        kept::save(VERIFIED, &verified[verified.len().saturating_sub(MAX_REMEMBERED)..])?;
    }
    Ok(rows)
}

fn text_of(path: &str) -> Option<String> {
    Some(Saved::load(&Opened::at(path).ok()?).ok()?.text().into())
}
