//! Opening what was meant, when a name cannot be typed as it is on disk.

use unicode_normalization::UnicodeNormalization;

use crate::fs::split;
use crate::{Call, Code, Opened, Result, show};

const MAX_SUGGESTIONS: usize = 3;
const MIN_SIMILARITY: f64 = 0.6;

pub struct Found {
    pub opened: Opened,
    /// The path as it was asked for, or as it is on disk if a look-alike was used.
    pub name: String,
    /// A line for the top of the result, if a look-alike was used. Otherwise empty.
    pub note: String,
}

/// Opens a path, or else its one look-alike. A miss names the nearest entries.
pub fn find(path: &str) -> Result<Found> {
    match Opened::at(path) {
        Ok(opened) => Ok(Found { opened, name: path.into(), note: String::new() }),
        Err(missing) if missing.code == Code::NotFound => {
            let Some(name) = look_alike(path)? else { return Err(missing) };
            let note = format!("[The name on disk is {}]\n", spelt_out(&name));
            Ok(Found { opened: Opened::at(&name)?, name, note })
        }
        Err(other) => Err(other),
    }
}

/// `None` if the path fails for some other reason than a name that is missing from its folder.
fn look_alike(path: &str) -> Result<Option<String>> {
    let (mut rest, mut missing) = (path, Vec::new());
    let mut folder = loop {
        let (parent, name) = split(rest);
        missing.push(name);
        match Opened::at(parent) {
            Ok(folder) => break folder,
            // What lies above may be another source altogether.
            Err(_) if show::is_address(path) => return Ok(None),
            Err(_) if parent == rest => return Ok(None),
            Err(_) => rest = parent,
        }
    };
    let mut is_respelt = false;
    while let Some(asked) = missing.pop() {
        let Ok(entries) = folder.entries(".") else { return Ok(None) };
        let names: Vec<String> = entries.into_iter().map(|entry| entry.name).collect();
        let key = appearance(asked);
        let alike: Vec<&String> = names.iter().filter(|name| appearance(name) == key).collect();
        let real = match alike[..] {
            _ if names.iter().any(|name| name == asked) => asked,
            [only] => only,
            _ => return Err(Code::NotFound.because(miss(path, &folder.path, asked, &names))),
        };
        is_respelt |= real != asked;
        let real = show::join(&folder.path, real);
        if missing.is_empty() {
            return Ok(is_respelt.then_some(real));
        }
        let Ok(next) = Opened::at(&real) else { break };
        folder = next;
    }
    Ok(None)
}

/// Equal for names that look the same in a result.
fn appearance(name: &str) -> String {
    let plain = |character| match character {
        '\u{2018}' | '\u{2019}' => '\'',
        '\u{201C}' | '\u{201D}' => '"',
        _ if char::is_whitespace(character) => ' ',
        _ => character,
    };
    show::path(name).nfd().map(plain).collect()
}

/// Makes the characters visible that set a name apart from its look-alikes.
fn spelt_out(name: &str) -> String {
    let is_subtle = |it: char| {
        it != ' ' && it.is_whitespace()
            || it.is_control()
            || unicode_normalization::char::is_combining_mark(it)
    };
    let escaped = name.chars().map(|it| match it {
        '"' | '\\' => format!("\\{it}"),
        _ if is_subtle(it) && it <= '\u{FFFF}' => format!("\\u{:04x}", u32::from(it)),
        _ => it.into(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

fn miss(path: &str, folder: &str, asked: &str, names: &[String]) -> String {
    let fold = |name: &str| appearance(name).to_lowercase();
    let stem = |name: &str| name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_owned();
    let wanted = fold(asked);
    let similarity = |name: &String| {
        let name = fold(name);
        let same_stem = !stem(&name).is_empty() && stem(&name) == stem(&wanted);
        let score = strsim::normalized_damerau_levenshtein(&wanted, &name);
        if same_stem { score.max(0.8) } else { score }
    };
    let mut near: Vec<(f64, &String)> = names.iter().map(|name| (similarity(name), name)).collect();
    near.retain(|(score, _)| *score >= MIN_SIMILARITY);
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    let near =
        near.iter().take(MAX_SUGGESTIONS).map(|(_, name)| spelt_out(&show::join(folder, name)));
    let (path, near) = (show::path(path), near.collect::<Vec<_>>().join(", "));
    if near.is_empty() {
        format!(
            "{path} does not exist. See what does with {}",
            Call::to("list").text("path", folder)
        )
    } else {
        format!("{path} does not exist. The nearest names are {near}.")
    }
}
