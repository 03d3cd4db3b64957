//! The `web_fetch` tool.

use std::fmt::Write;

use holdall_sdk::host::research::Route;
use holdall_sdk::{Call, Code, Result, budget};
use serde::Deserialize;
use serde_json::json;

use crate::text::Text;
use crate::{WebFetchRequest, service};

/// Kept free for the closing note, besides the call in it.
const NOTE_BYTES: usize = 120;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    final_url: Text,
    #[serde(default)]
    title: Text,
    markdown: Text,
    #[serde(default)]
    links: Vec<Link>,
    #[serde(default)]
    truncated: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Link {
    title: Text,
    url: Text,
}

pub(crate) fn fetch(request: &WebFetchRequest) -> Result<String> {
    let url = request.url.trim();
    let scheme = url.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
    if !matches!(scheme.as_deref(), Some("http" | "https")) {
        return Err(Code::InvalidArgument.because("`url` must start with https:// or http://."));
    }
    let page: Page = service::json(&service::post(Route::Read, &json!({"url": url}))?)?;
    let (whole, offset) = (document(&page), request.offset.unwrap_or(0));
    let (call, length) = (Call::to("web_fetch").text("url", url), whole.chars().count());
    let Some((start, _)) = whole.char_indices().nth(offset.try_into().unwrap_or(usize::MAX)) else {
        return Err(Code::InvalidArgument.because(format!(
            "offset {offset} is past the end: the page has {length} characters. Start again with {call}"
        )));
    };
    let rest = &whole[start..];
    if rest.len() <= budget() {
        return Ok(rest.into());
    }
    let room = budget().saturating_sub(NOTE_BYTES + call.to_string().len()).max(NOTE_BYTES);
    let shown = &rest[..rest.floor_char_boundary(room)];
    let next = offset + shown.chars().count() as u64;
    Ok(format!(
        "{shown}\n… Cut at {next} of {length} characters. Continue with {}",
        call.number("offset", next)
    ))
}

fn document(page: &Page) -> String {
    let mut text = format!("Title: {}\nURL: {}\n", page.title.line(300), page.final_url.line(2000));
    if page.truncated {
        text += "[The service kept only the start of this page.]\n";
    }
    let markdown = page.markdown.trim();
    let _ = write!(
        text,
        "\n{}",
        if markdown.is_empty() { "[The page has no text.]" } else { markdown }
    );
    if !page.links.is_empty() {
        text += "\n\nLinks:";
    }
    for link in &page.links {
        let _ = write!(text, "\n- {} <{}>", link.title.line(200), link.url.line(2000));
    }
    text
}
