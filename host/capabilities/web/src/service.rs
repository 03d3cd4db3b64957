//! The research service.

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use holdall_base::{Code, Error, Result};
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use url::Url;

const MAX_BODY_BYTES: usize = 16 << 20;

/// An agentic-web-research service.
#[derive(Clone)]
pub struct ResearchService(Arc<Inner>);

struct Inner {
    base: String,
    key: String,
    client: OnceLock<reqwest::Result<reqwest::Client>>,
}

/// A reply, with the key blanked wherever the service repeats it.
pub struct Response {
    service: ResearchService,
    inner: reqwest::Response,
    time_limit: Duration,
    unread: VecDeque<u8>,
    received: usize,
}

impl ResearchService {
    /// `base_url` is the service's address, with or without `/v1`.
    pub fn new(base_url: &str, key: &str) -> Result<Self> {
        let wrong = |message| Err(Code::InvalidArgument.because(message));
        let (url, key) = (Url::parse(base_url.trim()), key.trim());
        let Some(url) = url.ok().filter(|url| matches!(url.scheme(), "http" | "https")) else {
            return wrong("AWR_BASE_URL must be an address such as https://research.example.com.");
        };
        if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return wrong("AWR_API_KEY must be printable ASCII with no spaces.");
        }
        let base = url.as_str().trim_end_matches('/').trim_end_matches("/v1").into();
        Ok(Self(Arc::new(Inner { base, key: key.into(), client: OnceLock::new() })))
    }

    /// Posts JSON to `/v1/ROUTE`. The time limit covers reading the body too.
    pub async fn post(&self, route: &str, body: String, time_limit: Duration) -> Result<Response> {
        let Inner { base, key, client } = &*self.0;
        let client = client.get_or_init(crate::client::client).as_ref();
        let client = client.map_err(|error| failed(error, time_limit))?;
        let request =
            client.post(format!("{base}/v1/{route}")).bearer_auth(key).timeout(time_limit);
        let sent = request.header(CONTENT_TYPE, "application/json").body(body).send().await;
        let inner = sent.map_err(|error| failed(&error, time_limit))?;
        Ok(Response {
            service: self.clone(),
            inner,
            time_limit,
            unread: VecDeque::new(),
            received: 0,
        })
    }

    fn blanked(&self, bytes: &[u8]) -> String {
        String::from_utf8_lossy(bytes).replace(&self.0.key, "[key]")
    }
}

impl Response {
    pub fn status(&self) -> u16 {
        self.inner.status().as_u16()
    }

    pub fn retry_after(&self) -> Option<String> {
        Some(self.service.blanked(self.inner.headers().get(RETRY_AFTER)?.as_bytes()))
    }

    /// The next line of the body, without its ending.
    pub async fn next_line(&mut self) -> Result<Option<String>> {
        let mut line = Vec::new();
        loop {
            // Reading from memory cannot fail.
            let _ = std::io::BufRead::read_until(&mut self.unread, b'\n', &mut line);
            if line.ends_with(b"\n") || !self.receive().await? {
                let text = line.strip_suffix(b"\n").unwrap_or(&line);
                let text = text.strip_suffix(b"\r").unwrap_or(text);
                return Ok((!line.is_empty()).then(|| self.service.blanked(text)));
            }
        }
    }

    /// False at the end of the body.
    async fn receive(&mut self) -> Result<bool> {
        let chunk = self.inner.chunk().await.map_err(|error| failed(&error, self.time_limit))?;
        let Some(chunk) = chunk else { return Ok(false) };
        self.received += chunk.len();
        if self.received > MAX_BODY_BYTES {
            let limit = MAX_BODY_BYTES >> 20;
            return Err(
                Code::TooLarge.because(format!("the service sent over {limit} MiB. Ask for less."))
            );
        }
        self.unread.extend(&*chunk);
        Ok(true)
    }
}

fn failed(error: &reqwest::Error, time_limit: Duration) -> Error {
    if error.is_timeout() {
        return Code::Timeout.because(format!(
            "the research service took more than {time_limit:?}. Try again, or ask for less."
        ));
    }
    Code::Io.because(format!(
        "the connection to the research service failed: {}. Try again, or ask the user to check AWR_BASE_URL.",
        crate::client::cause(error)
    ))
}

impl fmt::Debug for ResearchService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResearchService").finish_non_exhaustive()
    }
}
