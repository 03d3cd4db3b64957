//! Comparing file names as the most lenient disks do.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// One spelling for names that a file system may take for the same: it may ignore case, and the
/// Unicode form. Then `.ENV` opens `.env`.
pub fn folded(name: &str) -> Cow<'_, str> {
    if !name.is_ascii() {
        name.nfd().flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfc().collect()
    } else if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
        name.to_ascii_lowercase().into()
    } else {
        name.into()
    }
}
