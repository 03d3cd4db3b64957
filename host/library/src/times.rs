//! Times in JSON.

use std::time::SystemTime;

use serde::Serializer;

/// As RFC 3339 has it, to the second.
pub(crate) fn as_text<S: Serializer>(time: &SystemTime, serializer: S) -> Result<S::Ok, S::Error> {
    serializer
        .collect_str(&format_args!("{:.0}", jiff::Timestamp::try_from(*time).unwrap_or_default()))
}
