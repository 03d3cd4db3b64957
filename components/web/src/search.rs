//! The `web_search` tool.

use holdall_sdk::host::research::Route;
use holdall_sdk::{Code, Result, budget};
use serde::Deserialize;
use serde_json::json;

use crate::text::{Text, clip};
use crate::{WebSearchRequest, service};

const DEFAULT_LIMIT: u32 = 5;
const MAX_LIMIT: u32 = 10;
const MAX_QUERY_LENGTH: usize = 1000;

#[derive(Deserialize)]
struct Reply {
    results: Vec<Hit>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Hit {
    title: Text,
    url: Text,
    snippet: Text,
}

pub(crate) fn search(request: &WebSearchRequest) -> Result<String> {
    let query = service::query(&request.query, MAX_QUERY_LENGTH)?;
    let limit = request.limit.filter(|&limit| limit > 0).unwrap_or(DEFAULT_LIMIT);
    if limit > MAX_LIMIT {
        return Err(
            Code::InvalidArgument.because(format!("`limit` must be from 1 to {MAX_LIMIT}."))
        );
    }
    let response = service::post(Route::Search, &json!({"query": query, "limit": limit}))?;
    let Reply { mut results } = service::json(&response)?;
    results.truncate(limit as usize);
    if results.is_empty() {
        return Ok("No results. Try other words.".into());
    }
    let share = budget() / results.len() - "…\n\n".len();
    let entries = results.iter().zip(1..).map(|(hit, rank)| {
        let entry = format!(
            "{rank}. {}\n{}\n{}",
            hit.title.line(share / 4),
            hit.url.line(share),
            hit.snippet.line(1000)
        );
        clip(entry.trim_end().into(), share)
    });
    Ok(entries.collect::<Vec<_>>().join("\n\n"))
}
