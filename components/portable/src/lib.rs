//! The host's imports, from WASI alone, so that the same families run under any WASI runtime.
//!
//! There is no store here. So nothing is remembered between runs, and nothing can be undone.
#![cfg(target_family = "wasm")]

mod absent;
mod changes;
mod search;

use std::io::Write;
use std::sync::LazyLock;

use holdall_base::{Code, Error};
use holdall_wasi_tree::Grants;
use wasip2::filesystem::types::Descriptor;

use self::exports::holdall::host::types::{self, Failure};
use self::exports::holdall::host::{call, history, seen};

wit_bindgen::generate!({
    path: "../../wit",
    world: "portable",
    with: { "wasi:filesystem/types@0.2.12": wasip2::filesystem::types },
});

/// The host's default.
const RESULT_BYTES: u32 = 45_000;

static GRANTS: LazyLock<Grants> = LazyLock::new(Grants::preopened);

pub struct Portable;

#[allow(unsafe_code, reason = "generated glue")]
const _: () = {
    export!(Portable);
};

impl From<Error> for Failure {
    fn from(Error { code, message, .. }: Error) -> Self {
        let code = match code {
            Code::InvalidArgument => types::Code::InvalidArgument,
            Code::NotFound => types::Code::NotFound,
            Code::OutsideGrant => types::Code::OutsideGrant,
            Code::Denied => types::Code::Denied,
            Code::Exists => types::Code::Exists,
            Code::Stale => types::Code::Stale,
            Code::Unsupported => types::Code::Unsupported,
            Code::TooLarge => types::Code::TooLarge,
            Code::ReadOnly => types::Code::ReadOnly,
            _ => types::Code::Io,
        };
        Self { code, message }
    }
}

impl call::Guest for Portable {
    fn result_budget() -> u32 {
        RESULT_BYTES
    }

    fn progress(_: u64, _: Option<u64>, _: String) {}

    fn log(message: String) {
        let _ = writeln!(wasip2::cli::stderr::get_stderr(), "{message}");
    }
}

impl seen::Guest for Portable {
    fn note(_: &Descriptor, _: Vec<(u64, u64)>, _: Option<String>) {}

    fn note_converted(_: &Descriptor, _: u32, _: Vec<(u64, u64)>) {}

    fn last(_: &Descriptor) -> Result<Option<seen::Sighting>, Failure> {
        Ok(None)
    }

    fn is_repeat(_: String, _: String) -> bool {
        false
    }

    fn lines(_: &Descriptor, _: String) -> Result<Vec<(u64, u64)>, Failure> {
        Ok(Vec::new())
    }
}

impl history::Guest for Portable {
    fn latest(_: Option<String>, _: Option<u64>) -> Result<Option<history::Entry>, Failure> {
        no_history()
    }

    fn get(_: u64) -> Result<Option<history::Entry>, Failure> {
        no_history()
    }

    fn content(_: String) -> Result<Option<Vec<u8>>, Failure> {
        no_history()
    }

    fn revert(_: u64) -> Result<history::Receipt, Failure> {
        no_history()
    }

    fn rewind(_: String) -> Result<Option<history::Receipt>, Failure> {
        no_history()
    }

    fn differences(_: String, _: Option<String>) -> Result<Vec<history::Difference>, Failure> {
        no_history()
    }

    fn content_at(_: String, _: String) -> Result<Option<Vec<u8>>, Failure> {
        no_history()
    }
}

fn no_history<T>() -> Result<T, Failure> {
    Err(Code::Unsupported
        .because("the bundle keeps no history. For undo, use the `holdall` command.")
        .into())
}
