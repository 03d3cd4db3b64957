//! Telling a session what others have changed, whichever tool ran into that.

use holdall_base::{Code, Error};
use holdall_text::signature::is_named_like_a_document;
use holdall_text::{Diff, DiffLimits};
use holdall_tree::Grants;
use serde_json::json;

use crate::commit::{News, Unseen};
use crate::session::Session;

const LINE_CHARS: usize = 2000;
/// Kept free for the words around a diff, besides twice its file's name.
const FRAME_BYTES: usize = 400;

/// The text of a `stale` refusal. A change counts as seen only once the caller has been given this.
pub struct StaleNotice {
    pub message: String,
    /// The files of which it tells all.
    shown: Vec<Unseen>,
}

impl StaleNotice {
    /// It stays within `budget` bytes.
    pub fn of(grants: &Grants, files: Vec<Unseen>, budget: usize) -> Self {
        let (mut message, mut shown, mut left_out) = (String::new(), Vec::new(), 0);
        for file in files {
            let name = grants.shown(&file.path);
            let Some(room) = budget.checked_sub(message.len() + FRAME_BYTES + 2 * name.len())
            else {
                left_out += 1;
                continue;
            };
            let (text, is_all) = describe(&name, &file.news, room);
            message += &format!(
                "{name} has changed since it was last read or written, so nothing was changed.{text}\n"
            );
            shown.extend(is_all.then_some(file));
        }
        if left_out > 0 {
            message += &format!("… So have {left_out} more files. Try again to see those.\n");
        }
        message.pop();
        Self { message, shown }
    }

    pub fn error(&self) -> Error {
        Code::Stale.because(&self.message)
    }

    /// If this fails, the next attempt is refused again.
    pub fn mark_as_seen(&self, session: &Session) {
        let _ = self.shown.iter().try_for_each(|file| session.catch_up(file));
    }
}

/// What follows the first sentence about a file, and whether that tells all.
fn describe(name: &str, news: &News, room: usize) -> (String, bool) {
    let (line, texts) = match news {
        News::Opaque => {
            return (
                " It is now a link or a binary file. To go on all the same, try again.".into(),
                true,
            );
        }
        News::Media => {
            return (
                format!(" See it as it is now with read {}", json!({"file_path": name})),
                false,
            );
        }
        News::Text { line, texts } => (line, texts),
    };
    let mut arguments = json!({"file_path": name, "offset": line});
    if is_named_like_a_document(name) {
        // A notebook or RTF is compared by its source.
        arguments["view"] = "raw".into();
    }
    let read = format!("read {arguments}");
    let Some((old, new)) = texts else {
        return (format!(" Read all that you have not seen of it, starting with {read}"), false);
    };
    let diff = Diff::between(old, new, DiffLimits { bytes: room, line_chars: LINE_CHARS });
    if !diff.is_whole() {
        return (
            format!(
                "\n{}… Not all of the change is shown. Read the changed lines, starting with {read}",
                diff.text
            ),
            false,
        );
    }
    let what = if diff.text.is_empty() { "Only its encoding differs.\n" } else { &diff.text };
    (
        format!(
            "\n{what}That is all that changed, so this counts as a read. Take it into account and try again."
        ),
        true,
    )
}
