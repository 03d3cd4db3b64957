//! The paths that a command has changed, in a few lines.

use std::collections::BTreeMap;

const MAX_LINES: usize = 20;
const MAX_DEPTH: usize = 8;

/// `paths` are in order. If they are many, each folder that holds several stands for them, as deep as will fit.
pub(crate) fn summarise(paths: &[String]) -> Vec<String> {
    // A folder's own line says nothing if a path in it follows.
    let is_implied = |index: usize| {
        paths[index].ends_with('/')
            && paths.get(index + 1).is_some_and(|it| it.starts_with(&paths[index]))
    };
    let paths: Vec<&str> =
        (0..paths.len()).filter(|it| !is_implied(*it)).map(|it| &*paths[it]).collect();
    if paths.len() <= MAX_LINES {
        return paths.into_iter().map(String::from).collect();
    }
    let fitting =
        (1..=MAX_DEPTH).rev().map(|depth| grouped(&paths, depth)).find(|it| it.len() <= MAX_LINES);
    let groups = fitting.unwrap_or_else(|| grouped(&paths, 1));
    let line = |(folder, members): (&&str, &Vec<&str>)| match members[..] {
        [only] => only.into(),
        _ => format!("{folder} ({} paths)", members.len()),
    };
    let rest: usize = groups.values().skip(MAX_LINES).map(Vec::len).sum();
    groups
        .iter()
        .take(MAX_LINES)
        .map(line)
        .chain((rest > 0).then(|| format!("… and {rest} more")))
        .collect()
}

/// By the folder that holds each, at most `depth` names deep.
fn grouped<'a>(paths: &[&'a str], depth: usize) -> BTreeMap<&'a str, Vec<&'a str>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for path in paths {
        let end = path.match_indices('/').take(depth).last().map(|(at, _)| at + 1);
        groups.entry(end.map_or("./", |end| &path[..end])).or_default().push(*path);
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_paths_are_told_by_their_folders() {
        let mut paths = vec!["a".to_owned(), "empty/".into(), "src/".into()];
        assert_eq!(summarise(&paths), ["a", "empty/", "src/"]);
        paths.extend((10..40).map(|number| format!("src/deep/{number}")));
        assert_eq!(summarise(&paths), ["a", "empty/", "src/deep/ (30 paths)"]);
    }
}
