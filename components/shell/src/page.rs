//! Raw output as text that is safe to show.

use std::fmt::Write;

/// The longest character. Reading this far past a page shows where its last one ends.
pub(crate) const LOOKAHEAD: usize = 4;

#[derive(Default)]
pub(crate) struct Page {
    pub(crate) text: String,
    /// How many raw bytes it stands for.
    pub(crate) used: usize,
    /// The length of `text` once it is a JSON string.
    pub(crate) cost: usize,
    pub(crate) has_escapes: bool,
    pub(crate) has_invalid: bool,
}

impl Page {
    /// Shows up to `max_bytes` of `raw`, at a cost of up to `room`. A character that `raw` cuts
    /// short is left for the next page, unless nothing will ever follow.
    pub(crate) fn of(raw: &[u8], is_final: bool, max_bytes: usize, room: usize) -> Self {
        let mut page = Self::default();
        for chunk in raw.utf8_chunks() {
            let invalid = chunk.invalid();
            let mut fits = |character, bytes| page.push(character, bytes, max_bytes, room);
            if !chunk.valid().chars().all(|character| fits(character, character.len_utf8())) {
                break;
            }
            let may_be_completed = !is_final
                && page.used + invalid.len() == raw.len()
                && str::from_utf8(invalid).is_err_and(|error| error.error_len().is_none());
            if invalid.is_empty()
                || may_be_completed
                || !page.push(char::REPLACEMENT_CHARACTER, invalid.len(), max_bytes, room)
            {
                break;
            }
            page.has_invalid = true;
        }
        page
    }

    /// The first character always fits, so that paging always advances.
    fn push(&mut self, character: char, bytes: usize, max_bytes: usize, room: usize) -> bool {
        let (is_escaped, cost) = match character {
            '\t' | '\n' | '\r' | '"' | '\\' => (false, 2),
            _ if character.is_control() => (true, r"\\u0000".len()),
            _ => (false, character.len_utf8()),
        };
        if self.used > 0 && (self.used + bytes > max_bytes || self.cost + cost > room) {
            return false;
        }
        if is_escaped {
            let _ = write!(self.text, "\\u{:04x}", u32::from(character));
        } else {
            self.text.push(character);
        }
        self.has_escapes |= is_escaped;
        self.used += bytes;
        self.cost += cost;
        true
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn output() -> impl Strategy<Value = Vec<u8>> {
        let piece = prop_oneof![
            any::<char>().prop_map(|it| it.to_string().into_bytes()),
            any::<u8>().prop_map(|it| vec![it]),
            Just(b"\xF0\x9F\x98".to_vec()),
        ];
        proptest::collection::vec(piece, 0..60).prop_map(|pieces| pieces.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn pages_rejoin_however_the_output_arrives(
            raw in output(), max_bytes in 4..20_usize, room in 7..40_usize, step in 1..9_usize,
        ) {
            let (mut text, mut offset, mut arrived) = (String::new(), 0, 0);
            while offset < raw.len() {
                arrived = raw.len().min(arrived + step);
                let end = arrived.min(offset + max_bytes + LOOKAHEAD);
                let page = Page::of(&raw[offset..end], end == raw.len(), max_bytes, room);
                prop_assert!(page.used <= max_bytes && page.cost <= room);
                prop_assert!(page.used > 0 || end < raw.len());
                text += &page.text;
                offset += page.used;
            }
            let shown = |it: char| match it {
                '\t' | '\n' | '\r' => it.to_string(),
                _ if it.is_control() => format!("\\u{:04x}", u32::from(it)),
                _ => it.to_string(),
            };
            prop_assert_eq!(text, String::from_utf8_lossy(&raw).chars().map(shown).collect::<String>());
        }
    }
}
