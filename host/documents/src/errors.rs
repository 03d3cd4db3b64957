//! A reader does not know its file's name, so these messages are written to follow one.

use std::fmt::Display;

use holdall_base::{Code, Error};

pub const MAX_UNPACKED_BYTES: u64 = 512 << 20;
/// How deep the elements of a document may nest.
pub(crate) const MAX_DEPTH: usize = 256;

pub fn damaged(cause: impl Display) -> Error {
    let cause = cause.to_string();
    let cause = holdall_text::lines::first_chars(cause.lines().next().unwrap_or_default(), 200);
    Code::Damaged
        .because(format!("is damaged ({}). Get another copy of it.", cause.trim_end_matches('.')))
}

pub fn too_large(limit: impl Display) -> Error {
    Code::TooLarge.because(format!("is past a limit: {limit}. Split it or shrink it first."))
}

pub(crate) fn too_deep() -> Error {
    too_large(format!("its parts may nest {MAX_DEPTH} deep"))
}

pub(crate) fn locked() -> Error {
    Code::Locked.because("needs a password. Ask the user for a copy without one.")
}

pub(crate) fn unknown() -> Error {
    Code::Unsupported
        .because("is not a kind of document that can be read. Convert it to PDF or docx first.")
}

/// For a library that tells of a password only in words.
pub(crate) fn locked_or_damaged(error: impl Display) -> Error {
    let words = error.to_string().to_lowercase();
    if words.contains("password") || words.contains("encrypted") {
        locked()
    } else {
        damaged(error)
    }
}

/// An edit that has no counterpart in the file. `reason` ends with the next step.
pub(crate) fn refused(reason: impl Display) -> Error {
    Code::Unsupported.because(format!("cannot be changed that way: {reason}"))
}
