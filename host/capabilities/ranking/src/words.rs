//! Text as the words that it is found by.
//!
//! Case and accents are folded. An identifier is its parts, one after another, and also its whole.
//! A script without spaces is its characters, and also each pair of them.

use std::ops::Range;

use tantivy::tokenizer::{TextAnalyzer, Token, TokenStream, Tokenizer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::stems::Stems;

pub(crate) const NAME: &str = "words";
/// A longer run of letters is data, not a word.
const MAX_WORD_BYTES: usize = 64;

pub(crate) fn analyser() -> TextAnalyzer {
    Words::default().into()
}

/// A whole identifier or a pair of characters, which stands beside the words that it spans.
pub(crate) fn is_compound(token: &Token) -> bool {
    token.position_length > 1
}

#[derive(Clone, Default)]
struct Words {
    /// Kept from one text to the next, for their buffers.
    tokens: Vec<Token>,
    stems: Stems,
}

struct Stream<'a> {
    text: &'a str,
    /// How much of the text has been taken.
    taken: usize,
    position: usize,
    /// Those of the latest run of letters: how many there are, and which is current.
    tokens: &'a mut Vec<Token>,
    count: usize,
    current: usize,
    stems: &'a mut Stems,
}

impl Tokenizer for Words {
    type TokenStream<'a> = Stream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Stream<'a> {
        let Self { tokens, stems } = self;
        Stream { text, taken: 0, position: 0, tokens, count: 0, current: 0, stems }
    }
}

impl TokenStream for Stream<'_> {
    fn advance(&mut self) -> bool {
        self.current += 1;
        while self.current >= self.count {
            (self.count, self.current) = (0, 0);
            let rest = &self.text[self.taken..];
            let Some((skipped, first)) = rest.char_indices().find(|it| it.1.is_alphanumeric())
            else {
                return false;
            };
            if is_unspaced(first) {
                self.take_character(self.taken + skipped);
            } else {
                self.take_identifier(self.taken + skipped);
            }
        }
        true
    }

    fn token(&self) -> &Token {
        &self.tokens[self.current]
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.tokens[self.current]
    }
}

impl Stream<'_> {
    fn take_character(&mut self, start: usize) {
        let end_of = |start: usize| {
            let mut rest = self.text[start..].char_indices();
            rest.next().filter(|it| is_unspaced(it.1) && it.1.is_alphanumeric())?;
            // A syllable may be spelt in parts.
            let is_part =
                |it| is_combining_mark(it) || matches!(it, '\u{1160}'..='\u{11FF}' | 'ﾞ' | 'ﾟ');
            Some(rest.find(|it| !is_part(it.1)).map_or(self.text.len(), |it| start + it.0))
        };
        let end = end_of(start).unwrap_or(self.text.len());
        let pair = end_of(end);
        self.push(start..end, self.position, 1);
        if let Some(pair) = pair {
            self.push(start..pair, self.position, 2);
        }
        (self.taken, self.position) = (end, self.position + 1);
    }

    fn take_identifier(&mut self, start: usize) {
        let is_inside =
            |it: char| it == '_' || !is_unspaced(it) && (it.is_alphanumeric() || is_mark(it));
        let text = &self.text[start..];
        let word = &text[..text.find(|it| !is_inside(it)).unwrap_or(text.len())];
        self.taken = start + word.len();
        let (first, mut from, mut previous) = (self.position, 0, '_');
        for (at, letter) in word.char_indices().chain([(word.len(), '_')]) {
            let starts_a_word = letter.is_uppercase()
                && (previous.is_lowercase()
                    || previous.is_numeric()
                    // As the `S` of `HTTPServer` does, and the `L` of `URLs` does not.
                    || word[at..].chars().skip(1).take(2).filter(|it| it.is_lowercase()).count() == 2);
            if letter == '_' || starts_a_word {
                if from < at {
                    self.push(start + from..start + at, self.position, 1);
                    self.position += 1;
                }
                from = at + usize::from(letter == '_');
            }
            previous = letter;
        }
        if self.position - first > 1 {
            self.push(start..self.taken, first, self.position - first);
            // Positions must not go down.
            self.tokens[..self.count].sort_by_key(|token| token.position);
        }
    }

    fn push(&mut self, range: Range<usize>, position: usize, length: usize) {
        if range.len() > MAX_WORD_BYTES {
            return;
        }
        if self.count == self.tokens.len() {
            self.tokens.push(Token::default());
        }
        let token = &mut self.tokens[self.count];
        (token.offset_from, token.offset_to) = (range.start, range.end);
        (token.position, token.position_length) = (position, length);
        token.text.clear();
        fold(&self.text[range], &mut token.text);
        self.stems.reduce(&mut token.text);
        self.count += 1;
    }
}

fn fold(word: &str, folded: &mut String) {
    if word.is_ascii() {
        return folded
            .extend(word.chars().filter(|it| *it != '_').map(|it| it.to_ascii_lowercase()));
    }
    // Only accents go: in other scripts, a mark makes another letter.
    let is_kept = |it: &char| !matches!(it, '_' | '\u{300}'..='\u{36F}' | '\u{AD}');
    for letter in word.nfkd().filter(is_kept).flat_map(char::to_lowercase) {
        match letter {
            'ß' => *folded += "ss",
            'æ' => *folded += "ae",
            'œ' => *folded += "oe",
            'ø' => *folded += "o",
            'ł' => *folded += "l",
            'đ' => *folded += "d",
            'ı' => *folded += "i",
            'ς' => *folded += "σ",
            _ => folded.push(letter),
        }
    }
}

/// A soft hyphen counts, since it is inside a word.
fn is_mark(letter: char) -> bool {
    !letter.is_ascii() && (is_combining_mark(letter) || letter == '\u{AD}')
}

/// Thai, Lao, Myanmar, Khmer, Korean, Japanese and Chinese.
fn is_unspaced(letter: char) -> bool {
    matches!(letter,
        '\u{E00}'..='\u{EFF}' | '\u{1000}'..='\u{109F}' | '\u{1100}'..='\u{11FF}'
        | '\u{1780}'..='\u{17FF}' | '\u{3005}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7FF}'
        | '\u{F900}'..='\u{FAFF}' | '\u{FF66}'..='\u{FFDC}' | '\u{20000}'..='\u{3FFFF}')
}

#[cfg(test)]
mod tests {
    fn words(text: &str) -> String {
        let (mut analyser, mut all) = (super::analyser(), Vec::new());
        analyser
            .token_stream(text)
            .process(&mut |it| all.push(format!("{}:{}", it.position, it.text)));
        all.join(" ")
    }

    #[test]
    fn identifiers_are_their_parts_and_their_whole() {
        assert_eq!(words("parseHTTPHeader"), "0:pars 0:parsehttphead 1:http 2:header");
        assert_eq!(words("__parse_http_header"), words("ParseHttpHeader"));
        assert_eq!(words("URLs, utf8"), "0:url 1:utf8");
    }

    #[test]
    fn spellings_that_read_alike_are_alike() {
        assert_eq!(words("Cafe\u{301} STRAẞE ﬁn Łódź"), words("café strasse fin lodz"));
        assert_eq!(words("ｶﾞｽ \u{1112}\u{1161}\u{11AB}"), words("ガス 한"));
    }

    #[test]
    fn text_without_spaces_is_characters_and_pairs() {
        assert_eq!(words("東京都のAPI"), "0:東 0:東京 1:京 1:京都 2:都 2:都の 3:の 4:api");
    }
}
