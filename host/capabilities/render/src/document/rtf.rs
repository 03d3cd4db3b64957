//! RTF.

use anydoc::Format;
use holdall_base::Result;

use super::{asides, markdown, parse};

pub(super) fn convert(bytes: &[u8]) -> Result<String> {
    let bytes = without_deletions(bytes);
    let text_of = |bytes: &[u8]| parse(bytes, Format::Rtf).map(|it| markdown::document(&it));
    // A group is read as a document of its own, with the same code page and fonts.
    let fonts = words(&bytes, "fonttbl")
        .next()
        .map(|at| &bytes[..(group_end(&bytes, at) + 1).min(bytes.len())]);
    let groups = |names: &'static str, label: &'static str| {
        let starts = names
            .split(' ')
            .flat_map(|name| words(&bytes, name).map(move |at| at + 1 + name.len()));
        let alone = |start| {
            [fonts.unwrap_or(br"{\rtf1"), b"{", &bytes[start..group_end(&bytes, start)], b"}}"]
                .concat()
        };
        starts
            .map(|start| (label.to_owned(), text_of(&alone(start)).unwrap_or_default()))
            .collect::<Vec<_>>()
    };
    let margins = [
        groups("header headerl headerr headerf", "Header"),
        groups("footer footerl footerr footerf", "Footer"),
    ];
    Ok(text_of(&bytes)?
        + &asides("Comments", groups("annotation", "Comment"))
        + &asides("Headers and footers", margins.concat()))
}

/// A tracked deletion lasts to the end of its group, unless a word in that ends it.
fn without_deletions(bytes: &[u8]) -> Vec<u8> {
    let (mut kept, mut copied) = (Vec::with_capacity(bytes.len()), 0);
    for at in words(bytes, "deleted").filter(|at| bytes.get(at + 8) != Some(&b'0')) {
        if at >= copied {
            kept.extend(&bytes[copied..at]);
            copied = scan(bytes, at, |rest| {
                rest.starts_with(br"\deleted0") || rest.starts_with(br"\plain")
            });
        }
    }
    kept.extend(&bytes[copied..]);
    kept
}

/// Where each control word of this name starts.
fn words(bytes: &[u8], name: &str) -> impl Iterator<Item = usize> {
    let (word, is_escaped) = (format!("\\{name}"), |at: usize| {
        bytes[..at].iter().rev().take_while(|it| **it == b'\\').count() % 2 == 1
    });
    let found: Vec<_> = memchr::memmem::find_iter(bytes, &word).collect();
    found.into_iter().filter(move |&at| {
        !is_escaped(at) && !bytes.get(at + word.len()).is_some_and(u8::is_ascii_alphabetic)
    })
}

fn group_end(bytes: &[u8], from: usize) -> usize {
    scan(bytes, from, |_| false)
}

/// To the brace that closes the group, or to a control word of that group at which it `stops`.
fn scan(bytes: &[u8], mut at: usize, stops: impl Fn(&[u8]) -> bool) -> usize {
    let mut depth = 0;
    while let Some(byte) = bytes.get(at) {
        match byte {
            b'}' if depth == 0 => break,
            b'\\' if depth == 0 && stops(&bytes[at..]) => break,
            b'\\' => at += 1,
            b'{' => depth += 1,
            b'}' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    at.min(bytes.len())
}
