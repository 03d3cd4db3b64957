//! Helping after text was not found, or was found too often.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use holdall_text::lines::first_chars;

const MAX_LINES_LISTED: usize = 20;
const MAX_SHOWN_BYTES: usize = 2000;
const MAX_LINE_CHARS: usize = 300;
/// Only this many of the wanted lines are looked for.
const MAX_CLUES: usize = 64;
const MIN_LIKENESS: f32 = 0.4;

/// Such as `lines 3, 8, 21`.
pub(crate) fn list_lines(numbers: impl ExactSizeIterator<Item = usize>) -> String {
    let rest = if numbers.len() > MAX_LINES_LISTED { " and later" } else { "" };
    let mut listed: Vec<String> =
        numbers.take(MAX_LINES_LISTED).map(|number| number.to_string()).collect();
    listed.dedup();
    format!("line{} {}{rest}", if listed.len() == 1 { "" } else { "s" }, listed.join(", "))
}

/// Shows the stretch of `lines` that is most like `wanted`, and how the two first differ.
pub(crate) fn describe_nearest(lines: &[&str], wanted: &[&str]) -> String {
    let Some(start) = by_shared_lines(lines, wanted).or_else(|| by_likeness(lines, wanted)) else {
        return "Nothing in the file is like it. Read the file again.".into();
    };
    let near = &lines[start..lines.len().min(start + wanted.len())];
    let differs = near.iter().zip(wanted).position(|(line, wanted)| line != wanted);
    let first_shown = differs.unwrap_or(0).saturating_sub(5);

    let mut text = String::from("The nearest text is:\n");
    for (index, line) in near.iter().enumerate().skip(first_shown) {
        if text.len() > MAX_SHOWN_BYTES / 2 {
            text += "…\n";
            break;
        }
        let _ = writeln!(text, "{}|{}", start + index + 1, excerpt(line, wanted[index]));
    }
    if let Some(index) = differs {
        let (line, wanted) = (near[index], wanted[index]);
        let _ = writeln!(text, "Line {} differs (· is a space, → a tab):", start + index + 1);
        let _ = writeln!(
            text,
            "file:  {}\nyours: {}",
            visible(&excerpt(line, wanted)),
            visible(&excerpt(wanted, line))
        );
    }
    text + "Copy the file's text exactly."
}

/// The start at which most wanted lines are in place, spacing aside.
fn by_shared_lines(lines: &[&str], wanted: &[&str]) -> Option<usize> {
    let mut clues: HashMap<&str, Vec<usize>> = HashMap::new();
    let telling =
        wanted.iter().map(|line| line.trim()).enumerate().filter(|(_, line)| line.len() > 2);
    for (index, line) in telling.take(MAX_CLUES) {
        clues.entry(line).or_default().push(index);
    }
    let mut votes: BTreeMap<usize, usize> = BTreeMap::new();
    for (at, line) in lines.iter().map(|line| line.trim()).enumerate() {
        for index in clues.get(line).into_iter().flatten() {
            *votes.entry(at.saturating_sub(*index)).or_default() += line.len();
        }
    }
    votes.into_iter().rev().max_by_key(|&(_, weight)| weight).map(|(start, _)| start)
}

/// The start that lines the longest wanted line up with the one sharing most pairs of bytes with it.
fn by_likeness(lines: &[&str], wanted: &[&str]) -> Option<usize> {
    fn pairs(line: &str) -> impl Iterator<Item = usize> {
        let pairs = line.trim().as_bytes().windows(2);
        pairs.map(|pair| usize::from(pair[0]) << 8 | usize::from(pair[1]))
    }
    let (index, clue) = wanted.iter().enumerate().max_by_key(|(_, line)| line.trim().len())?;
    // For each pair in the clue, the last line in which it was counted.
    let mut counted_in = vec![None; 1 << 16];
    let size = pairs(clue).filter(|&pair| counted_in[pair].replace(usize::MAX).is_none()).count();
    let mut likeness = |at: usize| {
        let is_new = |&pair: &usize| {
            counted_in[pair].as_mut().is_some_and(|last| std::mem::replace(last, at) != at)
        };
        let shared = pairs(lines[at]).filter(is_new).count();
        // The clue may be part of a line, so extra length counts only a little against one.
        let excess = lines[at].trim().len().abs_diff(clue.trim().len()).min(2 * size);
        shared as f32 / (size + excess / 4).max(1) as f32
    };
    let scored = (0..lines.len()).rev().map(|at| (likeness(at), at));
    let (score, at) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (score >= MIN_LIKENESS).then(|| at.saturating_sub(index))
}

/// A long line is shown from just before where it parts from `other`.
fn excerpt(line: &str, other: &str) -> String {
    if first_chars(line, MAX_LINE_CHARS).len() == line.len() {
        return line.into();
    }
    let from = line.find(first_chars(other.trim_start(), 12)).unwrap_or(0);
    let shared =
        line[from..].bytes().zip(other.trim_start().bytes()).take_while(|(a, b)| a == b).count();
    let start = line.floor_char_boundary((from + shared).saturating_sub(MAX_LINE_CHARS / 3));
    let shown = first_chars(&line[start..], MAX_LINE_CHARS);
    let dots = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{shown}{}", dots(start > 0), dots(start + shown.len() < line.len()))
}

fn visible(line: &str) -> String {
    let show = |character: char| match character {
        ' ' => "·".into(),
        '\t' => "→".into(),
        '\u{200B}'..='\u{200F}' | '\u{FEFF}' => character.escape_unicode().to_string(),
        _ if character.is_whitespace() || character.is_control() => {
            character.escape_unicode().to_string()
        }
        _ => character.to_string(),
    };
    line.chars().map(show).collect()
}
