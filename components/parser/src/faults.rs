//! Syntax errors.

use holdall_parsed::{Fault, Problem, Span};
use tree_sitter::{Node, Tree};

use crate::features;
use crate::query::{Query, Role};

const MAX_FAULTS: usize = 1000;
const BRACKETS: [(char, char); 3] = [('(', ')'), ('[', ']'), ('{', '}')];

/// One error may swallow the rest of a file, and hide a second. So brackets are matched as well.
#[derive(Default)]
struct Findings {
    faults: Vec<Fault>,
    /// For each kind of bracket.
    open: [Vec<Span>; 3],
}

pub(crate) fn of(query: Option<&Query>, tree: &Tree, text: &str) -> Vec<Fault> {
    let mut findings = Findings::default();
    let mut cursor = tree.walk();
    'walk: while findings.faults.len() < MAX_FAULTS {
        let (node, before) = (cursor.node(), findings.faults.len());
        findings.note(node);
        if node.has_error() && cursor.goto_first_child() {
            continue;
        }
        // A missing token that the grammar hides has no node of its own.
        if node.has_error() && findings.faults.len() == before {
            findings.add(Problem::Unexpected, node.byte_range(), "");
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                break 'walk;
            }
        }
    }
    findings.end();
    if findings.faults.is_empty() && tree.root_node().has_error() {
        findings.add(Problem::Missing, innermost_error(tree.root_node()).byte_range(), "");
    }
    if let Some(query) = query.filter(|it| it.roles.contains(&Role::Fault)) {
        let is_fault = |role| (role == Role::Fault).then_some(());
        for ((), span) in features::captured(query, tree, text, is_fault) {
            findings.add(Problem::Unexpected, span, "");
        }
    }
    let mut faults = findings.faults;
    faults.sort_by_key(|fault| fault.span.start);
    faults.truncate(MAX_FAULTS);
    faults
}

fn innermost_error(mut node: Node<'_>) -> Node<'_> {
    while let Some(child) = node.children(&mut node.walk()).find(Node::has_error) {
        node = child;
    }
    node
}

impl Findings {
    fn note(&mut self, node: Node<'_>) {
        if node.is_error() {
            return self.add(Problem::Unexpected, node.byte_range(), "");
        } else if node.is_missing() {
            return self.add(Problem::Missing, node.byte_range(), node.kind());
        } else if node.is_named() {
            return;
        }
        for character in node.kind().chars() {
            for (kind, (opener, closer)) in BRACKETS.into_iter().enumerate() {
                if character == opener {
                    self.open[kind].push(node.byte_range());
                } else if character == closer && self.open[kind].pop().is_none() {
                    self.add(Problem::Unopened, node.byte_range(), &closer.to_string());
                }
            }
        }
    }

    fn end(&mut self) {
        for (spans, (opener, _)) in std::mem::take(&mut self.open).into_iter().zip(BRACKETS) {
            spans
                .into_iter()
                .for_each(|span| self.add(Problem::Unclosed, span, &opener.to_string()));
        }
    }

    fn add(&mut self, problem: Problem, span: Span, token: &str) {
        self.faults.push(Fault { problem, span, token: token.into() });
    }
}
