//! How a file ends. The text reader finds its index only from the usual last lines, and mail
//! gateways and archives pad them or add to them.

use memchr::memmem;

const POINTER: &[u8] = b"startxref";
const END: &[u8] = b"%%EOF";
const MAX_USUAL_BYTES: usize = 30;

pub(super) fn is_cut_short(bytes: &[u8]) -> bool {
    let end = memmem::rfind(bytes, END).or_else(|| memmem::rfind(bytes, POINTER));
    end.map(|end| &bytes[end..]).is_none_or(|rest| {
        memmem::find(rest, b"endobj").is_some() && memmem::find(rest, POINTER).is_none()
    })
}

/// A copy with the usual last lines. None if it has them already, or has no pointer to its index.
pub(super) fn mended(bytes: &[u8]) -> Option<Vec<u8>> {
    let (body, last_lines) = bytes.split_at(memmem::rfind(bytes, POINTER)?);
    if last_lines.len() <= MAX_USUAL_BYTES && last_lines.trim_ascii_end().ends_with(END) {
        return None;
    }
    let rest = last_lines[POINTER.len()..].trim_ascii_start();
    let offset = rest.split(|byte| !byte.is_ascii_digit()).next().filter(|it| !it.is_empty())?;
    Some([body, POINTER, b"\n", offset, b"\n", END, b"\n"].concat())
}
