//! A matcher that gives up when the search must stop.

use grep_matcher::{ByteSet, Match, Matcher, NoCaptures, NoError};
use grep_regex::RegexMatcher;

use crate::watch::Watch;

/// A multiline search joins matches on adjacent lines before it reports any, and each may scan the
/// rest of the file. So only the matcher itself gets the chance to look at the clock.
pub(super) struct Stoppable<'a> {
    pub(super) matcher: &'a RegexMatcher,
    pub(super) watch: &'a Watch<'a>,
}

impl Matcher for Stoppable<'_> {
    type Captures = NoCaptures;
    type Error = NoError;

    fn find_at(&self, text: &[u8], at: usize) -> Result<Option<Match>, NoError> {
        if self.watch.should_stop() { Ok(None) } else { self.matcher.find_at(text, at) }
    }

    fn new_captures(&self) -> Result<NoCaptures, NoError> {
        Ok(NoCaptures::new())
    }

    fn non_matching_bytes(&self) -> Option<&ByteSet> {
        self.matcher.non_matching_bytes()
    }
}
