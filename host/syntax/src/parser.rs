//! Parsing, and not parsing again.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use holdall_workspace::{Code, Interrupt, Result, locked};
use tree_sitter::{InputEdit, ParseOptions, Point, Tree};

use crate::{Fault, Feature, Language, Outline, Span, faults, features, outline};

pub const MAX_BYTES: usize = 16 << 20;
/// Weighed in bytes of text, of which a tree takes some forty times the memory. Only the files that
/// are being edited need theirs again.
const KEPT_TREES: Room = Room { entries: 8, weight: 1 << 20 };
/// Weighed in items and comments.
const KEPT_OUTLINES: Room = Room { entries: 64, weight: 100_000 };

struct Room {
    entries: usize,
    weight: usize,
}

#[derive(Default)]
pub struct Parser {
    /// Latest first, as are `outlines`.
    trees: Mutex<VecDeque<Parsed>>,
    outlines: Mutex<VecDeque<(blake3::Hash, Arc<Outline>)>>,
}

#[derive(Clone)]
struct Parsed {
    language: &'static str,
    text: Arc<str>,
    tree: Tree,
}

impl Parser {
    pub fn outline(
        &self,
        language: &Language,
        text: &str,
        interrupt: Interrupt<'_>,
    ) -> Result<Arc<Outline>> {
        let mut hasher = blake3::Hasher::new();
        let key = hasher.update(language.name.as_bytes()).update(&[0]).update(text.as_bytes());
        let key = key.finalize();
        if let Some((_, known)) = locked(&self.outlines).iter().find(|(it, _)| *it == key) {
            return Ok(Arc::clone(known));
        }
        let tree = self.tree(language, text, interrupt)?;
        let outline = Arc::new(outline::of(language.query(), &tree, text, interrupt)?);
        let latest = (key, Arc::clone(&outline));
        keep(&self.outlines, latest, KEPT_OUTLINES, |(_, it)| it.items.len() + it.comments.len());
        Ok(outline)
    }

    pub fn faults(
        &self,
        language: &Language,
        text: &str,
        interrupt: Interrupt<'_>,
    ) -> Result<Vec<Fault>> {
        faults::of(language, &self.tree(language, text, interrupt)?, text, interrupt)
    }

    pub fn features(
        &self,
        language: &Language,
        text: &str,
        interrupt: Interrupt<'_>,
    ) -> Result<Vec<(Feature, Span)>> {
        features::of(language.query(), &self.tree(language, text, interrupt)?, text, interrupt)
    }

    fn tree(&self, language: &Language, text: &str, interrupt: Interrupt<'_>) -> Result<Tree> {
        if text.len() > MAX_BYTES {
            let limit = MAX_BYTES >> 20;
            return Err(Code::TooLarge
                .because(format!("files up to {limit} MiB can be parsed. Use read and edit.")));
        }
        let mut earlier: Vec<Parsed> = locked(&self.trees).iter().cloned().collect();
        earlier.retain(|it| it.language == language.name);
        if let Some(same) = earlier.iter().find(|it| *it.text == *text) {
            return Ok(same.tree.clone());
        }
        // How the parser recovers from an error depends on what it reuses, and the same text must
        // always have the same faults. So only trees without errors are reused, or come of reuse.
        let sound = earlier.into_iter().filter(|it| !it.tree.root_node().has_error());
        let reusable = sound.into_iter().find_map(|it| it.edited_to(text));
        let tree = match reusable.map(|old| parse(language, text, Some(&old), interrupt)) {
            Some(Ok(tree)) if !tree.root_node().has_error() => tree,
            _ => parse(language, text, None, interrupt)?,
        };
        let parsed = Parsed { language: language.name, text: text.into(), tree: tree.clone() };
        keep(&self.trees, parsed, KEPT_TREES, |it| it.text.len());
        Ok(tree)
    }
}

impl Parsed {
    /// The tree, told what has changed. None unless most of the text has not.
    fn edited_to(mut self, text: &str) -> Option<Tree> {
        let (old, new) = (self.text.as_bytes(), text.as_bytes());
        let prefix = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let ends = old[prefix..].iter().rev().zip(new[prefix..].iter().rev());
        let suffix = ends.take_while(|(a, b)| a == b).count();
        if (prefix + suffix) * 2 < new.len() {
            return None;
        }
        let (old_end, new_end) = (old.len() - suffix, new.len() - suffix);
        self.tree.edit(&InputEdit {
            start_byte: prefix,
            old_end_byte: old_end,
            new_end_byte: new_end,
            start_position: point_after(&new[..prefix]),
            old_end_position: point_after(&old[..old_end]),
            new_end_position: point_after(&new[..new_end]),
        });
        Some(self.tree)
    }
}

fn point_after(text: &[u8]) -> Point {
    let row = text.iter().filter(|&&byte| byte == b'\n').count();
    Point { row, column: text.iter().rev().take_while(|&&byte| byte != b'\n').count() }
}

fn parse(
    language: &Language,
    text: &str,
    old: Option<&Tree>,
    interrupt: Interrupt<'_>,
) -> Result<Tree> {
    let failed = || Code::Internal.because(format!("the {} parser failed.", language.name));
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&language.grammar()).map_err(|_| failed())?;
    let mut check = |_: &_| carry_on(interrupt);
    let options = ParseOptions::new().progress_callback(&mut check);
    let mut read = |at: usize, _| text.as_bytes().get(at..).unwrap_or_default();
    let tree = parser.parse_with_options(&mut read, old, Some(options));
    interrupt().and(tree.ok_or_else(failed))
}

pub(crate) fn carry_on(interrupt: Interrupt<'_>) -> ControlFlow<()> {
    if interrupt().is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
}

/// Adds an entry, and drops the oldest ones for which there is no room.
fn keep<T>(kept: &Mutex<VecDeque<T>>, latest: T, room: Room, weight: impl Fn(&T) -> usize) {
    let mut kept = locked(kept);
    if weight(&latest) <= room.weight {
        kept.push_front(latest);
    }
    while kept.len() > room.entries || kept.iter().map(&weight).sum::<usize>() > room.weight {
        kept.pop_back();
    }
}
