//! The answers that list documents.

use holdall_sdk::host::call::progress;
use holdall_sdk::host::records::{self, Document, Reader};
use holdall_sdk::{Code, Opened, Result, find, show};

use crate::view::View;
use crate::wit::{self, Answer};
use crate::{file, fit, iso, renames};

/// `reads` on a folder.
pub(crate) fn read(reader: Reader, folder: Option<&Opened>) -> Result<Answer> {
    let mut documents = listed(reader, folder, true)?;
    documents.sort_by_key(|it| std::cmp::Reverse(it.read_at));
    let documents = documents.into_iter().map(|it| wit::Document {
        path: it.path,
        blocks: None,
        at: iso(it.read_at),
    });
    Ok(fit::documents(documents.collect(), None))
}

pub(crate) fn changes(reader: Reader, path: Option<&str>) -> Result<Answer> {
    let within = path.map(find).transpose()?.map(|it| it.opened);
    let (documents, mut changed) = (listed(reader, within.as_ref(), false)?, Vec::new());
    for (done, document) in (1..).zip(&documents) {
        let (blocks, at) = match document.marked.zip(document.modified_at) {
            Some(known) => known,
            None => match count(reader, &document.path) {
                Err(failure)
                    if matches!(failure.code, Code::Timeout | Code::Cancelled | Code::Busy) =>
                {
                    return Err(failure);
                }
                // It has gone meanwhile, or is no longer text.
                counted => (counted.unwrap_or(0), document.modified_at.unwrap_or(0)),
            },
        };
        changed.extend((blocks > 0).then(|| wit::Document {
            path: document.path.clone(),
            blocks: Some(blocks),
            at: iso(at),
        }));
        if done % 500 == 0 {
            progress(done, Some(documents.len() as u64), "Comparing");
        }
    }
    changed.sort_by(|a, b| b.at.cmp(&a.at));
    let summary: String =
        changed.iter().map(|it| format!("{} {:?} {}\n", it.path, it.blocks, it.at)).collect();
    Ok(fit::documents(changed, Some(crate::digest(summary.as_bytes()))))
}

/// Those that exist.
fn listed(reader: Reader, within: Option<&Opened>, all: bool) -> Result<Vec<Document>> {
    let mut documents = records::documents(reader, all)?;
    if renames::follow(reader, &documents)? {
        documents = records::documents(reader, all)?;
    }
    let is_within = |path: &str| match within.map(|it| &*it.path) {
        None => true,
        Some(".") => !path.starts_with('/') && !show::is_address(path),
        Some(top) => path
            .strip_prefix(top)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || top.ends_with('/')),
    };
    documents.retain(|it| it.modified_at.is_some() && is_within(&it.path));
    Ok(documents)
}

fn count(reader: Reader, path: &str) -> Result<u32> {
    let file = Opened::at(path)?;
    // Most files are as they were read, and need not be cut into blocks to tell.
    if let Some(stored) = records::open(reader, path)?.filter(|it| it.bytes.is_none()) {
        let bytes = file::bytes_of(&file)?;
        let name = file::name_of(&bytes);
        if !holdall_text::may_embed(&bytes)
            && stored.readings.iter().all(|it| it.version == name && it.replaced.is_none())
        {
            return records::save(reader, path, stored.revision, None, 0, &[]).map(|()| 0);
        }
    }
    Ok(View::of(reader, &file)?.marked())
}
