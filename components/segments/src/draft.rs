//! The edit buffer.
//!
//! Every line that it has ever held has an id, and keeps its own bytes. The file is a sequence of
//! ids, and an edit swaps one run of them for another. So an edit can be undone wherever its lines
//! have since moved to, for as long as they are still side by side. A deletion leaves a line of no
//! bytes to mark the place.

use std::ops::Range;

use holdall_sdk::{Code, Failure, Result};
use holdall_text::{Document, Rewrite, encoding_named};
use serde::{Deserialize, Serialize};

use crate::file::{Saved, missing_ending};

const MAX_EDITS: usize = 1000;

type LineId = u32;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Draft {
    pub(crate) path: String,
    /// Of the file that it was opened from.
    pub(crate) version: String,
    encoding: String,
    /// The file lacks a final line ending. Here every line has one.
    is_open_ended: bool,
    /// The byte order mark, and then the lines.
    pool: Vec<u8>,
    /// Line `n` lies between entries `n` and `n + 1`.
    edges: Vec<u32>,
    /// How many lines the file had.
    originals: LineId,
    order: Vec<LineId>,
    pub(crate) edits: Vec<Edit>,
    /// The report of a verification that passed, if nothing has changed since.
    pub(crate) verified: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Edit {
    pub(crate) summary: String,
    /// Of the segment as it was, so that one that is gone can be asked for.
    pub(crate) name: String,
    /// It inserts, deletes or moves.
    pub(crate) is_structural: bool,
    steps: Vec<Step>,
}

/// Its own inverse, once its runs are exchanged. `added` is never empty.
#[derive(Clone, Serialize, Deserialize)]
struct Step {
    removed: Vec<LineId>,
    added: Vec<LineId>,
    /// It only tidies a neighbour.
    is_aside: bool,
}

/// Lines that have been cut, with their bytes.
pub(crate) struct Cutting(Vec<LineId>);

impl Draft {
    pub(crate) fn open(path: &str, saved: &Saved) -> Result<Self> {
        let (document, ending) = (&saved.document, missing_ending(saved.document.text()));
        let mut draft = Self {
            path: path.into(),
            version: saved.version(),
            encoding: document.format().encoding.name().into(),
            is_open_ended: !ending.is_empty(),
            pool: Vec::new(),
            edges: Vec::new(),
            originals: 0,
            order: Vec::new(),
            edits: Vec::new(),
            verified: None,
        };
        let mut rewrite = document.rewrite();
        rewrite.keep(0..document.text().len());
        rewrite.insert(ending);
        let padded = draft.finish(rewrite)?;
        draft.pool = padded.bytes().into();
        draft.edges = padded.line_edges().into_iter().map(|edge| edge as u32).collect();
        draft.originals = draft.edges.len() as LineId - 1;
        draft.order = (0..draft.originals).collect();
        Ok(draft)
    }

    pub(crate) fn document(&self) -> Result<Document> {
        self.join(self.order.iter().copied())
    }

    /// The file as it was opened.
    pub(crate) fn original(&self) -> Result<Document> {
        self.join(0..self.originals)
    }

    /// What a commit would save.
    pub(crate) fn content(&self) -> Result<Document> {
        let document = self.document()?;
        if !self.is_open_ended {
            return Ok(document);
        }
        let mut rewrite = document.rewrite();
        rewrite.keep(0..holdall_text::lines::split_ending(document.text()).0.len());
        self.finish(rewrite)
    }

    /// The steps that follow belong to this edit.
    pub(crate) fn begin(
        &mut self,
        summary: String,
        name: String,
        is_structural: bool,
    ) -> Result<()> {
        if self.edits.len() == MAX_EDITS {
            return Err(Code::TooLarge
                .because(format!("the buffer holds {MAX_EDITS} edits. Commit them first.")));
        }
        self.edits.push(Edit { summary, name, is_structural, steps: Vec::new() });
        self.verified = None;
        Ok(())
    }

    /// `text` is whole lines. Those that stay the same keep their bytes.
    pub(crate) fn replace(&mut self, lines: Range<usize>, text: &str) -> Result<()> {
        self.rewrite(lines, text, false)
    }

    /// As [`Draft::replace`], for a change that is not what the edit is about.
    pub(crate) fn tidy(&mut self, lines: Range<usize>, text: &str) -> Result<()> {
        self.rewrite(lines, text, true)
    }

    pub(crate) fn cut(&mut self, lines: Range<usize>) -> Cutting {
        let mark = self.add_line(&[]);
        Cutting(self.swap(lines, vec![mark], false))
    }

    pub(crate) fn put(&mut self, line: usize, Cutting(ids): Cutting) {
        self.swap(line..line, ids, false);
    }

    /// The latest edit to any of these lines.
    pub(crate) fn latest_edit_of(&self, lines: Range<usize>) -> Option<usize> {
        let ids: std::collections::HashSet<_> = self.order[self.places(lines)].iter().collect();
        let touches = |step: &Step| !step.is_aside && step.added.iter().any(|id| ids.contains(id));
        self.edits.iter().rposition(|edit| edit.steps.iter().any(touches))
    }

    /// Takes an edit back, and gives the lines that return. None, with nothing changed, if a later
    /// edit has come between its lines.
    pub(crate) fn undo(&mut self, index: usize) -> Option<Range<usize>> {
        let (mut order, mut edits) = (self.order.clone(), self.edits.clone());
        let Edit { steps, .. } = edits.remove(index);
        for Step { removed, added, .. } in steps.iter().rev() {
            substitute(&mut order, added, removed).then_some(())?;
            // A later edit may have moved these lines as a whole.
            for later in edits[index..].iter_mut().flat_map(|edit| &mut edit.steps) {
                substitute(&mut later.removed, added, removed);
                substitute(&mut later.added, added, removed);
            }
        }
        (self.order, self.edits, self.verified) = (order, edits, None);
        let returned =
            steps.iter().find(|step| !step.is_aside).map_or(&[][..], |step| &step.removed);
        let mut live = returned.iter().filter(|&&id| !self.line(id).is_empty()).peekable();
        let start = self.live().position(|(_, id)| Some(&&id) == live.peek()).unwrap_or(0);
        Some(start..start + live.count())
    }

    pub(crate) fn undo_all(&mut self) {
        (self.order, self.verified) = ((0..self.originals).collect(), None);
        self.edits.clear();
    }

    fn rewrite(&mut self, lines: Range<usize>, text: &str, is_aside: bool) -> Result<()> {
        if lines.is_empty() && text.is_empty() {
            return Ok(());
        }
        let old = self.document()?;
        let (old_lines, mut rewrite) = (holdall_outline::Lines::new(old.text()), old.rewrite());
        let bytes = old_lines.bytes(lines.clone());
        rewrite.keep(0..bytes.start);
        rewrite.replace(bytes.clone(), text);
        rewrite.keep(bytes.end..old.text().len());
        let new = self.finish(rewrite)?;
        let (edges, after) = (new.line_edges(), old_lines.count() - lines.end);
        let edges = edges
            .get(lines.start..edges.len().saturating_sub(after))
            .ok_or_else(|| self.unfit())?;
        let mut added: Vec<_> =
            edges.windows(2).map(|it| self.add_line(&new.bytes()[it[0]..it[1]])).collect();
        if added.is_empty() {
            added.push(self.add_line(&[]));
        }
        self.swap(lines, added, is_aside);
        Ok(())
    }

    fn swap(&mut self, lines: Range<usize>, added: Vec<LineId>, is_aside: bool) -> Vec<LineId> {
        let removed: Vec<_> = self.order.splice(self.places(lines), added.clone()).collect();
        if let Some(edit) = self.edits.last_mut() {
            edit.steps.push(Step { removed: removed.clone(), added, is_aside });
        }
        removed
    }

    /// Where lines stand in `order`, without the marks of deletions at either end.
    fn places(&self, lines: Range<usize>) -> Range<usize> {
        let place = |line| self.live().nth(line).map_or(self.order.len(), |(place, _)| place);
        let start = place(lines.start);
        start..if lines.is_empty() { start } else { place(lines.end - 1) + 1 }
    }

    fn live(&self) -> impl Iterator<Item = (usize, LineId)> {
        self.order.iter().copied().enumerate().filter(|&(_, id)| !self.line(id).is_empty())
    }

    fn line(&self, id: LineId) -> &[u8] {
        &self.pool[self.edges[id as usize] as usize..self.edges[id as usize + 1] as usize]
    }

    fn add_line(&mut self, bytes: &[u8]) -> LineId {
        self.pool.extend(bytes);
        self.edges.push(self.pool.len() as u32);
        self.edges.len() as LineId - 2
    }

    fn join(&self, ids: impl Iterator<Item = LineId>) -> Result<Document> {
        let mut bytes = self.pool[..self.edges[0] as usize].to_vec();
        ids.for_each(|id| bytes.extend(self.line(id)));
        self.decode(bytes)
    }

    fn finish(&self, rewrite: Rewrite<'_>) -> Result<Document> {
        let unwritable = |fault: holdall_text::Unwritable| {
            Code::Unsupported.because(fault.explain(&self.path, &self.encoding))
        };
        self.decode(rewrite.finish().map_err(unwritable)?.bytes)
    }

    fn decode(&self, bytes: Vec<u8>) -> Result<Document> {
        Document::decode(bytes, encoding_named(&self.encoding)).map_err(|_| self.unfit())
    }

    fn unfit(&self) -> Failure {
        Code::Unsupported
            .because(format!("{} would no longer read as the same lines. Use edit.", self.path))
    }
}

/// Puts `new` in the place of the run `old`. False if that run is not there.
fn substitute(ids: &mut Vec<LineId>, old: &[LineId], new: &[LineId]) -> bool {
    let start = ids.iter().position(|id| Some(id) == old.first());
    let start = start.filter(|&start| ids[start..].starts_with(old));
    start.map(|start| drop(ids.splice(start..start + old.len(), new.iter().copied()))).is_some()
}
