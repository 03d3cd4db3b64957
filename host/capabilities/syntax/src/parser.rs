//! A workspace's questions to the parser.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use holdall_base::{Code, Error, Result, locked};
use holdall_parsed::Request;
use serde::de::DeserializeOwned;
use wasmtime::Trap;

use crate::allowance::Allowance;
use crate::sandbox::Cancelled;
use crate::{Fault, Feature, Language, Names, Outline, Pool, Span};

const MAX_KEPT_OUTLINES: usize = 64;
/// Items and comments, in all the outlines that are kept.
const MAX_KEPT_ITEMS: usize = 100_000;

pub struct Parser {
    pool: Arc<Pool>,
    /// Tells its sandboxes from those of other workspaces.
    number: u64,
    /// By the hash of the language and the text, latest first.
    outlines: Mutex<VecDeque<(blake3::Hash, Arc<Outline>)>>,
}

/// A text to parse, and when to give up on it.
pub struct Input<'a> {
    pub language: &'static Language,
    pub text: &'a str,
    pub deadline: Instant,
    pub is_cancelled: Cancelled,
}

impl Input<'_> {
    fn parsable(&self) -> Result<Cow<'_, str>> {
        self.language.parsable(self.text)
    }
}

impl Parser {
    pub fn new(pool: Arc<Pool>) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        Self { pool, number: MADE.fetch_add(1, Relaxed), outlines: Mutex::default() }
    }

    pub fn pool(&self) -> &Pool {
        &self.pool
    }

    pub fn outline(&self, input: &Input<'_>) -> Result<Arc<Outline>> {
        let mut hasher = blake3::Hasher::new();
        hasher.update(input.language.name.as_bytes()).update(&[0]).update(input.text.as_bytes());
        let key = hasher.finalize();
        if let Some((_, known)) = locked(&self.outlines).iter().find(|(it, _)| *it == key) {
            return Ok(Arc::clone(known));
        }
        let outline = Arc::new(self.ask(input, &Request::Outline(&input.parsable()?))?);
        self.keep(key, &outline);
        Ok(outline)
    }

    pub fn faults(&self, input: &Input<'_>) -> Result<Vec<Fault>> {
        self.ask(input, &Request::Faults(&input.parsable()?))
    }

    pub fn features(&self, input: &Input<'_>) -> Result<Vec<(Feature, Span)>> {
        self.ask(input, &Request::Features(&input.parsable()?))
    }

    /// As [`Parser::outline`], for a text that will not be asked about again.
    pub fn outline_once(&self, input: &Input<'_>) -> Result<Outline> {
        self.ask(input, &Request::Outline(&input.parsable()?))
    }

    /// All that the text binds, and its uses of the `wanted` words.
    pub fn names(&self, input: &Input<'_>, wanted: Vec<&str>) -> Result<Names> {
        self.ask(input, &Request::Names(&input.parsable()?, wanted))
    }

    fn ask<T: DeserializeOwned>(&self, input: &Input<'_>, request: &Request<'_>) -> Result<T> {
        let Input { language, text, deadline, is_cancelled } = input;
        let (owner, failed) = ((self.number, language.name), |error| explain(language, error));
        let mut sandbox = self.pool.take(owner, language)?;
        let _ticking = self.pool.tick()?;
        if let Some(load) = language.preparation(request, &mut sandbox.queries) {
            let () = sandbox
                .ask(&load, Allowance::for_setting_up(), is_cancelled.clone())
                .map_err(failed)?;
        }
        let allowance = Allowance::new(text.len(), *deadline);
        allowance.check_time().map_err(|error| failed(error.into()))?;
        let answer = sandbox.ask(request, allowance, is_cancelled.clone()).map_err(failed)?;
        self.pool.give_back(owner, sandbox);
        Ok(answer)
    }

    fn keep(&self, key: blake3::Hash, outline: &Arc<Outline>) {
        let size = |outline: &Outline| outline.items.len() + outline.comments.len();
        let mut kept = locked(&self.outlines);
        if size(outline) <= MAX_KEPT_ITEMS {
            kept.push_front((key, Arc::clone(outline)));
        }
        while kept.len() > MAX_KEPT_OUTLINES
            || kept.iter().map(|it| size(&it.1)).sum::<usize>() > MAX_KEPT_ITEMS
        {
            kept.pop_back();
        }
    }
}

impl Drop for Parser {
    fn drop(&mut self) {
        self.pool.forget(self.number);
    }
}

fn explain(language: &Language, error: wasmtime::Error) -> Error {
    tracing::debug!("the {} parser stopped: {error:?}", language.name);
    let (code, cause) = match (error.downcast_ref::<Error>(), error.downcast_ref()) {
        (Some(limit), _) => (limit.code, &*limit.message),
        (_, Some(Trap::Interrupt)) => return Code::Cancelled.because("the parse was cancelled."),
        _ => (Code::TooLarge, "it nests too deeply, or has too long a token"),
    };
    code.because(format!(
        "the {} parser gave up on this text, since {cause}. Use grep, read and edit.",
        language.name
    ))
}
