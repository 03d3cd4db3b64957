//! English words without their endings. Working one out takes several times as long as looking it up.

use std::collections::HashMap;

use tantivy::tokenizer::{Language, RawTokenizer, Stemmer, TextAnalyzer};

const MAX_REMEMBERED: usize = 1 << 14;

#[derive(Clone)]
pub(crate) struct Stems {
    stemmer: TextAnalyzer,
    known: HashMap<Box<str>, Box<str>>,
}

impl Default for Stems {
    fn default() -> Self {
        let stemmer =
            TextAnalyzer::builder(RawTokenizer::default()).filter(Stemmer::new(Language::English));
        Self { stemmer: stemmer.build(), known: HashMap::new() }
    }
}

impl Stems {
    /// `word` is in lower case.
    pub(crate) fn reduce(&mut self, word: &mut String) {
        if word.len() <= 2 || !word.ends_with(|it: char| it.is_ascii_lowercase()) {
            return;
        } else if let Some(stem) = self.known.get(&**word) {
            return (**stem).clone_into(word);
        }
        let stem =
            self.stemmer.token_stream(word).next().map(|it| it.text.clone()).unwrap_or_default();
        if self.known.len() == MAX_REMEMBERED {
            self.known.clear();
        }
        self.known.insert(std::mem::replace(word, stem.clone()).into(), stem.into());
    }
}
