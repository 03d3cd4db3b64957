//! From this crate's types to those of `holdall:host/syntax`.

/// Implements `From` for one generated copy of the interface's types. The host and the bundle each have their own.
#[macro_export]
macro_rules! convert_syntax_types {
    ($wit:ident) => {
        /// No text that can be parsed comes near 4 GiB.
        impl From<&$crate::Span> for $wit::Span {
            fn from(span: &$crate::Span) -> Self {
                Self { start: span.start as u32, end: span.end as u32 }
            }
        }

        impl From<&$crate::Outline> for $wit::Outline {
            fn from(outline: &$crate::Outline) -> Self {
                let item = |it: &$crate::Item| $wit::Item {
                    kind: it.kind.to_string(),
                    depth: it.depth,
                    span: (&it.span).into(),
                    name: (&it.name).into(),
                    owner: (&it.owner).into(),
                    detail: (&it.detail).into(),
                };
                Self {
                    items: outline.items.iter().map(item).collect(),
                    comments: outline.comments.iter().map(Into::into).collect(),
                    attributes: outline.attributes.iter().map(Into::into).collect(),
                }
            }
        }

        impl From<$crate::Fault> for $wit::Fault {
            fn from(it: $crate::Fault) -> Self {
                Self { problem: it.problem.into(), span: (&it.span).into(), token: it.token }
            }
        }

        impl From<$crate::Names> for $wit::Names {
            fn from(found: $crate::Names) -> Self {
                let scope = |it: &$crate::Scope| $wit::Scope {
                    kind: it.kind.into(),
                    span: (&it.span).into(),
                    name: (&it.name).into(),
                    bases: it.bases.iter().map(Into::into).collect(),
                };
                let name = |it: &$crate::Name| $wit::Name {
                    role: it.role.into(),
                    span: (&it.span).into(),
                    hint: (&it.hint).into(),
                    value: (&it.value).into(),
                    owner: (&it.owner).into(),
                    source: (&it.source).into(),
                    original: (&it.original).into(),
                };
                Self {
                    scopes: found.scopes.iter().map(scope).collect(),
                    names: found.names.iter().map(name).collect(),
                }
            }
        }

        $crate::convert_syntax_types!(Problem => $wit::Problem: Unexpected Missing Unclosed Unopened);
        $crate::convert_syntax_types!(Feature => $wit::Feature: Comment String Reference Command);
        $crate::convert_syntax_types!(ScopeKind => $wit::ScopeKind: Namespace Type Block);
        $crate::convert_syntax_types!(NameRole => $wit::Role:
            Use Bind Define Field Import Original Module Wildcard Outer Label Shorthand ShorthandBind Ignore);
    };
    ($ours:ident => $wit:ident::$theirs:ident: $($case:ident)*) => {
        impl From<$crate::$ours> for $wit::$theirs {
            fn from(it: $crate::$ours) -> Self {
                match it {
                    $($crate::$ours::$case => Self::$case,)*
                }
            }
        }
    };
}
