//! The `pages` field.

use std::ops::Range;

use holdall_sdk::{Code, Result, show};

/// Counting from 1.
#[derive(Clone, Copy)]
pub(super) struct PageRange {
    pub(super) first: u32,
    pub(super) last: Option<u32>,
}

impl PageRange {
    pub(super) const ALL: Self = Self { first: 1, last: None };

    pub(super) fn parse(text: &str) -> Result<Self> {
        let (first, last) = text.split_once(['-', '–']).unwrap_or((text, text));
        let last = Some(last.trim()).filter(|it| !it.is_empty()).map(str::parse).transpose();
        match (first.trim().parse(), last) {
            (Ok(first @ 1..), Ok(last)) if last.is_none_or(|last| last >= first) => {
                Ok(Self { first, last })
            }
            _ => Err(Code::InvalidArgument.because(
                "`pages` must be one range, counting from 1, such as `3`, `1-5` or `3-`.",
            )),
        }
    }

    /// Counting from 0. An end past the last page is no error.
    pub(super) fn within(self, count: u32, noun: &str) -> Result<Range<u32>> {
        if self.first > count {
            let has = show::count(count.into(), noun);
            return Err(Code::InvalidArgument.because(format!(
                "there is no {noun} {}: the document has {has}. Ask for an earlier one.",
                self.first
            )));
        }
        Ok(self.first - 1..self.last.unwrap_or(count).min(count))
    }
}

impl std::fmt::Display for PageRange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.last {
            Some(last) if last == self.first => write!(f, "{last}"),
            Some(last) => write!(f, "{}-{last}", self.first),
            None => write!(f, "{}-", self.first),
        }
    }
}
