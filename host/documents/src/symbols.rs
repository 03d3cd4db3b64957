//! Fonts whose letters are other signs. In Symbol, `m` is `μ`.

/// Each is a first code, and the signs from there on.
type Signs = &'static [(u32, &'static str)];

const SYMBOL: Signs = &[
    (
        0x20,
        " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
    ),
    (
        0xA0,
        "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪�⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭",
    ),
];
const WINGDINGS: Signs = &[
    (
        0x20,
        " 🖉✂✁👓🕭🕮🕯☎✆🖂🖃📪📫📬📭📁📂📄🗏🗐🗄⌛🖮🖰🖲🖳🖴🖫🖬✇✍🖎✌👌👍👎☜☞☝☟🖐☺😐☹💣☠🏳🏱✈☼💧❄🕆✞🕈✠✡☪☯ॐ☸♈♉♊♋♌♍♎♏♐♑♒♓🙰🙵●❍■☐☐❑❒⬧⧫◆❖⬥⌧⮹⌘🏵🏶❝❞",
    ),
    (
        0x80,
        "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿🙢🙠🙡🙣🙞🙜🙝🙟·•▪○🞆🞈◉◎🔿▪☐🟂✦★✶✴✹✵⯐⌖⟡⌑⯑✪✰🕐🕑🕒🕓🕔🕕🕖🕗🕘🕙🕚🕛⮰⮱⮲⮳⮴⮵⮶⮷🙪🙫🙕🙔🙗🙖🙐🙑🙒🙓⌫⌦⮘➢⮙⮛⮈⮊⮉⮋←→↑↓↖↗↙↘⬅➔⬆⬇⬉⬈⬋⬊⇦⇨⇧⇩⬄⇳⬁⬀⬃⬂▭▫✗✓☒☑",
    ),
];
const WINGDINGS_2: Signs = &[(0x20, " "), (0x4F, "✗✓☒☑☒☒"), (0x97, "●●○"), (0xA2, "■☐")];
const WINGDINGS_3: Signs = &[(0x20, " ←→↑↓"), (0x70, "▲▼△▽◀▶")];
const WEBDINGS: Signs =
    &[(0x20, " "), (0x33, "◀▶▲▼"), (0x61, "✓"), (0x63, "☐"), (0x67, "■"), (0x6E, "●"), (0x72, "✕")];

#[derive(Clone, Copy)]
pub(crate) struct SymbolFont(Signs);

impl SymbolFont {
    pub(crate) fn named(name: &str) -> Option<Self> {
        let name = name.to_lowercase().replace([' ', '\''], "");
        Some(Self(match name.trim_end_matches("-regular").trim_end_matches("mt") {
            "symbol" => SYMBOL,
            "wingdings" => WINGDINGS,
            "wingdings2" => WINGDINGS_2,
            "wingdings3" => WINGDINGS_3,
            "webdings" => WEBDINGS,
            _ => return None,
        }))
    }

    /// Office stores a code as it is, or moved into the characters for private use.
    pub(crate) fn sign(self, stored: char) -> char {
        let code = match u32::from(stored) {
            code @ (0x20..=0xFF | 0xF020..=0xF0FF) => code & 0xFF,
            _ => return stored,
        };
        let sign = self
            .0
            .iter()
            .find_map(|(first, signs)| signs.chars().nth(code.checked_sub(*first)? as usize));
        sign.unwrap_or(char::REPLACEMENT_CHARACTER)
    }

    pub(crate) fn signs(self, stored: &str) -> String {
        stored.chars().map(|it| self.sign(it)).collect()
    }
}

pub(crate) fn is_private(character: char) -> bool {
    matches!(character, '\u{E000}'..='\u{F8FF}')
}
