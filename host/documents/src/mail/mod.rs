//! Mail, as it is sent and as Outlook saves it.

mod message;
mod outlook;

use holdall_base::Result;
use mail_parser::{Address, MessageParser, MimeHeaders, PartType};

use self::message::{Message, person, plain_body};
pub(crate) use self::outlook::msg;
use crate::errors::damaged;
use crate::html;

pub(crate) fn eml(bytes: &[u8]) -> Result<Message> {
    let source =
        MessageParser::default().parse(bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes));
    let source = source.ok_or_else(|| damaged("it has no headers"))?;
    let people = |address: Option<&Address<'_>>| {
        let all = address.into_iter().flat_map(Address::iter);
        all.map(|it| person(it.name().unwrap_or_default(), it.address().unwrap_or_default()))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let mut message = Message::default();
    message.headers = vec![
        ("From", people(source.from())),
        ("Reply to", people(source.reply_to())),
        ("To", people(source.to())),
        ("Cc", people(source.cc())),
        ("Bcc", people(source.bcc())),
        ("Date", source.date().map(|it| it.to_rfc3339()).unwrap_or_default()),
        ("Subject", source.subject().unwrap_or_default().into()),
    ];
    // HTML is what a person sees where there are both. Where there is none, this gives the plain text.
    for part in source.html_bodies() {
        match &part.body {
            PartType::Html(text) => message.body += &html::convert(text),
            PartType::Text(text) => message.body += &plain_body(text),
            _ => {}
        }
    }
    for part in source.attachments() {
        let unnamed = if part.is_message() { "message.eml" } else { "attachment" };
        message.attach(part.attachment_name().unwrap_or(unnamed), part.contents().into());
    }
    Ok(message)
}
