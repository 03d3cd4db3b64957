//! What lasts between calls. Each value is a format number, and then postcard.

use holdall_sdk::host::state;
use holdall_sdk::{Code, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

const FORMAT: u8 = 1;

/// The edit buffer.
pub(crate) const DRAFT: &str = "draft";
/// The path of the read buffer.
pub(crate) const OPENED: &str = "opened";

pub(crate) fn load<T: DeserializeOwned>(key: &str) -> Result<Option<T>> {
    let decode = |bytes: Vec<u8>| {
        let body = bytes.strip_prefix(&[FORMAT]);
        body.and_then(|body| postcard::from_bytes(body).ok()).ok_or_else(|| {
            Code::Unsupported.because("this session's buffers were stored by a later release. Upgrade Holdall, or use another session.")
        })
    };
    state::get(key)?.map(decode).transpose()
}

pub(crate) fn save<T: Serialize + ?Sized>(key: &str, value: &T) -> Result<()> {
    let bytes = postcard::to_extend(value, vec![FORMAT]);
    state::put(key, Some(&bytes.map_err(|error| Code::Internal.because(error.to_string()))?))
}

pub(crate) fn remove(key: &str) -> Result<()> {
    state::put(key, None)
}
