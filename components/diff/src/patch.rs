//! One file's difference, in git's format.

use std::fmt::Write;

use holdall_sdk::Result;
use holdall_sdk::host::history::{self, Difference, Side};
use holdall_text::changed_runs;

use crate::binary;

const CONTEXT: usize = 3;

pub(crate) struct FilePatch<'a> {
    difference: &'a Difference,
    /// Before and after, each empty if there is no file. None if one of them is no longer to be had.
    contents: Option<[Vec<u8>; 2]>,
}

impl<'a> FilePatch<'a> {
    pub(crate) fn of(difference: &'a Difference) -> Result<Self> {
        let load = |side: &Option<Side>| {
            side.as_ref().map_or(Ok(Some(Vec::new())), |it| {
                history::content_at(&difference.path, &it.version)
            })
        };
        Ok(Self {
            difference,
            contents: load(&difference.before)?.zip(load(&difference.after)?).map(Into::into),
        })
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.contents.is_some()
    }

    /// The lines that are added and removed, if it is text.
    pub(crate) fn counts(&self) -> Option<(usize, usize)> {
        let [old, new] = self.contents.as_ref()?;
        let [old, new] = [lines_of(old)?, lines_of(new)?];
        let runs = changed_runs(old.into_iter(), new.into_iter());
        Some((runs.iter().map(|it| it.1.len()).sum(), runs.iter().map(|it| it.0.len()).sum()))
    }

    /// For a program, it has binary content too.
    pub(crate) fn text(&self, is_for_a_program: bool) -> String {
        let Difference { path, before, after, is_contested } = self.difference;
        let note = format!("someone else has changed {path} too");
        let Some([old, new]) = &self.contents else {
            // git passes over a line between two files' patches.
            return format!("[Not shown, since {note}.]\n");
        };
        let mut text = if *is_contested {
            format!("[This has their work in it, since {note}.]\n")
        } else {
            String::new()
        };
        let sides =
            [before.as_ref().map(|it| (it, &old[..])), after.as_ref().map(|it| (it, &new[..]))];
        match sides {
            // git has no one patch from a file to a link.
            [Some(from), Some(to)] if from.0.is_link != to.0.is_link => {
                [[Some(from), None], [None, Some(to)]]
                    .into_iter()
                    .for_each(|it| print(&mut text, path, it, is_for_a_program));
            }
            sides => print(&mut text, path, sides, is_for_a_program),
        }
        text
    }
}

fn print(text: &mut String, path: &str, sides: [Option<(&Side, &[u8])>; 2], has_binary: bool) {
    let names =
        ["a", "b"].map(|prefix| quoted(&format!("{prefix}/{}", path.trim_start_matches('/'))));
    let modes = sides.map(|side| {
        side.map(|(it, _)| {
            if it.is_link {
                "120000"
            } else if it.is_executable {
                "100755"
            } else {
                "100644"
            }
        })
    });
    let [old, new] = sides.map(|side| side.map_or(&[][..], |(_, content)| content));
    let mode_lines = match modes {
        [None, Some(mode)] => format!("new file mode {mode}\n"),
        [Some(mode), None] => format!("deleted file mode {mode}\n"),
        [Some(old), Some(new)] if old != new => format!("old mode {old}\nnew mode {new}\n"),
        // Only bits have changed that a patch cannot tell of.
        _ if old == new => return,
        _ => String::new(),
    };
    let _ = write!(text, "diff --git {} {}\n{mode_lines}", names[0], names[1]);
    if old == new {
        return;
    }
    let [from, to] = [0, 1].map(|it| if sides[it].is_some() { &*names[it] } else { "/dev/null" });
    match (lines_of(old), lines_of(new)) {
        (Some(old), Some(new)) => {
            let link_mode =
                if modes == [Some("120000"); 2] { "index 0000000..0000000 120000\n" } else { "" };
            // A tab shows where a name with a space in it ends.
            let [from, to] =
                [from, to].map(|it| if it.contains(' ') { format!("{it}\t") } else { it.into() });
            let _ = write!(text, "{link_mode}--- {from}\n+++ {to}\n");
            print_hunks(text, &old, &new);
        }
        _ if has_binary => binary::print(text, sides.map(|side| side.map(|(_, content)| content))),
        _ => _ = writeln!(text, "Binary files {from} and {to} differ"),
    }
}

/// None unless it is UTF-8 text. A result can hold no other bytes.
fn lines_of(content: &[u8]) -> Option<Vec<&str>> {
    Some(
        str::from_utf8(content)
            .ok()
            .filter(|it| !it.contains('\0'))?
            .split_inclusive('\n')
            .collect(),
    )
}

fn print_hunks(text: &mut String, old: &[&str], new: &[&str]) {
    let mut add = |sign: &str, lines: &[&str]| {
        for line in lines {
            text.extend([
                sign,
                line,
                if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" },
            ]);
        }
    };
    let runs = changed_runs(old.iter().copied(), new.iter().copied());
    for hunk in runs.chunk_by(|a, b| b.0.start - a.0.end <= 2 * CONTEXT) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let (lead, tail) = (CONTEXT.min(first.0.start), CONTEXT.min(old.len() - last.0.end));
        let span = |start: usize, end: usize| {
            format!(
                "{},{}",
                start - lead + usize::from(start - lead < end + tail),
                end + tail - (start - lead)
            )
        };
        add(
            "",
            &[&format!(
                "@@ -{} +{} @@\n",
                span(first.0.start, last.0.end),
                span(first.1.start, last.1.end)
            )],
        );
        let mut next = first.0.start - lead;
        for (removed, added) in hunk {
            add(" ", &old[next..removed.start]);
            add("-", &old[removed.clone()]);
            add("+", &new[added.clone()]);
            next = removed.end;
        }
        add(" ", &old[next..next + tail]);
    }
}

/// In C's quotes, if git would not read it right without.
fn quoted(name: &str) -> String {
    let is_special = |it: char| it.is_ascii_control() || matches!(it, '"' | '\\');
    if !name.contains(is_special) {
        return name.into();
    }
    let escaped: String = name
        .chars()
        .map(|it| if is_special(it) { format!("\\{:03o}", it as u32) } else { it.into() })
        .collect();
    format!("\"{escaped}\"")
}
