//! Which attributes a file gets when a change to it is undone.

use holdall_store::{Attributes, FileState};

/// `wanted` is the file before the change, `left` as the change left it, and `present` as it is now.
///
/// If the change left the mode alone, a later chmod is not ours to undo, and the file keeps what it has now.
pub(super) fn keep_later_attributes(wanted: &mut FileState, left: &FileState, present: &FileState) {
    if wanted.mode() != left.mode() {
        return;
    }
    let before = std::mem::replace(&mut wanted.attributes, present.attributes.clone());
    if let (Some(kept), Some(before), Some(left)) =
        (&mut wanted.attributes, before, &left.attributes)
    {
        give_back_what_was_dropped(kept, before, left);
    }
}

/// A command such as `sed -i` puts a new file in the old one's place, without all that the old one had.
fn give_back_what_was_dropped(kept: &mut Attributes, before: Attributes, left: &Attributes) {
    if (kept.user, kept.group) == (left.user, left.group) {
        (kept.user, kept.group) = (before.user, before.group);
    }
    for (name, value) in before.extended {
        if !left.extended.iter().chain(&kept.extended).any(|it| it.0 == name) {
            kept.extended.push((name, value));
        }
    }
}
