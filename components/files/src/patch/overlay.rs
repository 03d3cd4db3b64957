//! The files as a patch leaves them, section by section, before anything is committed.

use holdall_outline::check_still_opens;
use holdall_sdk::host::changes::{Basis, Change};
use holdall_sdk::{Code, Failure, Found, Opened, Result, find, is_link, show};
use holdall_text::{Encoding, folded};

use super::splice;
use super::syntax::{Action, Section};
use holdall_changing::Plan;
use holdall_changing::{Content, Source};
use holdall_changing::{Report, Side};

#[derive(Default)]
pub(super) struct Overlay {
    files: Vec<File>,
    notes: String,
}

struct File {
    /// As it is passed to the commit.
    name: String,
    /// The same for every name that leads to an existing file.
    key: String,
    original: Option<Source>,
    current: Current,
    /// The path is a link that is to be deleted itself.
    is_link: bool,
    /// The file on disk that this one is moved or copied from.
    origin: Option<usize>,
    executable: Option<bool>,
    basis: Basis,
}

enum Current {
    Untouched,
    Absent,
    Holds(Vec<u8>),
}

impl Overlay {
    pub(super) fn apply(&mut self, section: &Section<'_>) -> Result<()> {
        let Section { path, action, hunks, executable } = section;
        if *action == Action::Add {
            let index = self.vacant(path)?;
            let file = &mut self.files[index];
            (file.current, file.executable) =
                (Current::Holds(splice::added_text(hunks).into()), *executable);
            return Ok(());
        }
        if matches!(action, Action::Delete | Action::MoveTo(_)) && is_link(path) {
            return self.remove_link(path, action);
        }

        let is_copy = matches!(action, Action::CopyTo(_));
        let from = self.existing(path, is_copy)?;
        let bytes = self.files[from].patched(section, is_copy, &mut self.notes)?;
        let to = match action {
            Action::Delete
                if !hunks.is_empty() && Content::decode(bytes.clone(), None).text() != Some("") =>
            {
                return Err(Code::NoMatch.because(format!(
                    "{path} holds more than the lines that the patch deletes with it. Read it again."
                )));
            }
            Action::Delete => {
                self.files[from].current = Current::Absent;
                return Ok(());
            }
            Action::MoveTo(target) | Action::CopyTo(target) => {
                if !is_copy {
                    self.files[from].current = Current::Absent;
                }
                let to = self.vacant(target)?;
                let source = &self.files[from];
                let origin = source.origin.or(source.original.is_some().then_some(from));
                self.files[to].origin = origin.filter(|&origin| origin != to);
                to
            }
            Action::Add | Action::Update => from,
        };
        let file = &mut self.files[to];
        (file.current, file.executable) = (Current::Holds(bytes), executable.or(file.executable));
        Ok(())
    }

    fn remove_link(&mut self, path: &str, action: &Action) -> Result<()> {
        if *action != Action::Delete {
            return Err(link_in_the_way(path));
        }
        // The commit does not compare a link's content.
        let link = Source {
            version: String::new(),
            content: Content::Binary(Vec::new()),
            asked_encoding: None,
        };
        let index = self.insert(path.into(), tidy(path), Some(link));
        (self.files[index].current, self.files[index].is_link) = (Current::Absent, true);
        Ok(())
    }

    /// A file that is there now, or was there before the patch if that `suffices`.
    fn existing(&mut self, path: &str, original_suffices: bool) -> Result<usize> {
        let index = match self.position(&tidy(path)) {
            Some(index) => index,
            None => self.load(find(path)?)?,
        };
        match &self.files[index] {
            File { is_link: false, original: Some(_), .. } if original_suffices => Ok(index),
            File { current: Current::Absent, .. } => Err(Code::NotFound.because(format!(
                "{path} is deleted or moved earlier in the patch. Use its new name, or reorder the sections."
            ))),
            _ => Ok(index),
        }
    }

    /// A path at which nothing is now.
    fn vacant(&mut self, path: &str) -> Result<usize> {
        let index = match (self.position(&tidy(path)), Opened::at(path)) {
            (Some(index), _) => Some(index),
            (None, Ok(opened)) if opened.size.is_none() => {
                return Err(Code::Exists.because(format!("{path} is a folder. Use another name.")));
            }
            (None, Ok(opened))
                if opened.path != tidy(path) && folded(&opened.path) == folded(&tidy(path)) =>
            {
                return Err(Code::Exists.because(format!(
                    "on this disk {path} is the same file as {}. To change only how it is spelt, move it to another name first, in a patch of its own.",
                    opened.path
                )));
            }
            (None, Ok(opened)) => self.position(&opened.path),
            (None, Err(failure)) if failure.code == Code::NotFound => {
                return Ok(self.insert(path.into(), tidy(path), None));
            }
            (None, Err(failure)) => return Err(failure),
        };
        match index.map(|index| (index, &self.files[index])) {
            Some((_, File { is_link: true, .. })) => Err(link_in_the_way(path)),
            Some((index, File { current: Current::Absent, .. })) => {
                self.files[index].basis = Basis::Replacement;
                Ok(index)
            }
            _ => Err(Code::Exists.because(format!(
                "{path} already exists. Update it instead, or delete it earlier in the patch."
            ))),
        }
    }

    fn load(&mut self, Found { opened, name, note }: Found) -> Result<usize> {
        if let Some(index) = self.position(&opened.path) {
            return Ok(index);
        }
        self.notes += &note;
        let source = Source::load(&opened, &name)?;
        Ok(self.insert(name, opened.path, Some(source)))
    }

    fn position(&self, key: &str) -> Option<usize> {
        self.files.iter().position(|file| file.key == key)
    }

    fn insert(&mut self, name: String, key: String, original: Option<Source>) -> usize {
        let current = if original.is_some() { Current::Untouched } else { Current::Absent };
        self.files.push(File {
            name,
            key,
            original,
            current,
            is_link: false,
            origin: None,
            executable: None,
            basis: Basis::Amendment,
        });
        self.files.len() - 1
    }

    pub(super) fn into_plan(self, dry_run: Option<bool>) -> Result<Plan> {
        let mut report = Report::new(dry_run);
        report.note(&self.notes);
        let changed: Vec<usize> =
            (0..self.files.len()).filter(|&index| self.files[index].is_changed()).collect();
        for &index in &changed {
            self.check_opens(&self.files[index])?;
            self.describe(index, &mut report);
        }
        let change = |file: &File| Change {
            path: file.name.clone(),
            expected: file.original.as_ref().map(|source| source.version.clone()),
            content: file.bytes().map(Vec::from),
            like: file.origin.map(|origin| self.files[origin].key.clone()),
            executable: file.executable,
        };
        let files = changed.into_iter().map(|index| &self.files[index]);
        Ok(Plan { changes: files.map(|file| (change(file), file.basis)).collect(), report })
    }

    fn check_opens(&self, file: &File) -> Result<()> {
        let moved = file.origin.and_then(|origin| self.files[origin].original_bytes());
        match file.bytes() {
            // A file that was broken before may still be given another name.
            Some(new) if file.original.is_none() && moved == Some(new) => Ok(()),
            Some(new) => check_still_opens(&file.key, file.original_bytes().or(moved), new),
            None => Ok(()),
        }
    }

    fn describe(&self, index: usize, report: &mut Report) {
        let file = &self.files[index];
        let is_moved = |file: &File| file.origin == Some(index) && file.bytes().is_some();
        if file.is_link {
            return report.file(&file.key, None, Side::Link, Side::Absent);
        } else if file.bytes().is_none() && self.files.iter().any(is_moved) {
            return;
        }
        let origin = file.origin.map(|origin| &self.files[origin]);
        let before = origin.unwrap_or(file);
        let verb = origin.map(|origin| {
            let stays = origin.bytes().is_some() && origin.origin.is_none();
            let verb = if stays { "Copied" } else { "Moved" };
            format!("{verb} {}", show::path(&origin.key))
        });
        let new = file.bytes().map(|bytes| Content::decode(bytes.into(), before.encoding()));
        let old = before.original.as_ref().map(|source| &source.content);
        let [old, new] =
            [old, new.as_ref()].map(|it| it.map_or(Side::Absent, |it| it.text().into()));
        report.file(&file.key, verb.as_deref(), old, new);
    }
}

impl File {
    fn original_bytes(&self) -> Option<&[u8]> {
        self.original.as_ref().map(|source| source.content.bytes())
    }

    fn bytes(&self) -> Option<&[u8]> {
        match &self.current {
            Current::Untouched => self.original_bytes(),
            Current::Absent => None,
            Current::Holds(bytes) => Some(bytes),
        }
    }

    fn encoding(&self) -> Option<&'static Encoding> {
        self.original.as_ref()?.encoding()
    }

    fn is_changed(&self) -> bool {
        self.bytes() != self.original_bytes() || self.executable.is_some() && self.bytes().is_some()
    }

    /// Its bytes with a section's hunks applied. Git's copies are of the file `as_it_was`.
    fn patched(
        &self,
        section: &Section<'_>,
        as_it_was: bool,
        notes: &mut String,
    ) -> Result<Vec<u8>> {
        let bytes = self
            .original_bytes()
            .filter(|_| as_it_was)
            .or(self.bytes())
            .unwrap_or_default()
            .to_vec();
        if section.hunks.is_empty() {
            return Ok(bytes);
        }
        let mut content = Content::decode(bytes, self.encoding());
        Ok(splice::apply(content.document(&self.name)?, &section.hunks, &self.name, notes)?.bytes)
    }
}

fn tidy(path: &str) -> String {
    path.trim_start_matches("./").into()
}

fn link_in_the_way(path: &str) -> Failure {
    Code::Unsupported.because(format!(
        "{path} is a symbolic link, which a patch can write through or delete, but not move or replace. Delete it in a patch of its own."
    ))
}
