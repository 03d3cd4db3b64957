//! Fetching one large file that the user has asked for.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use holdall_base::{Code, Error, Result};

use crate::client::{builder, cause};

const SILENCE: Duration = Duration::from_secs(120);

/// Follows redirects. `progress` is told the bytes so far, and their total if that is known. It
/// starts a Tokio runtime of its own.
pub fn download(
    url: &str,
    to: &Path,
    max_bytes: u64,
    progress: impl Fn(u64, Option<u64>),
) -> Result<()> {
    let unreachable = |error: reqwest::Error| {
        Code::Io.because(format!(
            "cannot fetch {url}: {}. Check the network, and try again.",
            cause(&error)
        ))
    };
    let unwritable = |error| Error::io(to.display(), &error);
    let fetch = async {
        let client = builder()
            .connect_timeout(SILENCE)
            .read_timeout(SILENCE)
            .build()
            .map_err(unreachable)?;
        let mut response = client.get(url).send().await.map_err(unreachable)?;
        if !response.status().is_success() {
            let code = if response.status().is_client_error() { Code::NotFound } else { Code::Io };
            return Err(
                code.because(format!("{url} answers {}. Check the name.", response.status()))
            );
        }
        let (mut file, total, mut done) =
            (File::create(to).map_err(unwritable)?, response.content_length(), 0);
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            done += chunk.len() as u64;
            if total.unwrap_or(done) > max_bytes {
                return Err(Code::TooLarge.because(format!(
                    "{url} is over {} MiB. Choose a smaller one.",
                    max_bytes >> 20
                )));
            }
            file.write_all(&chunk).map_err(unwritable)?;
            progress(done, total);
        }
        file.sync_all().map_err(unwritable)
    };
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(unwritable)?
        .block_on(fetch)
}
