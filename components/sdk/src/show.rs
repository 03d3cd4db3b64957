//! How paths, sizes and counts appear in results.

use std::borrow::Cow;

/// A path on one line. [`crate::find`] takes it back.
pub fn path(path: &str) -> Cow<'_, str> {
    if !path.contains(char::is_control) {
        return path.into();
    }
    let escape = |character: char| match character.is_control() {
        true => character.escape_default().to_string(),
        false => character.to_string(),
    };
    path.chars().map(escape).collect()
}

/// A path that is relative to `folder`, made as usable as `folder` is.
pub fn join(folder: &str, relative: &str) -> String {
    match (folder, relative) {
        (_, "") => folder.into(),
        (".", _) => relative.into(),
        _ if is_address(relative) => relative.into(),
        _ if is_address(folder) => {
            let slash = if folder.ends_with('/') { "" } else { "/" };
            format!("{folder}{slash}{}", relative.replace('%', "%25").replace('#', "%23"))
        }
        _ => format!("{}/{relative}", folder.trim_end_matches('/')),
    }
}

/// Whether a path that the host has accepted is an address.
pub fn is_address(path: &str) -> bool {
    path.split_once("://").is_some_and(|(scheme, _)| !scheme.contains('/'))
}

pub fn size(bytes: u64) -> String {
    let Some(power @ 1..) = bytes.checked_ilog(1024) else {
        return format!("{bytes} B");
    };
    let unit = ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power as usize - 1];
    let tenths = (u128::from(bytes) * 10).div_ceil(1 << (10 * power));
    format!("{}.{} {unit}", tenths / 10, tenths % 10)
}

/// A number with its noun, which must take a plain `s` in the plural.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_size_over_a_limit_never_looks_equal_to_it() {
        let sizes = [0, 1023, 1024, 512 * 1024 + 1, 3 << 30].map(super::size);
        assert_eq!(sizes, ["0 B", "1023 B", "1.0 KiB", "512.1 KiB", "3.0 GiB"]);
    }
}
