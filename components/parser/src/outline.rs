//! The definitions in a file, found from the root down without looking into statements.

use holdall_parsed::{Feature, Item, Outline, Span};
use tree_sitter::{Node, QueryCursor, StreamingIterator, Tree};

use crate::query::{Query, Role};

/// Nodes deeper than this belong to the item around them.
const MAX_NESTING: u8 = 48;
/// The kind of a statement that no pattern describes.
const CODE: &str = "code";
/// These have members only if they hold a definition of a function or a type.
const OPAQUE: &[&str] = &["function", "method", "callback", "block", "object"];
/// And these do not count as one.
const MINOR: &[&str] = &[CODE, "variable", "constant", "static", "imports", "invocation", "type"];

/// What the first pattern to match says of a node.
struct Verdict<'t> {
    role: Role,
    name: Span,
    owner: Span,
    detail: Span,
    body: Option<Node<'t>>,
}

struct Walk<'a> {
    query: &'a Query,
    text: &'a str,
    cursor: QueryCursor,
    outline: Outline,
}

#[derive(Clone, Copy)]
struct Level {
    /// In items.
    depth: u8,
    /// In nodes.
    nesting: u8,
}

pub(crate) fn of(query: &Query, tree: &Tree, text: &str) -> Outline {
    let mut cursor = QueryCursor::new();
    cursor.set_max_start_depth(Some(0));
    let mut walk = Walk { query, text, cursor, outline: Outline::default() };
    walk.children(tree.root_node(), Level { depth: 0, nesting: 0 });
    walk.outline
}

impl Walk<'_> {
    fn children(&mut self, parent: Node<'_>, level: Level) {
        if level.nesting >= MAX_NESTING {
            return;
        }
        let level = Level { nesting: level.nesting + 1, ..level };
        parent.named_children(&mut parent.walk()).for_each(|child| self.visit(child, level));
    }

    fn visit(&mut self, node: Node<'_>, level: Level) {
        // What the parser could not fit together often holds whole definitions.
        if node.is_error() && node.named_child_count() > 0 {
            return self.children(node, level);
        }
        let (span, first) = (node.byte_range(), self.outline.items.len());
        let Verdict { role, name, owner, detail, body } = self.judge(node);
        let depth = level.depth;
        match role {
            Role::Through => self.children(node, level),
            Role::Attribute => self.outline.attributes.push(span),
            Role::Feature(Feature::Comment) => self.outline.comments.push(span),
            Role::Wrapper => {
                self.children(node, level);
                self.unwrap(first, span, depth);
            }
            Role::Item(kind) => {
                self.outline.items.push(Item {
                    kind: kind.into(),
                    depth,
                    span,
                    name,
                    owner,
                    detail,
                });
                if let Some(body) = body {
                    self.children(body, Level { depth: depth + 1, ..level });
                    self.close(first);
                }
            }
            _ => self.outline.items.push(statement(span, depth)),
        }
    }

    /// Leaves the first definition from `first` on, with the wrapper's range.
    fn unwrap(&mut self, first: usize, span: Span, depth: u8) {
        let mut inner = self.outline.items.split_off(first).into_iter();
        let Some(item) = inner.find(|it| it.depth == depth && it.kind != CODE) else {
            return self.outline.items.push(statement(span, depth));
        };
        self.outline.items.push(Item { span, ..item });
        self.outline.items.extend(inner.take_while(|it| it.depth > depth));
    }

    /// Drops the members of an item in which nothing is defined.
    fn close(&mut self, index: usize) {
        let items = &mut self.outline.items;
        let Some((item, members)) = items[index..].split_first_mut() else { return };
        let is_definition = |it: &Item| !it.name.is_empty() && !MINOR.contains(&&*it.kind);
        if OPAQUE.contains(&&*item.kind) && !members.iter().any(is_definition) {
            match &*item.kind {
                "block" => item.kind = CODE.into(),
                "object" => item.kind = "variable".into(),
                _ => {}
            }
            items.truncate(index + 1);
        }
    }

    fn judge<'t>(&mut self, node: Node<'t>) -> Verdict<'t> {
        let blank =
            || Verdict { role: Role::Helper, name: 0..0, owner: 0..0, detail: 0..0, body: None };
        // An earlier pattern wins, and then the match that takes more of its optional parts.
        let (mut best, mut best_rank) = (blank(), (usize::MAX, 0));
        let mut matches = self.cursor.matches(&self.query.compiled, node, self.text.as_bytes());
        while let Some(found) = matches.next() {
            let rank = (found.pattern_index, usize::MAX - found.captures().len());
            let mut verdict = blank();
            for capture in found.captures() {
                match self.query.roles[capture.index as usize] {
                    // One declaration may have several names.
                    Role::Name if !verdict.name.is_empty() => {
                        verdict.name.end = capture.node.end_byte()
                    }
                    Role::Name => verdict.name = capture.node.byte_range(),
                    Role::Declarator => verdict.name = core(capture.node).byte_range(),
                    Role::Owner => verdict.owner = capture.node.byte_range(),
                    Role::Detail => verdict.detail = capture.node.byte_range(),
                    Role::Body => verdict.body = Some(capture.node),
                    Role::Helper => {}
                    role => verdict.role = role,
                }
            }
            if rank < best_rank {
                (best, best_rank) = (verdict, rank);
            }
        }
        best
    }
}

fn statement(span: Span, depth: u8) -> Item {
    Item { kind: CODE.into(), depth, span, name: 0..0, owner: 0..0, detail: 0..0 }
}

/// The name within `*(*name)(int)`.
fn core(mut declarator: Node<'_>) -> Node<'_> {
    while declarator.kind().ends_with("declarator")
        && let Some(inner) =
            declarator.child_by_field_name("declarator").or(declarator.named_child(0))
    {
        declarator = inner;
    }
    declarator
}
