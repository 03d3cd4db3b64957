//! How large a result may be, and cutting one that is larger.

use std::fmt;

use holdall_base::{Code, Result};

pub const USUAL_RESULT_TOKENS: u32 = 15_000;
/// Tools need room for one line of a file and the call that continues it.
const MIN_RESULT_TOKENS: u32 = 1000;
/// Source code takes about three bytes a token, and prose about four.
const BYTES_PER_TOKEN: u32 = 3;
/// Kept free for saying where the rest is.
const NOTE_BYTES: usize = 300;

pub fn check_result_tokens(tokens: u32) -> Result<()> {
    if tokens < MIN_RESULT_TOKENS {
        return Err(Code::InvalidArgument
            .because(format!("max_result_tokens must be at least {MIN_RESULT_TOKENS}.")));
    }
    Ok(())
}

pub fn result_bytes(tokens: u32) -> u32 {
    tokens.saturating_mul(BYTES_PER_TOKEN)
}

/// The head and the tail of a text that is over the budget, in whole lines where it has them.
pub struct Abridged<'a> {
    pub head: &'a str,
    tail: &'a str,
    whole_bytes: usize,
}

impl<'a> Abridged<'a> {
    pub fn of(text: &'a str, budget: usize) -> Self {
        let room = budget - NOTE_BYTES;
        let head = &text[..text.floor_char_boundary(room * 2 / 3)];
        let tail = &text[text.ceil_char_boundary(text.len() - room / 3)..];
        let head =
            head.rfind('\n').filter(|at| *at > head.len() / 2).map_or(head, |at| &head[..at]);
        let tail =
            tail.find('\n').filter(|at| *at < tail.len() / 2).map_or(tail, |at| &tail[at + 1..]);
        Self { head, tail, whole_bytes: text.len() }
    }

    /// `advice` tells how to get at the rest.
    pub fn with(&self, advice: impl fmt::Display) -> String {
        let Self { head, tail, whole_bytes } = self;
        let left_out = whole_bytes - head.len() - tail.len();
        format!("{head}\n… {left_out} of {whole_bytes} bytes are left out here. {advice}\n{tail}")
    }
}
