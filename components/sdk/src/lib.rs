//! What a Holdall component needs to talk to its host.
//!
//! Components build for `wasm32-unknown-unknown`, where `std::fs` fails and a panic's text is lost.
//! This crate fills the gap, and holds the habits that all tools share:
//!
//! - [`host`] is the raw imports. A component imports only those that it calls.
//! - [`Opened`] is a file or folder, and [`find`] opens one by a name that may be slightly off.
//! - [`Call`] writes the call that continues a cut result, and [`Page`] fills a result with what fits.
//! - [`tool`] wraps the body of each exported function.

mod call;
mod find;
mod fs;
mod page;
pub mod show;

pub use call::Call;
pub use find::{Found, find};
pub use fs::{Entry, Kind, Opened, is_link};
pub use host::types::{Code, Failure};
pub use page::Page;
pub use wasip2 as wasi;

/// The interfaces of `holdall:host`.
pub mod host {
    pub use crate::bindings::holdall::host::*;
}

mod bindings {
    wit_bindgen::generate!({
        path: "wit",
        world: "holdall:host/imports",
        with: { "wasi:filesystem/types@0.2.12": wasip2::filesystem::types },
    });
}

/// Declares the type that implements a world, and exports it. A native build, which is for tests,
/// exports nothing. It follows `wit_bindgen::generate!`.
#[macro_export]
macro_rules! guest {
    ($name:ident) => {
        pub struct $name;

        #[cfg(target_family = "wasm")]
        #[allow(unsafe_code, reason = "generated glue")]
        const _: () = {
            export!($name);
        };
    };
}

pub type Result<T> = std::result::Result<T, Failure>;

impl Code {
    /// `message` gives the cause, then the next step.
    pub fn because(self, message: impl Into<String>) -> Failure {
        Failure { code: self, message: message.into() }
    }
}

impl Failure {
    /// As `code: message`, for a tool whose errors are strings.
    pub fn text(&self) -> String {
        let variant = format!("{:?}", self.code);
        let mut code = String::new();
        for letter in variant.trim_start_matches("Code::").chars() {
            code.extend((letter.is_ascii_uppercase() && !code.is_empty()).then_some('-'));
            code.push(letter.to_ascii_lowercase());
        }
        format!("{code}: {}", self.message)
    }
}

/// Runs a tool's body so that a panic's text reaches the host.
pub fn tool<T>(body: impl FnOnce() -> T) -> T {
    std::panic::set_hook(Box::new(|panic| host::call::log(&panic.to_string())));
    body()
}

/// How many bytes the result may hold.
pub fn budget() -> usize {
    host::call::result_budget() as usize
}
