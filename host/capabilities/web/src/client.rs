//! The one way that an HTTP client is made.

use std::error::Error;

const MAX_REDIRECTS: usize = 5;

/// A client that trusts the platform's certificates, and follows no redirect by itself.
pub fn client() -> reqwest::Result<reqwest::Client> {
    builder().redirect(reqwest::redirect::Policy::none()).build()
}

/// As [`client`], but it follows the redirects that keep the method, while they stay in one origin. So headers go nowhere else.
pub fn client_within_one_origin() -> reqwest::Result<reqwest::Client> {
    let policy = reqwest::redirect::Policy::custom(|attempt| {
        let (status, earlier) = (attempt.status().as_u16(), attempt.previous());
        if earlier.len() > MAX_REDIRECTS {
            attempt.error("it redirects in a loop")
        } else if earlier.first().is_some_and(|it| it.origin() != attempt.url().origin()) {
            let cause = format!(
                "it redirects to another site, {}. If that is right, configure it as the `url`",
                attempt.url().origin().ascii_serialization()
            );
            attempt.error(cause)
        } else if matches!(status, 307 | 308) {
            attempt.follow()
        } else {
            let cause = format!(
                "it answers {status} for another path, {}. If that is right, put it in the `url`",
                attempt.url().path()
            );
            attempt.error(cause)
        }
    });
    builder().redirect(policy).build()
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
