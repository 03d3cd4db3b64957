//! Matching the names that callers send.

/// Whether two names differ only in letter case and in how their words are joined.
pub(crate) fn same(a: &str, b: &str) -> bool {
    letters(a).eq(letters(b))
}

/// The candidate that `name` was most likely meant to be.
pub(crate) fn nearest<'a>(name: &str, candidates: &'a [String]) -> Option<&'a String> {
    let name: String = letters(name).take(100).collect();
    let likeness = |candidate: &String| {
        let candidate: String = letters(candidate).collect();
        let contains = candidate.contains(&name) || name.contains(&candidate);
        strsim::jaro_winkler(&name, &candidate) + f64::from(contains)
    };
    candidates.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|it| !matches!(it, '-' | '_')).map(|it| it.to_ascii_lowercase())
}
