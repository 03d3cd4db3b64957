//! The name under which an entry is stored.
//!
//! The usual disks of macOS and Windows open `README.md` as `readme.md` too, and those of macOS take both Unicode
//! forms of `é`. History and the record of reads go by path, so each file must have only one.

use std::ffi::OsString;
use std::sync::atomic::{AtomicU64, Ordering};

use unicode_normalization::UnicodeNormalization;

use crate::directory::Directory;
use crate::rules::folded;
use crate::stat::Stat;

/// The device that was last seen to tell capitals from small letters. It saves a look-up for each name.
static CASE_SENSITIVE_DEVICE: AtomicU64 = AtomicU64::new(u64::MAX);

/// For an entry that `dir` has just `found` under this name.
pub(crate) fn stored_name(dir: &dyn Directory, name: OsString, found: &Stat) -> OsString {
    let (Some(text), device) = (name.to_str(), found.stamp.identity.0) else { return name };
    if !found.is_on_disk()
        || text.is_ascii() && CASE_SENSITIVE_DEVICE.load(Ordering::Relaxed) == device
    {
        return name;
    }
    let mut others =
        vec![text.to_lowercase(), text.to_uppercase(), text.nfc().collect(), text.nfd().collect()];
    others.retain(|it| it != text);
    if !others.iter().any(|it| dir.stat(it.as_ref()).is_ok()) {
        if text.is_ascii() && !others.is_empty() {
            CASE_SENSITIVE_DEVICE.store(device, Ordering::Relaxed);
        }
        return name;
    }
    let (wanted, stored) = (folded(text), dir.list().into_iter().flatten().map(|it| it.name));
    let mut alike: Vec<_> = stored.filter(|it| folded(&it.to_string_lossy()) == wanted).collect();
    if alike.contains(&name) { name } else { alike.pop().unwrap_or(name) }
}
