//! The clipboard: the read buffer, or any file that is named.

use holdall_sdk::{Code, Opened, Result, find};

use crate::draft::Draft;
use crate::file::{File, Saved};
use crate::kept;

/// Whole lines, without the blank ones around them.
pub(super) fn source(draft: &Draft, address: Option<&str>) -> Result<String> {
    let (opened, address, is_named) = match address.and_then(in_named_file) {
        Some((opened, address)) => (opened, Some(address).filter(|it| !it.is_empty()), true),
        None => (read_buffer()?, address, false),
    };
    let text: String = match is_named && opened.path == draft.path {
        true => draft.document()?.text().into(),
        false => Saved::load(&opened)?.text().into(),
    };
    let file = File::new(&opened.path, &text)?;
    let selected = address.map(|address| {
        file.select(address, false).map_err(|failure| {
            // `FILE#ADDRESS` was meant, and the file is what is wrong.
            let named =
                address.split_once('#').filter(|(path, _)| !is_named && path.contains(['.', '/']));
            named.and_then(|(path, _)| find(path).err()).unwrap_or(failure)
        })
    });
    let lines =
        file.lines.core(selected.transpose()?.map_or(0..file.lines.count(), |it| it.lines()));
    if lines.is_empty() {
        return Err(
            Code::InvalidArgument.because(format!("{} has nothing there to paste.", opened.path))
        );
    }
    Ok(file.lines.slice(lines).into())
}

/// Either part may have a `#` of its own.
fn in_named_file(address: &str) -> Option<(Opened, &str)> {
    address.match_indices('#').find_map(|(at, _)| {
        let opened = find(&address[..at]).ok()?.opened;
        opened.size.is_some().then(|| (opened, &address[at + 1..]))
    })
}

fn read_buffer() -> Result<Opened> {
    let path: String = kept::load(kept::OPENED)?.ok_or_else(|| {
        Code::InvalidArgument.because("the read buffer is empty. Open the source with read_segments, or give `source_address` as FILE#ADDRESS of a file that exists.")
    })?;
    Opened::at(&path)
}
