//! What a query marks at any depth.

use holdall_workspace::{Interrupt, Result};
use tree_sitter::{QueryCursor, QueryCursorOptions, StreamingIterator, Tree};

use crate::Span;
use crate::parser::carry_on;
use crate::query::{Query, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Comment,
    String,
    Reference,
    Command,
}

/// In the order of the text.
pub(crate) fn of(
    query: &Query,
    tree: &Tree,
    text: &str,
    interrupt: Interrupt<'_>,
) -> Result<Vec<(Feature, Span)>> {
    let feature = |role| if let Role::Feature(feature) = role { Some(feature) } else { None };
    captured(query, tree, text, interrupt, feature)
}

pub(crate) fn captured<T: PartialEq>(
    query: &Query,
    tree: &Tree,
    text: &str,
    interrupt: Interrupt<'_>,
    select: impl Fn(Role) -> Option<T>,
) -> Result<Vec<(T, Span)>> {
    let (mut cursor, mut found) = (QueryCursor::new(), Vec::new());
    let mut check = |_: &_| carry_on(interrupt);
    let options = QueryCursorOptions::new().progress_callback(&mut check);
    let mut matches =
        cursor.matches_with_options(&query.compiled, tree.root_node(), text.as_bytes(), options);
    while let Some(captures) = matches.next().map(|it| it.captures()) {
        found.extend(captures.iter().filter_map(|capture| {
            Some((select(query.roles[capture.index as usize])?, capture.node.byte_range()))
        }));
    }
    found.sort_by_key(|(_, span)| span.start);
    found.dedup();
    interrupt().map(|()| found)
}
