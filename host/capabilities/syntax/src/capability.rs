//! `holdall:host/syntax`.

use std::sync::Arc;
use std::time::Instant;

use holdall_engine::{Call, Capability, Import, State, import};

use crate::wit::syntax::{self as wit, Failure, Fault, Feature, Host, Outline, Span};
use crate::{self as syntax, Input, Language, Parser};

holdall_parsed::convert_syntax_types!(wit);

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
        Ok((&*self.capability::<Parser>().outline(&request)?).into())
    }

    fn faults(&mut self, language: String, text: String) -> Result<Vec<Fault>, Failure> {
        // The change that is being checked needs time of its own.
        let request = request(self, &language, &text, Call::halfway)?;
        Ok(self.capability::<Parser>().faults(&request)?.into_iter().map(Into::into).collect())
    }

    fn features(
        &mut self,
        language: String,
        text: String,
    ) -> Result<Vec<(Feature, Span)>, Failure> {
        let request = request(self, &language, &text, Call::early_deadline)?;
        let features = self.capability::<Parser>().features(&request)?;
        Ok(features.iter().map(|(kind, at)| ((*kind).into(), at.into())).collect())
    }

    fn names_of(
        &mut self,
        language: String,
        text: String,
        wanted: Vec<String>,
    ) -> Result<wit::Names, Failure> {
        let request = request(self, &language, &text, Call::early_deadline)?;
        let wanted = wanted.iter().map(|it| &**it).take(MAX_WANTED).collect();
        Ok(self.capability::<Parser>().names(&request, wanted)?.into())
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
