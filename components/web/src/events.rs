//! Server-sent events.

/// The data of each whole event in a stream of lines. Comments and other fields are passed over.
pub(crate) fn data<E>(
    mut lines: impl Iterator<Item = Result<String, E>>,
) -> impl Iterator<Item = Result<String, E>> {
    std::iter::from_fn(move || {
        let mut parts = Vec::new();
        for line in lines.by_ref() {
            match line {
                Err(error) => return Some(Err(error)),
                Ok(line) if line.is_empty() && !parts.is_empty() => {
                    return Some(Ok(parts.join("\n")));
                }
                Ok(line) => {
                    let value = line.trim_start_matches('\u{feff}').strip_prefix("data:");
                    parts.extend(value.map(|it| it.strip_prefix(' ').unwrap_or(it).to_owned()));
                }
            }
        }
        None
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn data_lines_are_joined_and_an_unfinished_event_is_dropped() {
        let stream = ": hello\n\nevent: a\ndata: 1\n: keepalive\ndata:2\n\n\ndata:  3\n\ndata: cut";
        let events = super::data(stream.split('\n').map(|line| Ok::<_, ()>(line.into())));
        assert_eq!(events.flatten().collect::<Vec<_>>(), ["1\n2", " 3"]);
    }
}
