//! `holdall:host/syntax`, by the one parser that has every grammar linked in.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::Read;

use flate2::read::GzDecoder;
use holdall_base::{Code, Error, Result};
use holdall_languages::{Language, LoadedQueries, MAX_BYTES};
use holdall_parsed::{self as parsed, Request};
use serde::de::DeserializeOwned;

use crate::errors::Answer;
use crate::host::syntax::{self, Fault, Feature, Guest, Names, Outline, Span};
use crate::{Portable, ask_parser, baked, load_grammar};

holdall_parsed::convert_syntax_types!(syntax);

thread_local! {
    /// Of each grammar whose tables are in place. Languages that share a grammar share their queries too.
    static QUERIES: RefCell<HashMap<&'static str, LoadedQueries>> = RefCell::default();
}

impl Guest for Portable {
    fn size_limit() -> u32 {
        MAX_BYTES as u32
    }

    fn detect(name: String, first_line: String) -> Option<syntax::Language> {
        let Language { name, comment: (opener, closer), .. } =
            Language::detect(&name, &first_line)?;
        Some(syntax::Language {
            name: (*name).into(),
            comment: ((*opener).into(), (*closer).into()),
        })
    }

    fn outline_of(language: String, text: String) -> Answer<Outline> {
        Ok((&ask::<parsed::Outline>(&language, &text, |text| Request::Outline(text))?).into())
    }

    fn faults(language: String, text: String) -> Answer<Vec<Fault>> {
        let faults: Vec<parsed::Fault> = ask(&language, &text, |text| Request::Faults(text))?;
        Ok(faults.into_iter().map(Into::into).collect())
    }

    fn features(language: String, text: String) -> Answer<Vec<(Feature, Span)>> {
        let features: Vec<(parsed::Feature, parsed::Span)> =
            ask(&language, &text, |text| Request::Features(text))?;
        Ok(features.iter().map(|(kind, at)| ((*kind).into(), at.into())).collect())
    }

    fn names_of(language: String, text: String, wanted: Vec<String>) -> Answer<Names> {
        let language = Language::named(&language)?;
        let (text, wanted) =
            (language.parsable(&text)?, wanted.iter().map(String::as_str).collect());
        Ok(answer::<parsed::Names>(language, &Request::Names(&text, wanted))?.into())
    }
}

fn ask<T: DeserializeOwned>(
    language: &str,
    text: &str,
    request: fn(&str) -> Request<'_>,
) -> Result<T> {
    let language = Language::named(language)?;
    answer(language, &request(&language.parsable(text)?))
}

fn answer<T: DeserializeOwned>(language: &Language, request: &Request<'_>) -> Result<T> {
    let grammar =
        holdall_languages::grammars().iter().take_while(|it| **it != language.grammar).count()
            as u32;
    let send = |request: &Request<'_>| {
        postcard::to_stdvec(request).map(|it| ask_parser(grammar, &it)).map_err(internal)
    };
    QUERIES.with_borrow_mut(|all| {
        if !all.contains_key(language.grammar) {
            let mut module = Vec::new();
            GzDecoder::new(&baked(1 + grammar)[..]).read_to_end(&mut module).map_err(internal)?;
            load_grammar(grammar, &module);
        }
        language
            .preparation(request, all.entry(language.grammar).or_default())
            .as_ref()
            .map(send)
            .transpose()
    })?;
    postcard::from_bytes(&send(request)?).map_err(internal)
}

fn internal(cause: impl std::fmt::Display) -> Error {
    Code::Internal.because(format!("the parser failed ({cause}). Report this bug."))
}
