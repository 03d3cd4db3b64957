//! The entries of zip and tar files.

use std::io::{self, Read};

use holdall_base::Result;

use crate::errors::{MAX_UNPACKED_BYTES, damaged, locked_or_damaged, too_large};
use crate::markdown::table;
use crate::package::Package;

const MAX_MEMBER_BYTES: u64 = 256 << 20;

/// A file that a path leads to or through.
pub(crate) struct Member<'p> {
    pub(crate) bytes: Vec<u8>,
    /// The rest of the path, which leads on inside it.
    pub(crate) rest: &'p str,
}

/// What is left of a path after the entry with this name. None if the path does not lead there.
pub(crate) fn rest_of<'p>(path: &'p str, name: &str) -> Option<&'p str> {
    let rest = path.strip_prefix(name.trim_start_matches("./").trim_start_matches('/'))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

pub(crate) fn zip_member<'p>(
    package: &mut Package<'_>,
    path: &'p str,
) -> Result<Option<Member<'p>>> {
    let mut files = package.names.iter().enumerate().filter(|it| !it.1.ends_with('/'));
    let Some((index, rest)) =
        files.find_map(|(index, name)| Some((index, rest_of(path, &name.replace('\\', "/"))?)))
    else {
        return Ok(None);
    };
    let entry = package.archive.by_index(index).map_err(locked_or_damaged)?;
    Ok(Some(Member { bytes: unpack(entry.size(), entry)?, rest }))
}

pub(crate) fn tar_member<'p>(bytes: &[u8], path: &'p str) -> Result<Option<Member<'p>>> {
    let (mut archive, mut found) = (open_tar(bytes), None);
    // An entry that was added again replaces the one before it.
    for entry in archive.entries().map_err(damaged)?.map_while(|it| it.ok()) {
        if let Some(rest) = rest_of(path, &String::from_utf8_lossy(&entry.path_bytes()))
            && entry.header().entry_type().is_file()
        {
            found = Some(Member { bytes: unpack(entry.size(), entry)?, rest });
        }
    }
    Ok(found)
}

fn unpack(size: u64, entry: impl Read) -> Result<Vec<u8>> {
    if size > MAX_MEMBER_BYTES {
        return Err(too_large(format!("a file inside it may have {} MiB", MAX_MEMBER_BYTES >> 20)));
    }
    let mut bytes = Vec::new();
    match entry.take(size + 1).read_to_end(&mut bytes).map_err(damaged)? as u64 {
        read if read == size => Ok(bytes),
        _ => Err(damaged("a file inside it is not of the size that it states")),
    }
}

fn open_tar(bytes: &[u8]) -> tar::Archive<io::Take<Box<dyn Read + '_>>> {
    let is_packed = bytes.starts_with(b"\x1F\x8B");
    let source: Box<dyn Read> = if is_packed {
        Box::new(flate2::read::MultiGzDecoder::new(bytes))
    } else {
        Box::new(bytes)
    };
    tar::Archive::new(source.take(MAX_UNPACKED_BYTES))
}

pub(crate) fn list_zip(package: &mut Package<'_>) -> Result<String> {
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

pub(crate) fn list_tar(bytes: &[u8]) -> Result<String> {
    let (mut archive, mut rows, mut cause) = (open_tar(bytes), Vec::new(), None);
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
