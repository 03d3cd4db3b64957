//! The scopes of a text, and the names in them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use holdall_parsed::{Name, NameRole, Names, Scope, ScopeKind, Span};
use tree_sitter::{Query, QueryCursor, StreamingIterator, Tree};

/// Of the names that are only used, it has the `wanted` ones.
pub(crate) fn of(query: &Query, tree: &Tree, text: &str, wanted: &[&str]) -> Names {
    // Each name is kept with the index of the pattern that gave its role.
    let (mut scopes, mut names) = (BTreeMap::new(), BTreeMap::<usize, (usize, Name)>::new());
    let (mut cursor, meanings) = (QueryCursor::new(), query.capture_names());
    let mut matches = cursor.matches(query, tree.root_node(), text.as_bytes());
    while let Some(found) = matches.next() {
        let captures = || {
            found.captures().iter().map(|it| (meanings[it.index as usize], it.node.byte_range()))
        };
        let part = |meaning: &str| {
            captures().find(|it| it.0 == meaning).map(|it| it.1).unwrap_or_default()
        };
        for (meaning, span) in captures() {
            if let Some(kind) = scope_kind(meaning) {
                let new = || Scope { kind, span: span.clone(), name: 0..0, bases: Vec::new() };
                let scope = scopes.entry((span.start, Reverse(span.end), kind)).or_insert_with(new);
                fill(&mut scope.name, part("type.name"));
                scope.bases.extend(captures().filter(|it| it.0 == "type.base").map(|it| it.1));
            }
            let spans =
                if meaning == "unparsed" { words_in(text, span, wanted) } else { vec![span] };
            let Some(role) = role(meaning) else { continue };
            for span in spans.into_iter().filter(|it| {
                !matches!(role, NameRole::Use | NameRole::Ignore | NameRole::Label)
                    || wanted.contains(&&text[it.clone()])
            }) {
                let new = || {
                    (
                        found.pattern_index,
                        Name {
                            role,
                            span: span.clone(),
                            hint: 0..0,
                            value: 0..0,
                            owner: 0..0,
                            source: 0..0,
                            original: 0..0,
                        },
                    )
                };
                let known = names.entry(span.start).or_insert_with(new);
                if found.pattern_index < known.0 && role != known.1.role {
                    *known = new();
                }
                if role == known.1.role {
                    let Name { hint, value, owner, source, original, .. } = &mut known.1;
                    [
                        (hint, "hint"),
                        (value, "value"),
                        (owner, "owner"),
                        (source, "source"),
                        (original, "original"),
                    ]
                    .into_iter()
                    .for_each(|(own, meaning)| fill(own, part(meaning)));
                    known.0 = known.0.min(found.pattern_index);
                }
            }
        }
    }
    Names {
        scopes: scopes.into_values().collect(),
        names: names.into_values().map(|it| it.1).collect(),
    }
}

fn fill(own: &mut Span, found: Span) {
    if Span::is_empty(own) {
        *own = found;
    }
}

fn words_in(text: &str, within: Span, wanted: &[&str]) -> Vec<Span> {
    let words = text[within]
        .split(|it: char| !it.is_alphanumeric() && it != '_')
        .filter(|it| wanted.contains(it));
    words
        .map(|it| (it.as_ptr() as usize - text.as_ptr() as usize, it.len()))
        .map(|(start, length)| start..start + length)
        .collect()
}

fn scope_kind(meaning: &str) -> Option<ScopeKind> {
    Some(match meaning {
        "namespace" => ScopeKind::Namespace,
        "type" => ScopeKind::Type,
        "scope" => ScopeKind::Block,
        _ => return None,
    })
}

fn role(meaning: &str) -> Option<NameRole> {
    Some(match meaning {
        "use" | "unparsed" => NameRole::Use,
        "bind" => NameRole::Bind,
        "define" => NameRole::Define,
        "field" => NameRole::Field,
        "import" => NameRole::Import,
        "original" => NameRole::Original,
        "module" => NameRole::Module,
        "wildcard" => NameRole::Wildcard,
        "outer" => NameRole::Outer,
        "label" => NameRole::Label,
        "shorthand" => NameRole::Shorthand,
        "shorthand.bind" => NameRole::ShorthandBind,
        "ignore" => NameRole::Ignore,
        _ => return None,
    })
}
