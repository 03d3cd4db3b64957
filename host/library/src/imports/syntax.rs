//! `holdall:host/syntax`.

use std::sync::Arc;
use std::time::Instant;

use holdall_syntax::{self as syntax, Job, Language, Parser};

use super::State;
use super::wit::syntax::{
    self as wit, Failure, Fault, Feature, Host, Item, Outline, Problem, Span,
};
use crate::call::Call;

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
        let job = self.job(&language, &text, Call::early_deadline)?;
        let outline = self.parser().outline(&job)?;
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
        let job = self.job(&language, &text, Call::halfway)?;
        let faults = self.parser().faults(&job)?;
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
        let job = self.job(&language, &text, Call::early_deadline)?;
        let features = self.parser().features(&job)?;
        let feature = |feature| match feature {
            syntax::Feature::Comment => Feature::Comment,
            syntax::Feature::String => Feature::String,
            syntax::Feature::Reference => Feature::Reference,
            syntax::Feature::Command => Feature::Command,
        };
        Ok(features.iter().map(|(kind, at)| (feature(*kind), span(at))).collect())
    }
}

impl State {
    fn job<'a>(
        &mut self,
        language: &str,
        text: &'a str,
        deadline: fn(&Call) -> Instant,
    ) -> crate::Result<Job<'a>> {
        let language = Language::named(language)?;
        self.call.off_the_clock(|call| call.session.workspace().parser.pool().prepare(language))?;
        let cancel = self.call.options.cancel.clone();
        let is_cancelled = Arc::new(move || cancel.is_cancelled());
        Ok(Job { language, text, deadline: deadline(&self.call), is_cancelled })
    }

    fn parser(&self) -> &Parser {
        &self.call.session.workspace().parser
    }
}

/// No text that can be parsed comes near 4 GiB.
fn span(span: &syntax::Span) -> Span {
    Span { start: span.start as u32, end: span.end as u32 }
}
