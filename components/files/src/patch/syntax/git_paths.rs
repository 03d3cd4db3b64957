//! Paths as diff headers spell them.

/// The path on a `---`, `+++`, `rename` or `copy` line. A tab starts a timestamp.
pub(super) fn single(text: &str) -> String {
    quoted(text).map_or_else(|| text.split('\t').next().unwrap_or(text).into(), |(path, _)| path)
}

/// The path on a `diff --git` line, if it names the same one twice, with or without prefixes.
pub(super) fn repeated(text: &str) -> Option<String> {
    let (old, new) = match quoted(text) {
        Some((old, rest)) => (old, single(rest.trim_start())),
        None => {
            // Either may have spaces in it, but they are equally long.
            let (old, new) = text.split_at_checked(text.len() / 2)?;
            (old.into(), new.strip_prefix(' ')?.into())
        }
    };
    if old == new {
        return Some(old);
    }
    let ((_, old), (_, new)) = (old.split_once('/')?, new.split_once('/')?);
    (old == new).then(|| old.into())
}

/// A C-style string at the start of `text`, and what follows it.
fn quoted(text: &str) -> Option<(String, &str)> {
    let (mut rest, mut bytes) = (text.strip_prefix('"')?.as_bytes(), Vec::new());
    loop {
        let (byte, length) = match *rest {
            [] => return None,
            [b'"', ..] => break,
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', ..] => {
                ((high & 7) << 6 | (middle & 7) << 3 | low & 7, 4)
            }
            [b'\\', letter, ..] => {
                let control = b"abtnvfr".iter().position(|&it| it == letter);
                (control.map_or(letter, |index| 7 + index as u8), 2)
            }
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    Some((String::from_utf8_lossy(&bytes).into(), &text[text.len() - rest.len() + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_spelling_that_git_uses() {
        assert_eq!(repeated("a/x b/y b/x b/y").unwrap(), "x b/y");
        assert_eq!(repeated("src/a src/a").unwrap(), "src/a");
        assert_eq!(repeated(r#""a/gr\303\274n\t\"" "b/gr\303\274n\t\"""#).unwrap(), "grün\t\"");
        assert_eq!(repeated("a/old b/new"), None);
        assert_eq!(single("a/two words\t2026-01-01"), "a/two words");
    }
}
