//! How a store fails, and what a caller is told of that.

use holdall_base::Code;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("its format is version {found}, and this release reads up to {known}")]
    TooNew { found: u32, known: u32 },
    #[error("it is damaged ({0})")]
    Damaged(String),
    #[error("another process is holding it")]
    Busy,
    #[error("the {0} is unavailable ({1})")]
    Unavailable(&'static str, String),
    #[error("{0}")]
    Misconfigured(String),
    #[error("{0}")]
    Io(String),
}

impl From<Error> for holdall_base::Error {
    fn from(error: Error) -> Self {
        use Error::*;
        let (code, advice) = match error {
            TooNew { .. } => (Code::Unsupported, "Upgrade Holdall, or use another --state-dir."),
            Damaged(_) => {
                (Code::Damaged, "Move aside the `state` folder that `holdall status` shows.")
            }
            Busy => (Code::Busy, "Try again."),
            // The cause may name a user, a host or a schema, which is no tenant's business.
            Unavailable(server, _) => {
                tracing::warn!("{error}. If that lasts, check [storage] in the configuration.");
                return Code::Io.because(format!("the {server} is unavailable. Try again in a moment. Holdall's log has the cause."));
            }
            Misconfigured(_) => {
                (Code::InvalidArgument, "Correct `[storage]` in the configuration.")
            }
            Io(_) => (Code::Io, "Check that the state folder is writable and has space."),
        };
        code.because(format!("cannot use the store: {error}. {advice}"))
    }
}
