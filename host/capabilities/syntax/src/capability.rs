//! `holdall:host/syntax`.

use std::sync::Arc;
use std::time::Instant;

use holdall_engine::{Call, Capability, Import, import};

use crate::wit::syntax::{
    self as wit, Failure, Fault, Feature, Host, Item, Outline, Problem, Span,
};
use crate::{self as syntax, Input, Language, Parser};
use holdall_engine::State;
use holdall_parsed::{Name, NameRole, Scope, ScopeKind};

const MAX_WANTED: usize = 64;

impl Capability for Parser {
    fn imports(&self) -> Vec<Import> {
        use crate::wit;
        vec![import!(wit::syntax)]
    }
}

impl Host for State {
    fn size_limit(&mut self) -> u32 {
        syntax::MAX_BYTES as u32
    }

    fn detect(&mut self, name: String, first_line: String) -> Option<wit::Language> {
        let Language { name, comment: (opener, closer), .. } =
            Language::detect(&name, &first_line)?;
        Some(wit::Language { name: (*name).into(), comment: ((*opener).into(), (*closer).into()) })
    }

    fn outline_of(&mut self, language: String, text: String) -> Result<Outline, Failure> {
        let request = request(self, &language, &text, Call::early_deadline)?;
        let outline = self.capability::<Parser>().outline(&request)?;
        let item = |it: &syntax::Item| Item {
            kind: it.kind.to_string(),
            depth: it.depth,
            span: span(&it.span),
            name: span(&it.name),
            owner: span(&it.owner),
            detail: span(&it.detail),
        };
        Ok(Outline {
            items: outline.items.iter().map(item).collect(),
            comments: outline.comments.iter().map(span).collect(),
            attributes: outline.attributes.iter().map(span).collect(),
        })
    }

    fn faults(&mut self, language: String, text: String) -> Result<Vec<Fault>, Failure> {
        // The change that is being checked needs time of its own.
        let request = request(self, &language, &text, Call::halfway)?;
        let faults = self.capability::<Parser>().faults(&request)?;
        let fault = |it: syntax::Fault| Fault {
            problem: match it.problem {
                syntax::Problem::Unexpected => Problem::Unexpected,
                syntax::Problem::Missing => Problem::Missing,
                syntax::Problem::Unclosed => Problem::Unclosed,
                syntax::Problem::Unopened => Problem::Unopened,
            },
            span: span(&it.span),
            token: it.token,
        };
        Ok(faults.into_iter().map(fault).collect())
    }

    fn features(
        &mut self,
        language: String,
        text: String,
    ) -> Result<Vec<(Feature, Span)>, Failure> {
        let request = request(self, &language, &text, Call::early_deadline)?;
        let features = self.capability::<Parser>().features(&request)?;
        let feature = |feature| match feature {
            syntax::Feature::Comment => Feature::Comment,
            syntax::Feature::String => Feature::String,
            syntax::Feature::Reference => Feature::Reference,
            syntax::Feature::Command => Feature::Command,
        };
        Ok(features.iter().map(|(kind, at)| (feature(*kind), span(at))).collect())
    }

    fn names_of(
        &mut self,
        language: String,
        text: String,
        wanted: Vec<String>,
    ) -> Result<wit::Names, Failure> {
        let request = request(self, &language, &text, Call::early_deadline)?;
        let found = self
            .capability::<Parser>()
            .names(&request, wanted.iter().map(|it| &**it).take(MAX_WANTED).collect())?;
        let scope = |it: &Scope| wit::Scope {
            kind: match it.kind {
                ScopeKind::Namespace => wit::ScopeKind::Namespace,
                ScopeKind::Type => wit::ScopeKind::Type,
                ScopeKind::Block => wit::ScopeKind::Block,
            },
            span: span(&it.span),
            name: span(&it.name),
            bases: it.bases.iter().map(span).collect(),
        };
        let name = |it: &Name| wit::Name {
            role: match it.role {
                NameRole::Use => wit::Role::Use,
                NameRole::Bind => wit::Role::Bind,
                NameRole::Define => wit::Role::Define,
                NameRole::Field => wit::Role::Field,
                NameRole::Import => wit::Role::Import,
                NameRole::Original => wit::Role::Original,
                NameRole::Module => wit::Role::Module,
                NameRole::Wildcard => wit::Role::Wildcard,
                NameRole::Outer => wit::Role::Outer,
                NameRole::Label => wit::Role::Label,
                NameRole::Shorthand => wit::Role::Shorthand,
                NameRole::ShorthandBind => wit::Role::ShorthandBind,
                NameRole::Ignore => wit::Role::Ignore,
            },
            span: span(&it.span),
            hint: span(&it.hint),
            value: span(&it.value),
            owner: span(&it.owner),
            source: span(&it.source),
            original: span(&it.original),
        };
        Ok(wit::Names {
            scopes: found.scopes.iter().map(scope).collect(),
            names: found.names.iter().map(name).collect(),
        })
    }
}

fn request<'a>(
    state: &mut State,
    language: &str,
    text: &'a str,
    deadline: fn(&Call) -> Instant,
) -> holdall_base::Result<Input<'a>> {
    let language = Language::named(language)?;
    let parser = state.capability::<Parser>();
    state.call.off_the_clock(|_| parser.pool().prepare(language))?;
    let cancel = state.call.cancellation().clone();
    let is_cancelled = Arc::new(move || cancel.is_cancelled());
    Ok(Input { language, text, deadline: deadline(&state.call), is_cancelled })
}

/// No text that can be parsed comes near 4 GiB.
fn span(span: &syntax::Span) -> Span {
    Span { start: span.start as u32, end: span.end as u32 }
}
