//! The one way that an HTTP client is made.

use std::error::Error;

/// A client that trusts the platform's certificates, and follows no redirect by itself.
pub fn client() -> reqwest::Result<reqwest::Client> {
    builder().redirect(reqwest::redirect::Policy::none()).build()
}

pub(crate) fn builder() -> reqwest::ClientBuilder {
    use_ring();
    reqwest::Client::builder().user_agent(concat!("holdall/", env!("CARGO_PKG_VERSION")))
}

/// Gives rustls its cryptography, unless the embedding program has chosen its own.
#[expect(deprecated, reason = "the alternative, AWS-LC, is a much larger C build for every user")]
pub fn use_ring() {
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// The innermost cause, which is the one that says what went wrong.
pub fn cause(error: &(dyn Error + 'static)) -> String {
    let innermost = std::iter::successors(Some(error), |&it| it.source()).last();
    innermost.unwrap_or(error).to_string()
}
