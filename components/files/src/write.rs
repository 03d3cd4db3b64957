//! The `write` tool.

use holdall_sdk::host::{history, seen};
use holdall_sdk::{Call, Code, Failure, Opened, Result, budget};
use holdall_text::{Diff, DiffLimits, Rewritten};

use crate::WriteRequest;
use crate::plan::{Plan, carry_out, set_content};
use crate::report::{Report, Side};
use crate::source::{Content, Source, check_size, encode};

pub(crate) fn write(request: &WriteRequest) -> Result<String> {
    let WriteRequest { file_path: name, content } = request;
    check_size(name, content.len() as u64)?;
    // No look-alike is taken here: a new name must not overwrite its neighbour.
    carry_out(|| match Opened::at(name) {
        Ok(file) => overwrite(&file, name, content),
        Err(failure) if failure.code == Code::NotFound && name.ends_with('/') => {
            Err(Code::InvalidArgument.because(format!(
                "{name} names a folder. Name a file in it, and its folders are made too."
            )))
        }
        Err(failure) if failure.code == Code::NotFound => {
            let mut report = Report::new(None);
            report.file(name, None, Side::Absent, Side::Text(content));
            Ok(Plan {
                changes: vec![set_content(name, None, Some(content.clone().into()))],
                report,
            })
        }
        Err(failure) => Err(failure),
    })
}

fn overwrite(file: &Opened, name: &str, content: &str) -> Result<Plan> {
    let source = Source::load(file, name)?;
    if source.sighting.as_ref().is_some_and(|seen| seen.version.as_ref() != Some(&source.version)) {
        return Err(stale(file, name, &source)?);
    }
    let new = match &source.content {
        Content::Text(document) => {
            // The file's own byte order mark stays, and must not be doubled.
            let has_mark = document.format().bom > 0;
            let content = content.strip_prefix('\u{FEFF}').filter(|_| has_mark).unwrap_or(content);
            let mut rewrite = document.rewrite();
            rewrite.replace(0..document.text().len(), content);
            encode(rewrite, document, name)?
        }
        Content::Binary(_) => Rewritten { text: content.into(), bytes: content.into() },
    };
    let mut report = Report::new(None);
    if new.bytes == source.content.bytes() {
        note_seen(file, &source);
        return Ok(Plan { changes: Vec::new(), report });
    }
    report.file(&file.path, None, source.content.text().into(), Side::Text(&new.text));
    Ok(Plan { changes: vec![set_content(name, Some(source.version), Some(new.bytes))], report })
}

/// Shows what changed behind the session's back. If all of it fits, the session has caught up.
fn stale(file: &Opened, name: &str, source: &Source) -> Result<Failure> {
    let version = source.sighting.as_ref().and_then(|seen| seen.version.as_ref());
    let seen = version.map(|version| history::content(version)).transpose()?.flatten();
    let seen = seen.map(|bytes| Content::decode(bytes, source.encoding()));
    let cause =
        format!("{name} has changed since you last read or wrote it, and was not overwritten.");
    let reread = |line| Call::to("read").text("file_path", name).number("offset", line);

    let Some(new) = source.content.text() else {
        note_seen(file, source);
        return Ok(Code::Stale.because(format!(
            "{cause} It is now a binary file. To replace it all the same, write again."
        )));
    };
    let Some(old) = seen.as_ref().and_then(Content::text) else {
        return Ok(Code::Stale.because(format!("{cause} Read it again with {}", reread(1))));
    };
    let limits =
        DiffLimits { bytes: budget().saturating_sub(400 + 2 * name.len()), line_chars: 2000 };
    let diff = Diff::between(old, new, limits);
    let advice = if diff.is_whole() {
        note_seen(file, source);
        "That is all that changed, so this counts as a read. Take it into your content and write again.".into()
    } else {
        let line = diff.stopped_at.unwrap_or(1).min(holdall_text::lines::count(new));
        format!("… Not all of the change is shown. Read it again with {}", reread(line as u64))
    };
    let what = if diff.text.is_empty() && diff.is_whole() {
        "Only its encoding differs.\n"
    } else {
        &diff.text
    };
    Ok(Code::Stale.because(format!("{cause}\n{what}{advice}")))
}

fn note_seen(file: &Opened, source: &Source) {
    let encoding = source.sighting.as_ref().and_then(|seen| seen.encoding.as_deref());
    seen::note(&file.handle, &[], encoding);
}
