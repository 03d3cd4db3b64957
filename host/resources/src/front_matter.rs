//! The YAML at the top of a Markdown file.

use yaml_rust2::scanner::{Scanner, TokenType};
use yaml_rust2::{Yaml, YamlLoader};

/// As much of a file as is searched for it.
pub(crate) const MAX_BYTES: u64 = 32 << 10;

/// A mapping, or what is wrong with it.
pub(crate) fn of(head: &[u8]) -> Result<Yaml, String> {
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
    // A few lines of aliases can stand for gigabytes.
    if Scanner::new(yaml.chars()).any(|token| matches!(token.1, TokenType::Alias(_))) {
        return Err("its front matter has a YAML alias".into());
    }
    let first = YamlLoader::load_from_str(&yaml)
        .map_err(|error| format!("its front matter is not YAML: {error}"))?
        .into_iter()
        .next();
    first.filter(|it| it.as_hash().is_some()).ok_or_else(|| "its front matter has no keys".into())
}
