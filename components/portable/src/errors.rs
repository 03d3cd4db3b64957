//! Holdall's errors, as each interface has them.

use holdall_base::{Code, Error};

use crate::holdall::tools::errors;
use crate::host::types::{self, Failure};

pub(crate) type Answer<T> = Result<T, Failure>;

holdall_base::convert_failure_type!(types);

impl From<Error> for errors::Error {
    fn from(error: Error) -> Self {
        Self { code: error.code.name().into(), message: error.message }
    }
}

/// `what` is something that only the `holdall` command has.
pub(crate) fn absent<T>(what: &str) -> Answer<T> {
    Err(Code::Unsupported
        .because(format!("the bundle has no {what}. Use the `holdall` command."))
        .into())
}
