//! The `web_research` tool.

use std::fmt::Write;

use holdall_sdk::host::call::progress;
use holdall_sdk::host::research::Route;
use holdall_sdk::{Code, Result, budget};
use serde::Deserialize;
use serde_json::json;

use crate::text::{Text, clip};
use crate::{WebResearchRequest, events, service};

const MAX_QUERY_LENGTH: usize = 2000;
const CUT: &str = "\n[The answer is cut to fit. Ask a narrower question for the rest.]";

#[derive(Deserialize)]
struct Event {
    #[serde(rename = "type")]
    kind: Text,
    #[serde(default)]
    payload: Payload,
}

/// What we use of any event's payload.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    query: Text,
    url: Text,
    title: Text,
    message: Text,
    answer: Text,
    confidence: Text,
    notes: Text,
    sources: Vec<Source>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Source {
    url: Text,
    title: Text,
    used: Option<bool>,
}

pub(crate) fn research(request: &WebResearchRequest) -> Result<String> {
    let query = service::query(&request.query, MAX_QUERY_LENGTH)?;
    let response = service::post(Route::Research, &json!({"query": query}))?;
    let lines = std::iter::from_fn(|| response.next_line().transpose());
    let mut last_error = None;
    for (data, count) in events::data(lines).zip(1..) {
        // The service may gain kinds of event that do not fit ours.
        let Ok(Event { kind, payload }) = serde_json::from_str(&data?) else { continue };
        let news = match &*kind {
            "final" => return Ok(answer(&payload)),
            // It may concern one page only. The task has failed only if no `final` comes.
            "error" => format!("Error: {}", last_error.insert(payload.message.line(300))),
            "search_started" => format!("Searching for {}", payload.query.line(200)),
            "search_result" => format!("Found {}", payload.title.line(200)),
            "page_fetch_started" => format!("Reading {}", payload.url.line(200)),
            "page_fetch_finished" => format!("Read {}", payload.url.line(200)),
            "answer_delta" | "source" => "Writing the answer".into(),
            _ => "Thinking".into(),
        };
        progress(count, None, &news);
    }
    let cause = last_error.map(|message| format!(" ({message})")).unwrap_or_default();
    Err(Code::Io.because(format!(
        "the research ended without an answer{cause}. Try again, or use web_search."
    )))
}

fn answer(last: &Payload) -> String {
    let mut ending = String::new();
    for (label, text) in [("Confidence", &last.confidence), ("Notes", &last.notes)] {
        if !text.is_empty() {
            let _ = write!(ending, "\n\n{label}: {}", text.line(500));
        }
    }
    ending += if last.sources.is_empty() { "\n\n[It gave no sources.]" } else { "\n\nSources:" };
    for source in &last.sources {
        let unused = if source.used == Some(false) { " (read, not used)" } else { "" };
        let _ =
            write!(ending, "\n- {} <{}>{unused}", source.title.line(200), source.url.line(2000));
    }
    let (answer, ending) = (last.answer.trim(), clip(ending, budget() / 2));
    let room = budget() - ending.len();
    if answer.len() <= room {
        return format!("{answer}{ending}");
    }
    format!("{}{CUT}{ending}", clip(answer.into(), room - CUT.len() - "…".len()))
}
