//! The entries of zip and tar files.

use std::io::Read;

use holdall_base::Result;

use super::markdown::table;
use super::package::Package;
use crate::{MAX_UNPACKED_BYTES, damaged};

pub(super) fn zip(package: &mut Package<'_>) -> Result<String> {
    let mut rows = Vec::new();
    for (index, name) in package.names.iter().enumerate() {
        let entry = package.archive.by_index_raw(index).map_err(damaged)?;
        rows.push(vec![
            format!("{name}{}", if entry.encrypted() { " (encrypted)" } else { "" }),
            entry.size().to_string(),
        ]);
    }
    Ok(listing("Zip", rows))
}

pub(super) fn tar(bytes: &[u8]) -> Result<String> {
    let source: Box<dyn Read> = if bytes.starts_with(b"\x1F\x8B") {
        Box::new(flate2::read::MultiGzDecoder::new(bytes))
    } else {
        Box::new(bytes)
    };
    let (mut archive, mut rows, mut cause) =
        (tar::Archive::new(source.take(MAX_UNPACKED_BYTES)), Vec::new(), None);
    for entry in archive.entries().map_err(damaged)? {
        let Ok(entry) = entry.map_err(|error| cause = Some(error)) else { break };
        let target =
            entry.link_name_bytes().map(|it| format!(" -> {}", String::from_utf8_lossy(&it)));
        rows.push(vec![
            format!(
                "{}{}",
                String::from_utf8_lossy(&entry.path_bytes()),
                target.unwrap_or_default()
            ),
            entry.size().to_string(),
        ]);
    }
    let note = match cause {
        _ if archive.into_inner().limit() == 0 => {
            format!("[Entries past the first {} MiB are left out.]", MAX_UNPACKED_BYTES >> 20)
        }
        Some(cause) if rows.is_empty() => return Err(damaged(cause)),
        Some(_) => "[The archive is damaged or cut short after these.]".into(),
        None => String::new(),
    };
    Ok(listing("Tar", rows) + "\n" + &note)
}

fn listing(kind: &str, mut rows: Vec<Vec<String>>) -> String {
    let heading = format!("<!-- {kind} archive. Entries: {} -->", rows.len());
    rows.insert(0, vec!["Name".into(), "Bytes".into()]);
    format!("{heading}\n\n{}", table(&rows))
}
