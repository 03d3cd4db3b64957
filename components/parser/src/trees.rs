//! Parsing a text, with the help of the last few trees.

use std::collections::VecDeque;

use tree_sitter::{InputEdit, Language, Parser, Point, Tree};

use crate::semicolons;

/// Only the files that are being edited need their trees again.
const MAX_KEPT: usize = 8;
/// A tree takes some thirty times the memory of its text.
const MAX_KEPT_TEXT_BYTES: usize = 1 << 20;

pub(crate) struct Trees {
    parser: Parser,
    is_typescript: bool,
    /// Latest first.
    kept: VecDeque<Parsed>,
}

struct Parsed {
    text: String,
    tree: Tree,
}

impl Trees {
    pub(crate) fn new(grammar: &Language) -> Self {
        let mut parser = Parser::new();
        parser.set_language(grammar).expect("tree-sitter knows the grammar's version");
        let is_typescript = grammar.id_for_node_kind("call_signature", true) != 0;
        Self { parser, is_typescript, kept: VecDeque::new() }
    }

    pub(crate) fn parse(&mut self, text: &str) -> Tree {
        let tree = self.parse_as_it_is(text);
        let may_be_misread = self.is_typescript && tree.root_node().has_error();
        let mended = may_be_misread.then(|| semicolons::before_generic_signatures(text)).flatten();
        mended
            .map(|it| self.parse_as_it_is(&it))
            .filter(|it| !it.root_node().has_error())
            .unwrap_or(tree)
    }

    fn parse_as_it_is(&mut self, text: &str) -> Tree {
        if let Some(same) = self.kept.iter().find(|it| it.text == text) {
            return same.tree.clone();
        }
        // How the parser recovers from an error depends on what it reuses, and the same text must
        // always have the same faults. So only trees without errors are reused, or come of reuse.
        let mut sound = self.kept.iter().filter(|it| !it.tree.root_node().has_error());
        let reusable = sound.find_map(|it| it.edited_to(text));
        let mut parse =
            |old: Option<&Tree>| self.parser.parse(text, old).expect("nothing stops it");
        let tree = match reusable.map(|old| parse(Some(&old))) {
            Some(tree) if !tree.root_node().has_error() => tree,
            _ => parse(None),
        };
        self.keep(text, &tree);
        tree
    }

    fn keep(&mut self, text: &str, tree: &Tree) {
        if text.len() <= MAX_KEPT_TEXT_BYTES {
            self.kept.push_front(Parsed { text: text.into(), tree: tree.clone() });
        }
        while self.kept.len() > MAX_KEPT
            || self.kept.iter().map(|it| it.text.len()).sum::<usize>() > MAX_KEPT_TEXT_BYTES
        {
            self.kept.pop_back();
        }
    }
}

impl Parsed {
    /// The tree, told what has changed. None unless most of the text has not.
    fn edited_to(&self, text: &str) -> Option<Tree> {
        let (old, new) = (self.text.as_bytes(), text.as_bytes());
        let prefix = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let ends = old[prefix..].iter().rev().zip(new[prefix..].iter().rev());
        let suffix = ends.take_while(|(a, b)| a == b).count();
        if (prefix + suffix) * 2 < new.len() {
            return None;
        }
        let (old_end, new_end) = (old.len() - suffix, new.len() - suffix);
        let mut tree = self.tree.clone();
        tree.edit(&InputEdit {
            start_byte: prefix,
            old_end_byte: old_end,
            new_end_byte: new_end,
            start_position: point_after(&new[..prefix]),
            old_end_position: point_after(&old[..old_end]),
            new_end_position: point_after(&new[..new_end]),
        });
        Some(tree)
    }
}

fn point_after(text: &[u8]) -> Point {
    let row = text.iter().filter(|&&byte| byte == b'\n').count();
    Point { row, column: text.iter().rev().take_while(|&&byte| byte != b'\n').count() }
}
