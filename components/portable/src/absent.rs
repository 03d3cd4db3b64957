//! The imports that need the native host. Each says that it has nothing to offer.

use holdall_tree::Code;

use crate::Portable;
use crate::exports::holdall::host::syntax::{self, Fault, Feature, Language, Outline, Span};
use crate::exports::holdall::host::types::Failure;

impl syntax::Guest for Portable {
    fn size_limit() -> u32 {
        0
    }

    fn detect(_: String, _: String) -> Option<Language> {
        None
    }

    fn outline_of(_: String, _: String) -> Result<Outline, Failure> {
        absent("grammars")
    }

    fn faults(_: String, _: String) -> Result<Vec<Fault>, Failure> {
        absent("grammars")
    }

    fn features(_: String, _: String) -> Result<Vec<(Feature, Span)>, Failure> {
        absent("grammars")
    }
}

fn absent<T>(what: &str) -> Result<T, Failure> {
    Err(Code::Unsupported
        .because(format!("the bundle has no {what}. Use the `holdall` command."))
        .into())
}
