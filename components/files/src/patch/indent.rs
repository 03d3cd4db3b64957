//! Giving a hunk's new lines the indentation of the file, where its old lines fitted only without theirs.

use holdall_outline::indent_of;

use super::syntax::{Hunk, Sign};

/// The added lines, shifted as the matched ones are. `there` starts at the hunk's place. None if no one shift fits.
pub(super) fn added_lines(hunk: &Hunk<'_>, there: &[&str]) -> Option<Vec<String>> {
    let matched = hunk.old_lines().zip(there).filter(|it| !it.1.trim().is_empty());
    // Each line's indent in the hunk and in the file, and whether the hunk removes it.
    let pairs: Vec<_> = matched
        .map(|(line, own)| (indent_of(line.text), indent_of(own), line.sign == Sign::Removed))
        .collect();
    let shifted = |text: &str| match text.trim_start_matches([' ', '\t']) {
        "" => Some(text.into()),
        rest => Some(shift(&pairs, indent_of(text))? + rest),
    };
    hunk.lines.iter().filter(|it| it.sign == Sign::Added).map(|it| shifted(it.text)).collect()
}

fn shift(pairs: &[(&str, &str, bool)], indent: &str) -> Option<String> {
    let Some((given, real, _)) = pairs.iter().find(|it| it.0 != it.1) else {
        return Some(indent.into());
    };
    let shared = given.bytes().rev().zip(real.bytes().rev()).take_while(|(a, b)| a == b).count();
    let (from, to) = (&given[..given.len() - shared], &real[..real.len() - shared]);
    let moved = |indent: &str| Some(format!("{to}{}", indent.strip_prefix(from)?));
    // Tabs for spaces, or another number of spaces for each level.
    let scaled = |indent: &str| {
        let length = (indent.len() * real.len())
            .checked_div(given.len())
            .filter(|it| it * given.len() == indent.len() * real.len())?;
        Some(real.get(..1)?.repeat(length))
    };
    let ways = [&moved as &dyn Fn(&str) -> Option<String>, &scaled];
    let fitting =
        ways.into_iter().find(|way| pairs.iter().all(|it| way(it.0).as_deref() == Some(it.1)));
    // Failing that, it goes where the lines went that had its indent. Those that it replaces come first.
    let alike = |only_removed: bool| {
        let mut own =
            pairs.iter().filter(|it| it.0 == indent && (it.2 || !only_removed)).map(|it| it.1);
        own.next().filter(|first| own.all(|it| it == *first)).map(Into::into)
    };
    fitting.and_then(|way| way(indent)).or_else(|| alike(true)).or_else(|| alike(false))
}
