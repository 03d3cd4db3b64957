//! What a query marks at any depth.

use holdall_parsed::{Feature, Span};
use tree_sitter::{QueryCursor, StreamingIterator, Tree};

use crate::query::{Query, Role};

/// In the order of the text.
pub(crate) fn of(query: &Query, tree: &Tree, text: &str) -> Vec<(Feature, Span)> {
    let feature = |role| if let Role::Feature(feature) = role { Some(feature) } else { None };
    captured(query, tree, text, feature)
}

pub(crate) fn captured<T: PartialEq>(
    query: &Query,
    tree: &Tree,
    text: &str,
    select: impl Fn(Role) -> Option<T>,
) -> Vec<(T, Span)> {
    let (mut cursor, mut found) = (QueryCursor::new(), Vec::new());
    let mut matches = cursor.matches(&query.compiled, tree.root_node(), text.as_bytes());
    while let Some(captures) = matches.next().map(|it| it.captures()) {
        found.extend(captures.iter().filter_map(|capture| {
            Some((select(query.roles[capture.index as usize])?, capture.node.byte_range()))
        }));
    }
    found.sort_by_key(|(_, span)| span.start);
    found.dedup();
    found
}
