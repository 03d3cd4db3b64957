//! Paths that lead into an archive or a message, such as `a.zip/notes.txt`.

use holdall_base::{Code, Result};
use holdall_system::FileExt;
use holdall_text::signature::Kind;

use crate::grants::Grants;
use crate::handle::FileHandle;

/// Each way to split a path into a file and a path within it, the longest file's name first.
pub fn holders_of(path: &str) -> impl Iterator<Item = (&str, &str)> {
    path.rmatch_indices('/').map(|(end, _)| (&path[..end], &path[end + 1..]))
}

impl Grants {
    /// Whether the file at `inner` within `holder` may be read. None unless `holder` can hold files.
    pub fn check_member(&self, holder: &FileHandle, inner: &str) -> Option<Result<()>> {
        let (name, mut head) = (self.shown(holder.path()), [0; 2048]);
        let length = holder.file().read_at(&mut head, 0).ok()?;
        let kind = Kind::of(&name, &head[..length])?;
        if inner.is_empty() || !matches!(kind, Kind::Zip | Kind::Tar | Kind::Mail | Kind::Compound)
        {
            return None;
        }
        // A rule that hides a name hides it here too.
        let whole = holder.path().join(inner);
        let mut within = whole.ancestors().take_while(|it| *it != holder.path());
        Some(match within.any(|it| self.denies(it, it != whole)) {
            true => Err(Code::Denied.because(format!(
                "{name}/{inner} is hidden by a deny rule. Ask the user if you need it."
            ))),
            false => Ok(()),
        })
    }
}
