//! What the host has to tell a caller, whatever the tool's own result says.

use std::sync::{Arc, Mutex};

use holdall_base::locked;

/// A clone belongs to the same call.
#[derive(Clone, Default)]
pub struct Remarks(Arc<Mutex<Pending>>);

#[derive(Default)]
struct Pending {
    lines: Vec<String>,
    if_shown: Option<(String, Box<dyn FnOnce() + Send>)>,
}

impl Remarks {
    /// Adds a line to the end of the result.
    pub fn add(&self, line: String) {
        locked(&self.0).lines.push(line);
    }

    /// Runs `then` if the result that the caller gets has all of `text` in it. A guest may drop what
    /// it was told, and the budget may cut it. This takes the place of any earlier request.
    pub fn if_shown(&self, text: String, then: impl FnOnce() + Send + 'static) {
        locked(&self.0).if_shown = Some((text, Box::new(then)));
    }

    /// Ends the call, whose result has the text that `result` gives. Returns the lines to add.
    pub fn finish(&self, result: impl FnOnce() -> String) -> Vec<String> {
        let Pending { lines, if_shown } = std::mem::take(&mut *locked(&self.0));
        if let Some((_, then)) = if_shown.filter(|(text, _)| result().contains(text)) {
            then();
        }
        lines
    }
}
