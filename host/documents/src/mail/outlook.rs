//! Outlook's `.msg`: a compound file with a stream for each property, and a folder for each recipient and attachment.

use std::collections::HashSet;
use std::io::Cursor;

use encoding_rs::{Encoding, UTF_8, UTF_16LE, WINDOWS_1252};
use holdall_base::Result;
use mail_parser::DateTime;
use office_oxide::cfb::CfbReader;

use super::message::{Message, person, plain_body};
use crate::errors::damaged;
use crate::{html, markdown, rtf};

const SUBJECT: u16 = 0x0037;
const SENT_AT: u16 = 0x0039;
const DELIVERED_AT: u16 = 0x0E06;
const SENDER_NAME: &[u16] = &[0x0042, 0x0C1A];
const SENDER_ADDRESS: &[u16] = &[0x5D02, 0x5D01, 0x0065, 0x0C1F];
const RECIPIENT_KIND: u16 = 0x0C15;
const RECIPIENT_NAME: u16 = 0x3001;
const RECIPIENT_ADDRESS: &[u16] = &[0x39FE, 0x3003];
const PLAIN_BODY: u16 = 0x1000;
const RTF_BODY: u16 = 0x1009;
const HTML_BODY: u16 = 0x1013;
const ATTACHMENT_DATA: u16 = 0x3701;
const ATTACHMENT_NAME: &[u16] = &[0x3707, 0x3704, 0x3001];
const HTML_CODE_PAGE: u16 = 0x3FDE;
const MESSAGE_CODE_PAGE: u16 = 0x3FFD;
/// From the start of 1601 to that of 1970.
const EPOCH_SECONDS: i64 = 11_644_473_600;
const MAX_NESTING: usize = 3;

struct Reader<'a> {
    file: CfbReader<Cursor<&'a [u8]>>,
    /// That of the strings which are not Unicode.
    encoding: &'static Encoding,
}

/// The entries of a folder, each with its name in lower case and its index.
struct Folder(Vec<(String, usize)>);

pub(crate) fn msg(bytes: &[u8]) -> Result<Message> {
    let file = CfbReader::new(Cursor::new(bytes)).map_err(damaged)?;
    Ok(Reader { file, encoding: WINDOWS_1252 }.message(0, 0))
}

impl Reader<'_> {
    fn message(&mut self, index: usize, nesting: usize) -> Message {
        let (own, mut message) = (self.folder(index), Message::default());
        let html_encoding = self.encoding_in(&own, HTML_CODE_PAGE);
        self.encoding =
            self.encoding_in(&own, MESSAGE_CODE_PAGE).or(html_encoding).unwrap_or(self.encoding);
        let mut recipients: [Vec<String>; 3] = Default::default();
        for index in own.starting("__recip_") {
            let one = self.folder(index);
            let kind = self.number(&one, RECIPIENT_KIND).map_or(1, |it| it & 3).max(1) as usize;
            recipients[kind - 1].push(person(
                &self.text(&one, &[RECIPIENT_NAME]),
                &self.text(&one, RECIPIENT_ADDRESS),
            ));
        }
        let time = self.number(&own, SENT_AT).or_else(|| self.number(&own, DELIVERED_AT));
        let time = time.map(|it| {
            DateTime::from_timestamp((it / 10_000_000) as i64 - EPOCH_SECONDS).to_rfc3339()
        });
        message.headers.push((
            "From",
            person(&self.text(&own, SENDER_NAME), &self.text(&own, SENDER_ADDRESS)),
        ));
        message
            .headers
            .extend(["To", "Cc", "Bcc"].into_iter().zip(recipients.map(|it| it.join(", "))));
        message
            .headers
            .extend([("Date", time.unwrap_or_default()), ("Subject", self.text(&own, &[SUBJECT]))]);
        message.body = self.body(&own, html_encoding.unwrap_or(UTF_8));
        for index in own.starting("__attach_") {
            let one = self.folder(index);
            let name = self.text(&one, ATTACHMENT_NAME);
            if let Some(bytes) = self.stream(&one, ATTACHMENT_DATA, "0102") {
                message.attach(&name, bytes);
            } else if let Some(inner) =
                one.starting("__substg1.0_3701000d").next().filter(|_| nesting < MAX_NESTING)
            {
                // A message that is attached is a folder, and has no bytes of its own.
                let text = self.message(inner, nesting + 1).markdown(|_, _| None);
                message.attach(&format!("{name}.md"), text.into());
            }
        }
        message
    }

    fn body(&mut self, own: &Folder, html_encoding: &'static Encoding) -> String {
        let html =
            self.stream(own, HTML_BODY, "0102").map(|it| html_encoding.decode(&it).0.into_owned());
        let html = html.unwrap_or_else(|| self.text(own, &[HTML_BODY]));
        let plain = self.text(own, &[PLAIN_BODY]);
        if !html.is_empty() {
            return html::convert(&html);
        } else if !plain.trim().is_empty() {
            return plain_body(&plain);
        }
        let rich = self
            .stream(own, RTF_BODY, "0102")
            .and_then(|it| compressed_rtf::decompress_rtf(&it).ok());
        let rich =
            rich.and_then(|it| rtf::read(&it.chars().map(|it| it as u8).collect::<Vec<_>>()).ok());
        rich.map(|it| markdown::sections(&it.sections())).unwrap_or_default()
    }

    /// The entries of a folder are linked as a tree.
    fn folder(&self, index: usize) -> Folder {
        let (entries, mut found, mut seen) = (self.file.entries(), Vec::new(), HashSet::new());
        let mut waiting = Vec::from_iter(entries.get(index).map(|it| it.child as usize));
        while let Some(index) = waiting.pop() {
            if let Some(entry) = entries.get(index).filter(|_| seen.insert(index)) {
                found.push((entry.name.to_lowercase(), index));
                waiting.extend([entry.left_sibling as usize, entry.right_sibling as usize]);
            }
        }
        found.sort();
        Folder(found)
    }

    fn stream(&mut self, folder: &Folder, property: u16, kind: &str) -> Option<Vec<u8>> {
        self.file
            .read_stream_by_index(
                folder.starting(&format!("__substg1.0_{property:04x}{kind}")).next()?,
            )
            .ok()
    }

    /// The first of these properties that it has. Empty if it has none.
    fn text(&mut self, folder: &Folder, properties: &[u16]) -> String {
        let forms = [("001f", UTF_16LE), ("001e", self.encoding)];
        let mut wanted = properties.iter().flat_map(|property| forms.map(|it| (*property, it)));
        let text = wanted.find_map(|(property, (kind, encoding))| {
            let text = encoding
                .decode(&self.stream(folder, property, kind)?)
                .0
                .trim_end_matches('\0')
                .to_owned();
            Some(text).filter(|it| !it.is_empty())
        });
        text.unwrap_or_default()
    }

    /// Numbers share a stream: a header, then 16 bytes for each.
    fn number(&mut self, folder: &Folder, property: u16) -> Option<u64> {
        let bytes =
            self.file.read_stream_by_index(folder.starting("__properties_").next()?).ok()?;
        let entry = bytes
            .get(8..)?
            .as_rchunks::<16>()
            .1
            .iter()
            .rfind(|it| it[2..4] == property.to_le_bytes())?;
        Some(u64::from_le_bytes(*entry.last_chunk()?))
    }

    fn encoding_in(&mut self, folder: &Folder, property: u16) -> Option<&'static Encoding> {
        codepage::to_encoding(self.number(folder, property)? as u16)
    }
}

impl Folder {
    fn starting(&self, start: &str) -> impl Iterator<Item = usize> {
        self.0.iter().filter(move |it| it.0.starts_with(start)).map(|it| it.1)
    }
}
