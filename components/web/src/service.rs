//! Requests, and what their failures mean.

use holdall_sdk::host::research::{self, Response, Route};
use holdall_sdk::{Code, Failure, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::text::Text;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Refusal {
    error: Text,
    upstream_status: Option<u16>,
}

/// Posts a request, and gives the response if it is a success.
pub(crate) fn post(route: Route, body: &Value) -> Result<Response> {
    let seconds = if route == Route::Research { 180 } else { 75 };
    let response = research::post(route, &body.to_string(), seconds * 1000)?;
    match response.status() {
        200 => Ok(response),
        status => Err(refused(status, &response)),
    }
}

pub(crate) fn json<T: DeserializeOwned>(response: &Response) -> Result<T> {
    let lines = std::iter::from_fn(|| response.next_line().transpose());
    serde_json::from_str(&lines.collect::<Result<Vec<_>>>()?.join("\n")).map_err(unexpected)
}

pub(crate) fn unexpected(error: serde_json::Error) -> Failure {
    Code::Io.because(format!(
        "the reply is not the research service's (line {}, column {}). Ask the user to check AWR_BASE_URL.",
        error.line(),
        error.column()
    ))
}

/// A query, if the service would take it. It counts as JavaScript does.
pub(crate) fn query(given: &str, max_length: usize) -> Result<&str> {
    match given.trim().encode_utf16().count() {
        0 => Err(Code::InvalidArgument.because("`query` is empty. Say what to look for.")),
        length if length > max_length => Err(Code::InvalidArgument
            .because(format!("`query` has {length} characters. Shorten it to {max_length}."))),
        _ => Ok(given.trim()),
    }
}

fn refused(status: u16, response: &Response) -> Failure {
    let Refusal { error, upstream_status } = json(response).unwrap_or_default();
    let said = if error.is_empty() { String::new() } else { format!(" ({})", error.line(300)) };
    match status {
        400 => Code::InvalidArgument
            .because(format!("the service refused the request{said}. Change it and try again.")),
        401 | 403 => {
            Code::Denied.because("the service refused the key. Ask the user to check AWR_API_KEY.")
        }
        422 => {
            let answer =
                upstream_status.map(|status| format!(" with HTTP {status}")).unwrap_or_default();
            let code = match upstream_status {
                Some(404 | 410) => Code::NotFound,
                Some(401 | 403) => Code::Denied,
                _ => Code::Io,
            };
            code.because(format!("the page failed{answer}{said}. Try another source."))
        }
        429 => Code::Busy.because(match response.retry_after() {
            Some(wait) if wait.parse::<u32>().is_ok() => {
                format!("the service is busy. Try again in {wait} s.")
            }
            Some(time) => format!("the service is busy. Try again after {time}."),
            None => "the service is busy. Try again soon.".into(),
        }),
        500.. => Code::Io
            .because(format!("the service failed with HTTP {status}{said}. Try again later.")),
        _ => Code::Io.because(format!(
            "the service answered HTTP {status}{said}. Ask the user to check AWR_BASE_URL."
        )),
    }
}
