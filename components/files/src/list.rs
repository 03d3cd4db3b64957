//! The `list` tool.

use std::fmt::Write;
use std::ops::Range;

use holdall_sdk::{Call, Code, Entry, Found, Kind, Opened, Result, budget, find, show};

use crate::ListRequest;

const MAX_ENTRIES: usize = 1000;
/// Kept free for the closing note, and on each folder's line for what is left out of it.
const NOTE_BYTES: usize = 600;
const FOLDER_NOTE_BYTES: usize = 36;

pub(crate) fn list(request: &ListRequest) -> Result<String> {
    let Found { opened: top, name, note } = find(request.path.as_deref().unwrap_or("."))?;
    if top.size.is_some() && show::is_address(&name) {
        // A skill is read as its main file, and a union as its own listing.
        if Opened::at(&format!("{name}/")).is_ok_and(|it| it.size.is_none()) {
            return list(&ListRequest { path: Some(name + "/"), depth: request.depth });
        }
        let call = Call::to("read").text("file_path", &*name);
        return Err(Code::Unsupported
            .because(format!("list does not work on {name}. See what it holds with {call}")));
    } else if top.size.is_some() {
        let call = Call::to("read").text("file_path", &*name);
        return Err(Code::InvalidArgument.because(format!("{name} is a file. Read it with {call}")));
    }
    let mut tree = Tree {
        folders: vec![Folder::read(&top, String::new())?],
        entries_left: MAX_ENTRIES,
        bytes_left: budget().saturating_sub(NOTE_BYTES + 2 * top.path.len()),
        top,
    };
    let mut level = 0..1;
    for depth_left in (0..request.depth.unwrap_or(1).max(1)).rev() {
        tree.fill(level.clone());
        if depth_left == 0 || level.is_empty() {
            break;
        }
        level = tree.descend(level);
    }

    let mut text = note;
    tree.print(0, &mut text);
    text += &tree.closing();
    text.truncate(text.trim_end_matches('\n').len());
    Ok(text)
}

struct Tree {
    top: Opened,
    /// Level by level.
    folders: Vec<Folder>,
    entries_left: usize,
    bytes_left: usize,
}

struct Folder {
    /// From the top.
    path: String,
    /// As many as could ever be shown.
    entries: Vec<Entry>,
    total: usize,
    /// One for each of the first entries.
    lines: Vec<Line>,
}

struct Line {
    text: String,
    /// The entry's place in [`Tree::folders`], if it was opened.
    opened: Option<usize>,
}

impl Folder {
    fn read(top: &Opened, path: String) -> Result<Self> {
        let mut entries = top.entries(if path.is_empty() { "." } else { &path })?;
        entries.sort_by_key(|entry| entry.kind != Kind::Folder);
        let total = entries.len();
        entries.truncate(MAX_ENTRIES + 1);
        Ok(Self { path, entries, total, lines: Vec::new() })
    }

    fn path_of(&self, entry: &Entry) -> String {
        if self.path.is_empty() { entry.name.clone() } else { show::join(&self.path, &entry.name) }
    }

    fn left_out(&self) -> usize {
        self.total - self.lines.len()
    }
}

impl Tree {
    /// Takes entries from the folders of a level in turn, so that a huge one crowds out no other.
    fn fill(&mut self, level: Range<usize>) {
        for round in 0..MAX_ENTRIES {
            let mut any = false;
            for folder in &mut self.folders[level.clone()] {
                let Some(entry) = folder.entries.get(round) else { continue };
                let text = describe(&self.top, &folder.path_of(entry), entry.kind);
                let cost =
                    text.len() + if entry.kind == Kind::Folder { FOLDER_NOTE_BYTES } else { 1 };
                if self.entries_left == 0 || cost > self.bytes_left {
                    self.entries_left = 0;
                    return;
                }
                self.entries_left -= 1;
                self.bytes_left -= cost;
                folder.lines.push(Line { text, opened: None });
                any = true;
            }
            if !any {
                return;
            }
        }
    }

    /// Opens the subfolders shown in a level, which make the next.
    fn descend(&mut self, level: Range<usize>) -> Range<usize> {
        let (start, mut next) = (self.folders.len(), Vec::new());
        for folder in &mut self.folders[level] {
            for index in 0..folder.lines.len() {
                let entry = &folder.entries[index];
                if entry.kind != Kind::Folder {
                    break;
                }
                let below = (!holdall_text::VERSION_CONTROL.contains(&&*entry.name))
                    .then(|| Folder::read(&self.top, folder.path_of(entry)));
                let line = &mut folder.lines[index];
                match below {
                    Some(Ok(below)) => {
                        line.opened = Some(start + next.len());
                        next.push(below);
                    }
                    Some(Err(_)) => line.text += "  (cannot be read)",
                    None => line.text += "  (not opened)",
                }
            }
        }
        self.folders.extend(next);
        start..self.folders.len()
    }

    fn print(&self, index: usize, text: &mut String) {
        for line in &self.folders[index].lines {
            let _ = match line.opened.map_or(0, |below| self.folders[below].left_out()) {
                0 => writeln!(text, "{}", line.text),
                left_out => writeln!(text, "{}  ({left_out} not shown)", line.text),
            };
            if let Some(below) = line.opened {
                self.print(below, text);
            }
        }
    }

    fn closing(&self) -> String {
        let Some(cut) = self.folders.iter().find(|folder| folder.left_out() > 0) else {
            return if self.folders[0].total == 0 {
                "[The folder is empty.]".into()
            } else {
                String::new()
            };
        };
        let path = show::join(&self.top.path, &cut.path);
        let call = if cut.path.is_empty() {
            // Listing it again would show the same entries, whereas glob pages.
            let has_more_folders = cut.entries[cut.lines.len()].kind == Kind::Folder;
            let pattern = if has_more_folders { "*" } else { "./*" };
            Call::to("glob").text("pattern", pattern).text("path", &*path).number("head_limit", 0)
        } else {
            Call::to("list").text("path", &*path)
        };
        let left_out: usize = self.folders.iter().map(Folder::left_out).sum();
        format!("… {left_out} more did not fit. Continue with {call}")
    }
}

fn describe(top: &Opened, relative: &str, kind: Kind) -> String {
    let detail = match kind {
        Kind::Folder => "/".into(),
        Kind::File => format!(
            "  {}",
            top.size_of(relative).map_or_else(|| "(cannot be read)".into(), show::size)
        ),
        Kind::Link => format!(" -> {}", show::path(&top.target_of(relative).unwrap_or_default())),
        Kind::Fifo => "  (FIFO)".into(),
        Kind::Socket => "  (socket)".into(),
        Kind::Device => "  (device)".into(),
    };
    format!("{}{detail}", show::path(&show::join(&top.path, relative)))
}
