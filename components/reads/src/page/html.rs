//! Writing HTML in which a document's text stays text.

use percent_encoding::percent_decode_str;
use pulldown_cmark::{CowStr, Event, LinkType, Tag, TagEnd};

use crate::blocks::{Reference, Role};
use crate::targets::is_local;

/// The only markup that a document may bring. None of it has an attribute.
const PLAIN_TAGS: [&str; 7] = ["br", "sub", "sup", "kbd", "mark", "ins", "u"];
const SCHEMES: [&str; 3] = ["http://", "https://", "mailto:"];

/// `locate` gives the path of a local file, if it may be read.
pub(super) fn markdown(
    events: &[Event<'_>],
    mut locate: impl FnMut(&Reference) -> Option<String>,
) -> String {
    let raw = |html: String| Event::InlineHtml(html.into());
    let mut local = |role, kind: &LinkType, url: &CowStr<'_>| {
        let reference = Reference {
            role,
            url: url.to_string(),
            is_wiki: matches!(kind, LinkType::WikiLink { .. }),
        };
        Some(escaped(&is_local(url).then(|| locate(&reference))??))
    };
    let is_comment = |it: &Event<'_>| matches!(it, Event::Html(text) if text.starts_with("<!--") && text.trim_end().ends_with("-->"));
    let events = events.iter().map(|event| match event {
        Event::Start(Tag::Link { link_type: LinkType::Email, dest_url, .. }) => {
            raw(format!("<a href=\"mailto:{}\">", escaped(dest_url)))
        }
        Event::Start(Tag::Link { link_type, dest_url, .. }) => {
            raw(match local(Role::Link, link_type, dest_url) {
                Some(path) => {
                    format!("<a data-path=\"{path}\" data-anchor=\"{}\">", anchor(dest_url))
                }
                None if SCHEMES.iter().any(|it| dest_url.starts_with(it)) => format!(
                    "<a href=\"{}\" target=\"_blank\" rel=\"noreferrer\">",
                    escaped(dest_url)
                ),
                None if dest_url.starts_with('#') => {
                    format!("<a data-anchor=\"{}\">", anchor(dest_url))
                }
                None => "<a>".into(),
            })
        }
        // The page puts a local picture in its place. Any other stays its description.
        Event::Start(Tag::Image { link_type, dest_url, .. }) => raw(format!(
            "<span class=\"picture\" data-path=\"{}\">",
            local(Role::Embed, link_type, dest_url).unwrap_or_default()
        )),
        Event::End(TagEnd::Image) => raw("</span>".into()),
        Event::Start(Tag::MetadataBlock(_)) => raw("<pre>".into()),
        Event::Start(Tag::HtmlBlock) => raw("<pre class=\"markup\">".into()),
        Event::End(TagEnd::MetadataBlock(_) | TagEnd::HtmlBlock) => raw("</pre>".into()),
        Event::Html(text) if is_comment(event) => raw(format!(
            "<i>{}</i>",
            escaped(text.trim().trim_start_matches("<!--").trim_end_matches("-->").trim())
        )),
        Event::InlineHtml(tag) if PLAIN_TAGS.contains(&tag.trim_matches(['<', '>', '/', ' '])) => {
            event.clone()
        }
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text.clone()),
        Event::FootnoteReference(name) => {
            raw(format!("<sup><a data-anchor=\"^{0}\">{0}</a></sup>", escaped(name)))
        }
        Event::Start(Tag::FootnoteDefinition(name)) => {
            raw(format!("<div class=\"footnote\" data-name=\"^{0}\"><sup>{0}</sup>", escaped(name)))
        }
        other => other.clone(),
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    // The page allows no inline style.
    ["<th", "<td"].iter().fold(html, |html, cell| {
        html.replace(&format!("{cell} style=\"text-align: "), &format!("{cell} class=\""))
    })
}

pub(super) fn plain(text: &str) -> String {
    format!("<pre>{}</pre>", escaped(text))
}

/// What follows the last `#` of a link, as it was meant.
fn anchor(url: &str) -> String {
    escaped(&percent_decode_str(url.rsplit_once('#').unwrap_or_default().1).decode_utf8_lossy())
}

pub(super) fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
