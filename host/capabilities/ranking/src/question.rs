//! A question as a query. It has no syntax but for quotes, so it cannot be malformed.

use std::collections::BTreeSet;

use holdall_base::{Code, Result};
use tantivy::Term;
use tantivy::query::{BooleanQuery, BoostQuery, Occur, PhraseQuery, Query, TermQuery};
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::tokenizer::{Language, SimpleTokenizer, StopWordFilter, TextAnalyzer};

use crate::view::Fields;
use crate::words::{analyser, is_compound};

const MAX_BYTES: usize = 4096;
/// What a word counts for in a title or a file's name, besides what it counts for in the text.
const TITLE_WEIGHT: f32 = 0.5;
const NAME_WEIGHT: f32 = 0.5;
/// What two words count for by being neighbours, as they are in the question.
const PAIR_WEIGHT: f32 = 0.1;
/// Words that ask, and that the usual list of English stop words lacks.
const ASKING: &str = "what which who whom whose when where why how do does did can could should would has have had been were i we you my our any about from";

pub(crate) struct Question<'a> {
    pub(crate) text: &'a str,
    pub(crate) words: BTreeSet<String>,
    pairs: Vec<Vec<String>>,
    phrases: Vec<Vec<String>>,
}

impl<'a> Question<'a> {
    pub(crate) fn new(text: &'a str) -> Result<Self> {
        if text.len() > MAX_BYTES {
            return Err(Code::InvalidArgument.because(format!(
                "the query is longer than {MAX_BYTES} bytes. Ask with its most telling words."
            )));
        }
        let (mut analyser, mut tokens) = (analyser(), Vec::new());
        analyser.token_stream(text).process(&mut |token| tokens.push(token.clone()));
        if tokens.is_empty() {
            return Err(Code::InvalidArgument
                .because("the query has no words. To find punctuation, use grep."));
        }
        let mut quotes = Vec::new();
        for (at, _) in text.match_indices(['"', '“', '”', '„']) {
            // After a digit it means inches, unless it closes a phrase.
            if quotes.len() % 2 == 1 || !text[..at].ends_with(|it: char| it.is_ascii_digit()) {
                quotes.push(at);
            }
        }
        let phrases = quotes.chunks_exact(2).map(|ends| {
            let inside = tokens.iter().filter(|it| (ends[0]..ends[1]).contains(&it.offset_from));
            inside.filter(|it| !is_compound(it)).map(|it| it.text.clone()).collect::<Vec<_>>()
        });
        let phrases = phrases.filter(|words| !words.is_empty()).collect();

        let mut stops = stop_words();
        let mut is_telling = |word: &str| stops.token_stream(&word.to_lowercase()).advance();
        let telling: Vec<_> = tokens
            .iter()
            .filter(|it| is_telling(&text[it.offset_from..it.offset_to]) || is_compound(it))
            .collect();
        let telling = if telling.is_empty() { tokens.iter().collect() } else { telling };
        let simple: Vec<_> = telling.iter().filter(|it| !is_compound(it)).collect();
        let pairs = simple.windows(2).filter(|it| it[0].position + 1 == it[1].position);
        Ok(Self {
            text,
            words: telling.iter().map(|it| it.text.clone()).collect(),
            pairs: pairs.map(|pair| pair.iter().map(|it| it.text.clone()).collect()).collect(),
            phrases,
        })
    }

    /// Passages with any of the words, and all of the phrases.
    pub(crate) fn query(&self, fields: &Fields) -> Box<dyn Query> {
        let weighted =
            [(fields.text, 1.0), (fields.title, TITLE_WEIGHT), (fields.name, NAME_WEIGHT)];
        let words = self.words.iter().flat_map(|word| {
            weighted.map(|(field, weight)| (in_a_row(field, std::slice::from_ref(word)), weight))
        });
        let pairs = self.pairs.iter().map(|pair| (in_a_row(fields.text, pair), PAIR_WEIGHT));
        let wanted = words.chain(pairs).map(|(query, weight)| {
            (Occur::Should, Box::new(BoostQuery::new(query, weight)) as Box<dyn Query>)
        });
        let required = self.required(fields).map(|query| (Occur::Must, query));
        Box::new(BooleanQuery::new(wanted.chain(required).collect()))
    }

    /// None if there is no phrase.
    pub(crate) fn required(&self, fields: &Fields) -> Option<Box<dyn Query>> {
        let each: Vec<_> = self.phrases.iter().map(|words| in_a_row(fields.text, words)).collect();
        (!each.is_empty()).then(|| Box::new(BooleanQuery::intersection(each)) as _)
    }
}

fn in_a_row(field: Field, words: &[String]) -> Box<dyn Query> {
    let term = |word: &String| Term::from_field_text(field, word);
    match words {
        [word] => Box::new(TermQuery::new(term(word), IndexRecordOption::WithFreqs)),
        _ => Box::new(PhraseQuery::new(words.iter().map(term).collect())),
    }
}

fn stop_words() -> TextAnalyzer {
    let asking = StopWordFilter::remove(ASKING.split(' ').map(String::from));
    let builder = TextAnalyzer::builder(SimpleTokenizer::default()).filter(asking).dynamic();
    match StopWordFilter::new(Language::English) {
        Some(usual) => builder.filter_dynamic(usual).build(),
        None => builder.build(),
    }
}
