//! The YAML at the top of a Markdown file.

use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::{Yaml, YamlLoader};

/// As much of a file as is searched for it.
pub(crate) const MAX_BYTES: u64 = 32 << 10;
/// The loader recurses, and a stack overflow would end the host.
const MAX_DEPTH: usize = 32;

/// A mapping and whether it had to be mended, or what is wrong with it.
pub(crate) fn of(head: &[u8]) -> Result<(Yaml, bool), String> {
    let text = String::from_utf8_lossy(head);
    let mut lines = text.trim_start_matches('\u{FEFF}').lines();
    let end = lines
        .next()
        .filter(|it| it.trim_end() == "---")
        .and_then(|_| lines.clone().position(|it| it.trim_end() == "---"));
    let yaml = lines
        .take(end.ok_or("it has no front matter between two lines of ---")?)
        .collect::<Vec<_>>()
        .join("\n");
    let mended = || load(&yaml.lines().map(with_value_quoted).collect::<Vec<_>>().join("\n"));
    load(&yaml)
        .map(|it| (it, false))
        .or_else(|fault| mended().map(|it| (it, true)).map_err(|_| fault))
}

/// People write `description: Use when: …`, which YAML refuses for its second colon.
fn with_value_quoted(line: &str) -> String {
    let is_plain = |it: &str| it.starts_with(char::is_alphanumeric);
    match line.split_once(": ").map(|(key, value)| (key, value.trim())) {
        Some((key, value)) if is_plain(key) && is_plain(value) && value.contains(':') => {
            format!("{key}: '{}'", value.replace('\'', "''"))
        }
        _ => line.into(),
    }
}

fn load(yaml: &str) -> Result<Yaml, String> {
    let (mut events, mut depth) = (Parser::new_from_str(yaml), 0_usize);
    // An error ends the loader at the same event, and is reported from there.
    while let Ok((event, _)) = events.next_token() {
        match event {
            Event::StreamEnd => break,
            // A few lines of aliases can stand for gigabytes.
            Event::Alias(_) => return Err("its front matter has a YAML alias".into()),
            Event::SequenceStart(..) | Event::MappingStart(..) => depth += 1,
            Event::SequenceEnd | Event::MappingEnd => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_DEPTH {
            return Err(format!("its front matter nests more than {MAX_DEPTH} levels"));
        }
    }
    let first = YamlLoader::load_from_str(yaml)
        .map_err(|error| format!("its front matter is not YAML: {error}"))?
        .into_iter()
        .next();
    first.filter(|it| it.as_hash().is_some()).ok_or_else(|| "its front matter has no keys".into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn deep_nesting_is_refused_before_it_is_parsed() {
        for opener in ["- ", "? ", "[", "{a: ", "[? ],"] {
            let text = format!("---\nk:\n  {}a\n---", opener.repeat(200));
            let refusal = super::of(text.as_bytes()).unwrap_err();
            assert!(refusal.contains("32 levels"), "{refusal}");
        }
        let long = format!("---\nk:\n{}---", "- a: [b]\n".repeat(200));
        assert!(super::of(long.as_bytes()).is_ok());
    }
}
