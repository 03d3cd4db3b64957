//! Level 2: reading what a compiler or a service's checker says.

use holdall_outline::{Fault, Lines, Shape, Verdict};
use holdall_sdk::host::checkers::{self, Report};
use holdall_sdk::{Code, Opened, Result, show};
use holdall_text::lines::first_chars;

use super::Outcome;
use crate::file::File;

/// After one of these a service fails for want of what a real start has, with its file accepted.
const ACCEPTED: &[&str] =
    &["syntax is ok", "no hostkeys available", "Missing privilege separation directory"];
/// A line with one of these is no error, even from a checker that fails.
const REMARKS: &[&str] =
    &["warning", "note:", "Warning:", "Deprecated", "[warn]", "from ", "required from"];
/// The checker gave up before it reached the code.
const GAVE_UP: &[&str] = &["fatal error:"];

/// What a checker said that is an error.
struct Errors {
    here: Vec<Fault>,
    /// In other files, or with no place.
    elsewhere: Vec<String>,
}

/// Gives the outcome, and the program if one ran. `old` is the file before its edits.
pub(super) fn check(
    file: &File<'_>,
    opened: &Opened,
    new: &[u8],
    old: Option<(&[u8], &str)>,
) -> Result<(Outcome, Option<String>)> {
    let run = |bytes: &[u8]| {
        checkers::check(&opened.handle, &file.language.name, &as_whole_file(file, bytes))
    };
    let reports = run(new).and_then(|after| {
        let before = old.filter(|_| !accepts(&after)).map(|(bytes, _)| run(bytes)).transpose()?;
        Ok((before, after))
    });
    match reports {
        Ok((before, after)) => {
            Ok((judge(file, before.as_ref().zip(old.map(|it| it.1)), &after), Some(after.program)))
        }
        Err(failure) if failure.code == Code::Cancelled => Err(failure),
        Err(failure) => Ok((Outcome::NotRun(failure.message), None)),
    }
}

fn accepts(report: &Report) -> bool {
    report.passed || ACCEPTED.iter().any(|sign| report.output.contains(sign))
}

fn judge(file: &File<'_>, before: Option<(&Report, &str)>, after: &Report) -> Outcome {
    let (old_text, had_passed) =
        before.map_or(("", false), |(report, text)| (text, accepts(report)));
    let old = before.map(|(report, text)| errors(report, file.path, &Lines::new(text)));
    let Errors { here: old_here, elsewhere: old_elsewhere } =
        old.unwrap_or(Errors { here: Vec::new(), elsewhere: Vec::new() });
    let Errors { mut here, mut elsewhere } = errors(after, file.path, &file.lines);
    let has_given_up =
        here.iter().any(|it| GAVE_UP.iter().any(|sign| it.message.starts_with(sign)));
    elsewhere.retain(|line| !old_elsewhere.contains(line));

    // Mending a caller in another file is a commit of its own, so such an error cannot block this one.
    let (located, unplaced): (Vec<_>, Vec<_>) = elsewhere.iter().partition(|line| is_located(line));
    let remark = located.first().map(|first| {
        format!(
            " It brings {} to other files, first: {}",
            show::count(located.len() as u64, "error"),
            first_chars(first, 200)
        )
    });
    let first_line = || {
        first_chars(
            after
                .output
                .lines()
                .find(|it| it.contains("rror"))
                .or(after.output.lines().next())
                .unwrap_or_default(),
            200,
        )
    };
    if here.is_empty() && located.is_empty() && !accepts(after) {
        if !had_passed && (unplaced.is_empty() || before.is_none()) {
            return Outcome::NotRun(format!(
                "it fails for a reason outside this file: {}",
                first_line()
            ));
        }
        let changed = (0..file.lines.count())
            .zip(old_text.lines().chain([""]))
            .find(|&(line, old)| file.lines.get(line) != old);
        here.push(Fault::at(
            &file.lines,
            changed.map_or(0, |(line, _)| line),
            unplaced.first().map_or(first_line(), |it| it),
        ));
    }
    let mut verdict = Verdict::between((old_text, old_here), (file.lines.text, here));
    if has_given_up && verdict.added.is_empty() {
        return Outcome::NotRun(format!(
            "it stops early, with or without the edits: {}",
            first_line()
        ));
    }
    // A checker that failed must not seem to have found all well.
    verdict.earlier = verdict
        .earlier
        .max(usize::from(!accepts(after) && verdict.added.is_empty() && remark.is_none()));
    Outcome::Ran { verdict, remark: remark.unwrap_or_default() }
}

fn errors(report: &Report, path: &str, lines: &Lines<'_>) -> Errors {
    let mut errors = Errors { here: Vec::new(), elsewhere: Vec::new() };
    let output: Vec<&str> =
        if accepts(report) { Vec::new() } else { report.output.lines().collect() };
    for (index, line) in output.iter().enumerate() {
        let Some((number, message)) = locate(line, path) else {
            // Quoted code is indented, and summaries change with every error.
            let is_error = !line.starts_with([' ', '\t'])
                && !is_remark(line)
                && (is_located(line) || line.contains(": "));
            errors.elsewhere.extend(is_error.then(|| (*line).to_owned()));
            continue;
        };
        // Node gives the place, then the code, and then the error.
        let later = || output[index..].iter().find(|it| it.contains("Error:")).copied();
        let message = Some(&*message).filter(|it| !it.is_empty()).or_else(later).unwrap_or("error");
        if !is_remark(message) {
            let line = number.clamp(1, lines.count().max(1)) - 1;
            // A line with an error from before may well be edited, and keep it.
            errors
                .here
                .push(Fault::at(lines, line, message.trim_start_matches("error: ")).anywhere());
        }
    }
    errors
}

fn is_remark(text: &str) -> bool {
    REMARKS.iter().any(|sign| {
        text.starts_with(sign)
            || text.contains(&format!(": {sign}"))
            || text.starts_with(&format!("In file included {sign}"))
    })
}

/// Whether a line starts with some file and a line number.
fn is_located(line: &str) -> bool {
    let (path, rest) = line.split_once([':', '(']).unwrap_or_default();
    !path.contains(' ') && path.contains('.') && rest.starts_with(|it: char| it.is_ascii_digit())
}

/// The line number and the message, in any of `F:1:2: M`, `F(1,2): M`, `F: line 1: M` and `M in F on line 1`.
fn locate(line: &str, path: &str) -> Option<(usize, String)> {
    let name = path.rsplit('/').next().unwrap_or(path);
    let place = |(at, _): (usize, &str)| {
        let (before, after) = (&line[..at], &line[at + name.len()..]);
        // The checker's path may start at any folder above the file.
        let mut tails = path
            .match_indices('/')
            .map(|(slash, _)| slash + 1)
            .chain([0])
            .map(|start| &path[start..path.len() - name.len()]);
        let before = tails.find_map(|folder| {
            let rest = before.strip_suffix(folder)?;
            Some(rest.strip_suffix("./").unwrap_or(rest))
                .filter(|rest| rest.is_empty() || rest.ends_with([' ', '"']))
        })?;
        let rest = [":", "(", ": line ", " line ", " on line "]
            .iter()
            .filter_map(|it| after.strip_prefix(it))
            .find(|it| it.starts_with(|it: char| it.is_ascii_digit()))?;
        let number = rest.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()?;
        let message =
            rest.trim_start_matches(|it: char| it.is_ascii_digit() || ":,) ".contains(it));
        // nginx starts with the time and its process.
        let lead = before.rsplit(": ").next().unwrap_or(before).trim().trim_end_matches(" in");
        Some((number, if message.is_empty() { lead.into() } else { message.into() }))
    };
    // A message may name another line, between the start and the end.
    let mut places = line.match_indices(name).filter_map(|it| Some((it.0, place(it)?)));
    let first = places.next()?;
    Some(if line[..first.0].contains(' ') { places.last().unwrap_or(first).1 } else { first.1 })
}

/// nginx checks only a whole configuration. What is added stays on the first line and the last.
fn as_whole_file(file: &File<'_>, bytes: &[u8]) -> Vec<u8> {
    let has = |names: &[&str]| {
        file.segments
            .iter()
            .any(|it| names.contains(&it.name.split(' ').next().unwrap_or_default()))
    };
    let (opening, closing) = match file.language.shape {
        Shape::Nginx if has(&["events"]) => ("", ""),
        Shape::Nginx if has(&["http", "stream", "load_module"]) => ("events {} ", ""),
        Shape::Nginx if has(&["server", "upstream", "map", "types", "log_format"]) => {
            ("events {} http { ", "}\n")
        }
        Shape::Nginx if has(&["location", "listen", "server_name"]) => {
            ("events {} http { server { ", "} }\n")
        }
        Shape::Nginx => ("events {} http { server { location / { ", "} } }\n"),
        _ => ("", ""),
    };
    [opening.as_bytes(), bytes, closing.as_bytes()].concat()
}

#[cfg(test)]
mod tests {
    use super::locate;

    #[test]
    fn finds_the_line_however_a_checker_writes_it() {
        for line in [
            "src/a.x:12:3: bad thing",
            "./a.x:12: bad thing",
            "src/a.x(12,3): bad thing",
            "src/a.x: line 12: bad thing",
            "Parse error: bad thing in src/a.x on line 12",
            "2026/01/02 [emerg] 7#7: bad thing in src/a.x:12",
        ] {
            assert_eq!(locate(line, "src/a.x"), Some((12, "bad thing".into())), "{line}");
        }
        assert_eq!(locate("lib/a.x:12: elsewhere", "src/a.x"), None);
        assert_eq!(locate("src/data.x:12: elsewhere", "src/a.x"), None);
    }
}
