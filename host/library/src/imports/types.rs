//! `holdall:host/types`.

use super::wit::types::{self, Failure};
use crate::{Code, Error};

impl From<Error> for Failure {
    fn from(Error { code, message, .. }: Error) -> Self {
        macro_rules! same_name {
            ($($name:ident)*) => {
                match code {
                    $(Code::$name => types::Code::$name,)*
                    _ => types::Code::Internal,
                }
            };
        }
        let code = same_name!(
            InvalidArgument NotFound OutsideGrant Denied ReadOnly Exists Stale Unread NoMatch
            Ambiguous Unverified Busy Unsupported Damaged Locked TooLarge Timeout Cancelled Io
        );
        Self { code, message }
    }
}
