//! The `apply_patch` tool.
//!
//! Either dialect is parsed into sections ([`syntax`]), one per file. Their hunks are given places
//! ([`place`]) and applied ([`splice`]) in an [`overlay`] of the files, which becomes one commit.

mod indent;
mod likeness;
mod overlay;
mod place;
mod splice;
mod syntax;

use holdall_sdk::Result;

use self::overlay::Overlay;
use crate::ApplyPatchRequest;
use holdall_changing::carry_out;

pub(crate) fn apply_patch(request: &ApplyPatchRequest) -> Result<String> {
    let sections = syntax::parse(&request.patch)?;
    carry_out(|| {
        let mut overlay = Overlay::default();
        sections.iter().try_for_each(|section| overlay.apply(section))?;
        overlay.into_plan(request.dry_run)
    })
}
