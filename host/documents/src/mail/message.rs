//! A message, whatever format it came from.

use std::collections::HashSet;
use std::fmt::Write;

use holdall_base::Result;

use crate::archive::{Member, rest_of};
use crate::markdown::{is_misleading, marker, on_one_line};

#[derive(Default)]
pub(crate) struct Message {
    pub(super) headers: Vec<(&'static str, String)>,
    /// As Markdown.
    pub(crate) body: String,
    attachments: Vec<(String, Vec<u8>)>,
    names: HashSet<String>,
}

impl Message {
    /// Gives it a name that can end a path, and that no other attachment has.
    pub(super) fn attach(&mut self, name: &str, bytes: Vec<u8>) {
        let mut name = on_one_line(&name.replace(['/', '\\'], "_").replace("-->", "_"));
        while name.trim_matches('.').is_empty() || !self.names.insert(name.clone()) {
            name = format!("{}-{name}", self.attachments.len() + 1);
        }
        self.attachments.push((name, bytes));
    }

    pub(crate) fn take_attachment(self, path: &str) -> Option<Member<'_>> {
        self.attachments
            .into_iter()
            .find_map(|(name, bytes)| Some(Member { bytes, rest: rest_of(path, &name)? }))
    }

    /// `convert` gives the Markdown of an attachment, or None if it has no text.
    pub(crate) fn markdown(
        self,
        convert: impl Fn(&str, Vec<u8>) -> Option<Result<String>>,
    ) -> String {
        let mut text = String::new();
        for (name, value) in self.headers.iter().filter(|it| !it.1.trim().is_empty()) {
            let _ = writeln!(text, "- {name}: {}", on_one_line(value));
        }
        for (name, bytes) in &self.attachments {
            let _ = writeln!(text, "- Attachment: {name} ({} bytes)", bytes.len());
        }
        let _ = write!(text, "\n{}", self.body);
        for (name, bytes) in self.attachments {
            let content = match convert(&name, bytes) {
                Some(Ok(markdown)) => markdown,
                Some(Err(error)) => format!("[It {}]", error.message),
                None => format!(
                    "[It has no text to show. Read it by this file's path, followed by `/{name}`.]"
                ),
            };
            let _ = write!(
                text,
                "{}{}\n\n",
                marker(&format!("Attachment: {name}")),
                content.trim_end()
            );
        }
        text
    }
}

pub(super) fn person(name: &str, address: &str) -> String {
    match (name, address) {
        (one, "") | ("", one) => one.into(),
        _ if name == address => name.into(),
        _ => format!("{name} <{address}>"),
    }
}

/// Its lines stay as they are.
pub(super) fn plain_body(text: &str) -> String {
    let line = |line: &str| {
        format!("{}{}\n", if is_misleading(line) { "\\" } else { "" }, line.trim_end())
    };
    text.trim_end().lines().map(line).collect::<String>() + "\n"
}
