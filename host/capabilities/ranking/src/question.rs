//! What a question asks for. It has no syntax but for quotes, so it cannot be malformed.

use std::collections::BTreeMap;

use holdall_base::{Code, Result};
use tantivy::tokenizer::{Language, SimpleTokenizer, StopWordFilter, TextAnalyzer, Token};

use crate::paths::Aside;
use crate::words::{analyser, is_compound};

const MAX_BYTES: usize = 64 << 10;
/// A text with more words than this is a report, and not a question.
const SHORT_WORDS: usize = 40;
/// What a word counts for in a report's first line.
const FIRST_LINE_WEIGHT: f32 = 2.0;
/// Words that ask, and that the usual list of English stop words lacks.
const ASKING: &str = "what which who whom whose when where why how do does did can could should would has have had been were i we you my our any about from";

pub(crate) struct Question<'a> {
    pub(crate) text: &'a str,
    /// Each with its weight.
    pub(crate) words: BTreeMap<String, f32>,
    /// Words that are neighbours.
    pub(crate) pairs: Vec<Vec<String>>,
    /// What is between quotes.
    pub(crate) phrases: Vec<Vec<String>>,
    /// Runs of words that a program may have printed: a report's quotations, and its lines that tell of an error.
    pub(crate) messages: Vec<Vec<String>>,
    /// Words that may be defined in code, in lower case, each with how sure that is.
    pub(crate) names: BTreeMap<String, f32>,
    /// The paths of files and modules, as their names without an extension, in order.
    pub(crate) paths: Vec<Vec<&'a str>>,
    pub(crate) asks_for: Vec<Aside>,
    pub(crate) is_report: bool,
}

impl<'a> Question<'a> {
    pub(crate) fn new(text: &'a str) -> Result<Self> {
        if text.len() > MAX_BYTES {
            return Err(Code::InvalidArgument.because(format!(
                "the query is longer than {} KiB. Ask with its most telling part.",
                MAX_BYTES >> 10
            )));
        }
        let (mut analyser, mut tokens) = (analyser(), Vec::new());
        analyser.token_stream(text).process(&mut |token| tokens.push(token.clone()));
        if tokens.is_empty() {
            return Err(Code::InvalidArgument
                .because("the query has no words. To find punctuation, use grep."));
        }
        let first_line = text
            .trim_start()
            .lines()
            .next()
            .map_or(0, |it| text.len() - text.trim_start().len() + it.len());
        let is_report = text.trim().contains('\n') || text.split_whitespace().count() > SHORT_WORDS;

        let mut stops = stop_words();
        let mut is_telling = |word: &str| stops.token_stream(&word.to_lowercase()).advance();
        let telling: Vec<_> = tokens
            .iter()
            .filter(|it| is_telling(&text[it.offset_from..it.offset_to]) || is_compound(it))
            .collect();
        let telling = if telling.is_empty() { tokens.iter().collect() } else { telling };
        let mut words = BTreeMap::<String, f32>::new();
        for token in &telling {
            *words.entry(token.text.clone()).or_default() += if token.offset_from < first_line {
                FIRST_LINE_WEIGHT * FIRST_LINE_WEIGHT
            } else {
                1.0
            };
        }
        words.values_mut().for_each(|it| {
            *it = if is_report { it.sqrt().min(2.0 * FIRST_LINE_WEIGHT) } else { 1.0 }
        });
        let simple: Vec<_> = telling.iter().filter(|it| !is_compound(it)).collect();
        let pairs = simple.windows(2).filter(|it| it[0].position + 1 == it[1].position);

        let quoted: Vec<_> = quotes(text)
            .chunks_exact(2)
            .map(|ends| words_between(&tokens, ends[0], ends[1]))
            .filter(|it| !it.is_empty())
            .collect();
        // A report's quotes are those of the code in it, and ask for nothing.
        let (phrases, mut messages) =
            if is_report { (Vec::new(), quoted) } else { (quoted, Vec::new()) };
        for (at, _) in ["rror: ", "xception: ", "arning: ", "WARNING: ", "panic: ", "ERROR: "]
            .iter()
            .flat_map(|it| text.match_indices(it))
        {
            let end = text[at..].find('\n').map_or(text.len(), |it| at + it);
            messages.push(words_between(&tokens, at + 1, end));
        }
        let subject = text[..if is_report { 0 } else { text.len() }].to_lowercase();
        Ok(Self {
            text,
            words,
            pairs: pairs.map(|pair| pair.iter().map(|it| it.text.clone()).collect()).collect(),
            phrases,
            messages,
            names: names(text, first_line, is_report),
            paths: paths(text),
            asks_for: Aside::asked_for(subject.split(|it: char| !it.is_alphanumeric())),
            is_report,
        })
    }
}

fn quotes(text: &str) -> Vec<usize> {
    let mut quotes = Vec::new();
    for (at, _) in text.match_indices(['"', '“', '”', '„']) {
        // After a digit it means inches, unless it closes a phrase.
        if quotes.len() % 2 == 1 || !text[..at].ends_with(|it: char| it.is_ascii_digit()) {
            quotes.push(at);
        }
    }
    quotes
}

fn words_between(tokens: &[Token], from: usize, to: usize) -> Vec<String> {
    let inside = tokens[tokens.partition_point(|it| it.offset_from < from)..]
        .iter()
        .take_while(|it| it.offset_from < to);
    inside.filter(|it| !is_compound(it)).map(|it| it.text.clone()).collect()
}

fn names(text: &str, first_line: usize, is_report: bool) -> BTreeMap<String, f32> {
    let (mut names, is_alone) =
        (BTreeMap::<String, f32>::new(), text.split_whitespace().count() == 1);
    for word in text
        .split(|it: char| !it.is_alphanumeric() && it != '_')
        .filter(|it| it.starts_with(|it: char| !it.is_numeric()))
    {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        let (before, after) = (&text[..start], &text[start + word.len()..]);
        let is_joined = word.trim_matches('_').contains('_')
            || word.chars().skip(1).any(char::is_uppercase) && word.contains(char::is_lowercase);
        let is_qualifier = after
            .strip_prefix(['.', ':'])
            .is_some_and(|it| it.starts_with(|it: char| it.is_alphabetic() || it == ':'));
        let is_in_code = before.ends_with(['`', '.'])
            || before.ends_with("::")
            || before.ends_with(", in ")
            || after.starts_with(['(', '`']);
        let sureness = match () {
            () if is_qualifier => 0.3,
            () if is_alone || is_joined || is_in_code => 1.0,
            () if word.starts_with(char::is_uppercase)
                && word.contains(char::is_lowercase)
                && (!is_report || start < first_line && start > 0) =>
            {
                0.5
            }
            () => continue,
        };
        let known = names.entry(word.to_lowercase()).or_default();
        *known = known.max(if is_report && start >= first_line {
            sureness / FIRST_LINE_WEIGHT
        } else {
            sureness
        });
    }
    names
}

fn paths(text: &str) -> Vec<Vec<&str>> {
    let words = text
        .split(|it: char| !it.is_alphanumeric() && !"_-./\\".contains(it))
        .map(|it| it.trim_end_matches('.'));
    let names =
        |word| str::split(word, ['.', '/', '\\']).filter(|it| !it.is_empty()).collect::<Vec<_>>();
    words.map(names).filter(|it| it.len() > 1).collect()
}

fn stop_words() -> TextAnalyzer {
    let asking = StopWordFilter::remove(ASKING.split(' ').map(String::from));
    let builder = TextAnalyzer::builder(SimpleTokenizer::default()).filter(asking).dynamic();
    match StopWordFilter::new(Language::English) {
        Some(usual) => builder.filter_dynamic(usual).build(),
        None => builder.build(),
    }
}
