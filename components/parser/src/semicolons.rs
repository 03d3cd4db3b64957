//! A gap in the TypeScript grammar: where semicolons are left out, it takes the `<` that starts a generic call
//! signature for part of the line before, and gives up on the whole interface.

/// The text with a `;` in the indentation of each such line, so that every byte keeps its place. None if it has none.
pub(crate) fn before_generic_signatures(text: &str) -> Option<String> {
    let (mut mended, mut has_ended) = (String::with_capacity(text.len()), false);
    for line in text.split_inclusive('\n') {
        let code = line.trim_start_matches([' ', '\t']);
        if has_ended && code.len() < line.len() && code.starts_with('<') {
            mended.extend([";", &line[1..]]);
        } else {
            mended += line;
        }
        let code = code.split("//").next().unwrap_or_default().trim_end();
        if !code.is_empty() && !code.starts_with('*') && !code.starts_with("/*") {
            has_ended = !code.ends_with("=>")
                && code.ends_with(|it: char| it.is_alphanumeric() || ">])}\"'".contains(it));
        }
    }
    (mended != text).then_some(mended)
}
