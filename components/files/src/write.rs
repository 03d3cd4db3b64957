//! The `write` tool.

use holdall_outline::check_still_opens;
use holdall_sdk::host::changes::Basis;
use holdall_sdk::host::seen;
use holdall_sdk::{Code, Opened, Result};
use holdall_text::Rewritten;

use crate::WriteRequest;
use holdall_changing::{Content, Source, check_size, encode};
use holdall_changing::{Plan, carry_out, set_content};
use holdall_changing::{Report, Side};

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
            check_still_opens(name, None, content.as_bytes())?;
            let mut report = Report::new(None);
            report.file(name, None, Side::Absent, Side::Text(content));
            Ok(Plan {
                changes: vec![(
                    set_content(name, None, Some(content.clone().into())),
                    Basis::Replacement,
                )],
                report,
            })
        }
        Err(failure) => Err(failure),
    })
}

fn overwrite(file: &Opened, name: &str, content: &str) -> Result<Plan> {
    let source = Source::load(file, name)?;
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
        // Whoever can write all of it out knows what it holds.
        seen::note(&file.handle, &[(1, u64::MAX)], source.asked_encoding.as_deref());
        return Ok(Plan { changes: Vec::new(), report });
    }
    check_still_opens(&file.path, Some(source.content.bytes()), &new.bytes)?;
    report.file(&file.path, None, source.content.text().into(), Side::Text(&new.text));
    let change = set_content(name, Some(source.version), Some(new.bytes));
    Ok(Plan { changes: vec![(change, Basis::Replacement)], report })
}
