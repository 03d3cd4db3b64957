//! `holdall:host/types`.

use holdall_base::{Code, Error};

use crate::wit::types::{self, Failure};

impl From<Error> for Failure {
    fn from(Error { code, message, .. }: Error) -> Self {
        // The released enum cannot grow, so this code travels in the message.
        if code == Code::Conflict {
            return Self {
                code: types::Code::Stale,
                message: format!("{}: {message}", code.name()),
            };
        }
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
