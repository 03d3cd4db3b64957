//! Turning a rule as people write it into gitignore lines for one root.

use std::env;
use std::path::{Path, PathBuf};

use globset::{Glob, escape};
use holdall_text::folded;

/// The cause, then the next step.
type Result<T> = std::result::Result<T, String>;
/// The parts of a pattern between its slashes.
type Names = Vec<String>;

const HOME_SPELLINGS: [&str; 3] = ["~", "$HOME", "${HOME}"];

pub(super) struct Placed {
    /// None if the rule is about a place outside this root.
    pub(super) lines: Vec<String>,
    /// The rule may be an absolute path.
    pub(super) names_a_place: bool,
}

pub(super) fn place(rule: &str, root: &[PathBuf]) -> Result<Placed> {
    let (negation, pattern) = rule.strip_prefix('!').map_or(("", rule), |rest| ("!", rest));
    let pattern = pattern.trim_end_matches(['\r', '\n']);
    check_spelling(pattern)?;
    let slash = if pattern.ends_with('/') { "/" } else { "" };
    let names: Names =
        pattern.split('/').filter(|it| !matches!(*it, "" | ".")).map(String::from).collect();
    let real = root.first().map_or(Path::new("/"), PathBuf::as_path);
    let is_from_home = HOME_SPELLINGS.iter().any(|it| pattern.split('/').next() == Some(it));
    let is_anchored =
        pattern.trim_end_matches('/').contains('/') || is_from_home || pattern.starts_with("..");

    let mut lines = Vec::from_iter((!is_anchored).then(|| names.join("/")));
    // Each way to read it, as a pattern from the top of the file system.
    let mut readings = Vec::new();
    if is_from_home {
        let home = env::home_dir().ok_or("there is no home folder. Write the path in full")?;
        readings.push([&names_of(&home), &names[1..]].concat());
    } else {
        let is_there =
            !names.is_empty() && holdall_system::is_present(&literal_start(real, &names).0);
        let in_root = |root: &[String]| [root, &names].concat();
        readings.extend((is_anchored || names.is_empty()).then(|| in_root(&names_of(real))));
        if pattern.starts_with('/') {
            // `/tmp` is the root's own `tmp` if it has one, though the root may lie in /tmp.
            readings.extend((!(is_there && covers(&names, root))).then(|| names.clone()));
        } else if is_anchored && !is_there {
            // It may start with the root's own name, as seen from a folder above.
            let above = root.iter().flat_map(|it| it.ancestors().skip(1).zip(it.ancestors()));
            let above = above.filter(|(_, below)| {
                names_of(below).last().map(|it| folded(it)) == names.first().map(|it| folded(it))
            });
            readings.extend(
                above.map(|(above, _)| in_root(&names_of(above))).filter(|it| !covers(it, root)),
            );
        }
    }
    let mut readings = readings.into_iter().map(without_parents).collect::<Result<Vec<_>>>()?;
    let with_links = |readings: &[Names]| -> Vec<_> {
        readings.iter().filter_map(|it| with_links_followed(it)).collect()
    };
    readings.extend(with_links(&readings));
    if negation.is_empty()
        && let Some(whole) = readings.iter().find(|it| covers(it, root))
    {
        return Err(format!(
            "it means /{}, which covers the whole granted folder {}. Drop the rule or the root, or start the rule with `./` if it is meant within the root",
            whole.join("/"),
            real.display()
        ));
    }
    if !is_anchored {
        readings.extend(with_links(&[[names_of(real), names].concat()]));
    }
    for rest in readings.iter().flat_map(|it| within(it, root)).filter(|it| !it.is_empty()) {
        let line = format!("/{}", rest.join("/"));
        let is_implied = !is_anchored && lines.first().is_some_and(|it| *it == line[1..]);
        lines.extend((!is_implied && !lines.contains(&line)).then_some(line));
    }
    Ok(Placed {
        lines: lines.iter().map(|line| format!("{negation}{line}{slash}")).collect(),
        names_a_place: is_from_home || pattern.starts_with('/'),
    })
}

/// Refuses what is almost surely a mistake, though it could be a file's name.
fn check_spelling(pattern: &str) -> Result<()> {
    let first = pattern.split('/').next().unwrap_or_default();
    let is_word = |text: &str| {
        !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it))
    };
    let variable =
        first.strip_prefix('$').map(|it| it.trim_matches(['{', '}'])).filter(|it| is_word(it));
    let is_variable = variable.is_some_and(|it| first.contains('{') || it == it.to_uppercase());
    let is_others_home = first != pattern && first.strip_prefix('~').is_some_and(is_word);
    let is_quoted = ['"', '\''].iter().any(|it| pattern.starts_with(*it) && pattern.ends_with(*it));
    if pattern.trim().is_empty() {
        return Err("it is empty. Name what it should cover".into());
    } else if pattern.starts_with(char::is_whitespace) || is_quoted {
        return Err(
            "it starts with a space or a quote. Remove that, or put a backslash before it".into()
        );
    } else if (is_variable || is_others_home) && !HOME_SPELLINGS.contains(&first) {
        return Err(format!("only ~ and $HOME are expanded, not {first}. Write the path in full"));
    }
    let (mut characters, mut braces, mut is_in_class) = (pattern.chars(), 0, false);
    while let Some(character) = characters.next() {
        match character {
            '\\' if characters.next().is_some_and(|it| it.is_alphanumeric() || it == '.') => {
                return Err("a backslash does not part folders. Use `/`".into());
            }
            '[' | ']' => is_in_class = character == '[',
            _ if is_in_class && !character.is_ascii() => {
                return Err("`[…]` takes only ASCII. Use `{a,b}`".into());
            }
            '{' => braces += 1,
            '}' => braces -= 1,
            ',' | '\n' if braces == 0 && !is_in_class => {
                return Err(
                    "it looks like a list. Give each rule by itself, or write a comma as `\\,`"
                        .into(),
                );
            }
            _ => {}
        }
    }
    Ok(())
}

/// A path as a pattern that matches only it.
fn names_of(path: &Path) -> Names {
    path.iter().skip(1).map(|name| escape(&name.to_string_lossy())).collect()
}

fn is_literal(name: &str) -> bool {
    !name.contains(['*', '?', '[', '{', '\\'])
}

/// The path that a pattern's names spell up to its first wildcard, and how many those are.
fn literal_start(from: &Path, names: &[String]) -> (PathBuf, usize) {
    let count = names.iter().take_while(|it| is_literal(it)).count();
    (from.join(names[..count].join("/")), count)
}

fn without_parents(names: Names) -> Result<Names> {
    let mut plain = Names::new();
    for name in names {
        if name != ".." {
            plain.push(name);
        } else if plain.pop().is_some_and(|it| it == "**") {
            return Err("`..` cannot follow `**`. Leave one out".into());
        }
    }
    Ok(plain)
}

/// The same pattern by way of real paths, if a link lies on its way.
fn with_links_followed(names: &[String]) -> Option<Names> {
    let (given, count) = literal_start(Path::new("/"), names);
    let real = crate::names::spellings(&given).into_iter().next().filter(|it| *it != given)?;
    Some([&names_of(&real), &names[count..]].concat())
}

/// Whether a pattern from the top matches the root, or a folder above it.
fn covers(names: &[String], root: &[PathBuf]) -> bool {
    within(names, root).iter().any(Vec::is_empty)
}

/// What is left of a pattern from the top once the root's path has been matched, in each way that it can be.
fn within(names: &[String], root: &[PathBuf]) -> Vec<Names> {
    let mut left = Vec::new();
    for spelling in root {
        // How many of the pattern's names have been used up, by each way of matching so far.
        let mut used = vec![0];
        for folder in spelling.iter().skip(1) {
            let folder = folder.to_string_lossy();
            used = used.into_iter().flat_map(|count| after(names, count, &folder)).collect();
            used.sort_unstable();
            used.dedup();
        }
        left.extend(used.into_iter().map(|count| names[count..].to_vec()));
    }
    left
}

fn after(names: &[String], used: usize, folder: &str) -> Vec<usize> {
    let matches = |name: &str| match is_literal(name) {
        true => folded(name) == folded(folder),
        false => {
            Glob::new(&folded(name)).is_ok_and(|it| it.compile_matcher().is_match(&*folded(folder)))
        }
    };
    match names.get(used) {
        None => vec![used],
        Some(name) if name == "**" && used + 1 == names.len() => vec![used],
        Some(name) if name == "**" => [vec![used], after(names, used + 1, folder)].concat(),
        Some(name) => Vec::from_iter(matches(name).then_some(used + 1)),
    }
}
