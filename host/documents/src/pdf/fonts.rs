//! What a glyph's font says of it. The renderer gives a glyph without its font, so that is found again among the page's.

use std::cell::OnceCell;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use hayro_font::{Font, FontCache, FontGlyph, GlyphIdentifier};
use hayro_interpret::InterpreterSettings;
use hayro_interpret::font::Glyph;
use hayro_interpret::hayro_cmap::{BfString, CMap, CMapName, CidFamily, load_embedded};
use hayro_interpret::hayro_syntax::object::{
    Array, Dict, Name, Object, ObjectIdentifier, Stream, String as Text,
};
use hayro_interpret::hayro_syntax::page::Resources;
use unicode_normalization::UnicodeNormalization;

use crate::symbols::{SymbolFont, is_private};

const MAX_FORM_DEPTH: usize = 8;

#[derive(Default)]
pub(super) struct Fonts<'a> {
    loader: FontCache<'a>,
    /// Those of the present page.
    listed: Vec<Rc<Face<'a>>>,
    by_object: HashMap<ObjectIdentifier, Rc<Face<'a>>>,
    by_glyph: HashMap<(GlyphIdentifier, u32), Option<Rc<Face<'a>>>>,
}

pub(super) struct Face<'a> {
    dictionary: Dict<'a>,
    pub(super) is_bold: bool,
    pub(super) is_fixed: bool,
    symbols: Option<SymbolFont>,
    font: OnceCell<Option<Font<'a>>>,
    /// From codes to a public collection's numbers, and from those to text.
    collection: OnceCell<Option<(CMap, CMap)>>,
    /// What the font's own program says that each glyph is.
    letters: OnceCell<HashMap<u32, char>>,
}

impl<'a> Fonts<'a> {
    pub(super) fn start_page(&mut self, resources: &Resources<'a>) {
        self.listed.clear();
        self.list(resources, 0, &mut HashSet::default());
    }

    fn list(
        &mut self,
        resources: &Resources<'a>,
        depth: usize,
        seen: &mut HashSet<ObjectIdentifier>,
    ) {
        for name in resources.fonts.keys() {
            let face = || Rc::new(Face::new(resources.fonts.get(&*name).unwrap_or_default()));
            match resources.fonts.get_ref(&*name).map(ObjectIdentifier::from) {
                Some(id) => self.listed.extend(
                    seen.insert(id)
                        .then(|| Rc::clone(self.by_object.entry(id).or_insert_with(face))),
                ),
                None => self.listed.push(face()),
            }
        }
        for name in resources.x_objects.keys().filter(|_| depth < MAX_FORM_DEPTH) {
            let is_new =
                resources.x_objects.get_ref(&*name).is_some_and(|it| seen.insert(it.into()));
            if let Some(inner) = is_new
                .then(|| resources.x_objects.get::<Stream<'a>>(&*name)?.dict().get(b"Resources"))
                .flatten()
            {
                self.list(&Resources::new(inner), depth + 1, seen);
            }
        }
    }

    pub(super) fn face_of(
        &mut self,
        glyph: &Glyph<'a>,
        settings: &InterpreterSettings,
    ) -> Option<Rc<Face<'a>>> {
        let code = glyph.char_code();
        let is_its_own = |face: &&Rc<Face<'a>>| {
            let is_composite = face.dictionary.contains_key(b"DescendantFonts");
            let font = face.font.get_or_init(|| {
                self.loader.font(&face.dictionary, &settings.font_resolver, &settings.cmap_resolver)
            });
            match (
                font.as_ref()
                    .filter(|_| is_composite || code < 256)
                    .map(|it| it.glyph(it.map_code(code), code)),
                glyph,
            ) {
                (Some(FontGlyph::Outline(own)), Glyph::Outline(drawn)) => {
                    own.identifier() == drawn.identifier()
                        && own.advance_width() == drawn.advance_width()
                }
                (Some(FontGlyph::Type3(own)), Glyph::Type3(drawn)) => {
                    own.glyph_id().to_u32() != 0
                        && Some(own.advance_width()) == drawn.advance_width()
                }
                _ => false,
            }
        };
        let find = || self.listed.iter().find(is_its_own).cloned();
        match glyph {
            Glyph::Outline(outline) => {
                self.by_glyph.entry((outline.identifier(), code)).or_insert_with(find).clone()
            }
            Glyph::Type3(_) => find(),
        }
    }
}

/// U+FFFD if nothing says what the glyph stands for.
pub(super) fn text_of(glyph: &Glyph<'_>, face: Option<&Face<'_>>) -> BfString {
    let is_known = |text: &BfString| !matches!(text, BfString::Char(it) if it.is_control() && !it.is_whitespace() || *it == '\u{FFFF}');
    match glyph.as_unicode().filter(is_known).or_else(|| face?.guess(glyph).filter(is_known)) {
        // Adobe's codes for the pieces of tall brackets, which are in the order of the Symbol font.
        Some(BfString::Char(own @ '\u{F8EB}'..='\u{F8FE}')) => {
            BfString::Char("⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪⎮⎞⎟⎠⎤⎥⎦⎫⎬⎭".chars().nth(own as usize - 0xF8EB).unwrap_or(own))
        }
        Some(BfString::Char(own)) if is_private(own) => {
            let sign =
                face.and_then(|it| it.symbols).map(|it| it.sign(own)).filter(|it| !is_private(*it));
            // Word moves a symbol font's codes here, and Adobe has small capitals and old-style digits there.
            let plain = matches!(own, '\u{F721}'..='\u{F77A}')
                .then_some(char::from(own as u8))
                .or((own == '\u{F0B7}').then_some('•'));
            BfString::Char(sign.or(plain).unwrap_or(char::REPLACEMENT_CHARACTER))
        }
        // A hyphen that is drawn is text.
        Some(BfString::Char('\u{AD}')) => BfString::Char('-'),
        // Ligatures, the shaped forms of Arabic, and the radicals that fonts share with characters.
        Some(BfString::Char(
            own @ ('\u{2F00}'..='\u{2FDF}' | '\u{FB00}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFE}'),
        )) => BfString::String([own].into_iter().nfkc().collect()),
        known => known.unwrap_or(BfString::Char(char::REPLACEMENT_CHARACTER)),
    }
}

impl<'a> Face<'a> {
    fn new(dictionary: Dict<'a>) -> Self {
        let name = dictionary
            .get::<Name<'_>>(b"BaseFont")
            .map(|it| it.as_str().rsplit('+').next().unwrap_or_default().to_lowercase())
            .unwrap_or_default();
        let descriptor = descendant(&dictionary)
            .as_ref()
            .unwrap_or(&dictionary)
            .get::<Dict<'_>>(b"FontDescriptor")
            .unwrap_or_default();
        let has = |words: &[&str]| words.iter().any(|it| name.contains(it));
        Self {
            is_bold: has(&["bold", "black", "heavy", "-medi", "cmbx", "sfbx", "-bd"])
                || descriptor.get::<f32>(b"FontWeight").is_some_and(|it| it >= 600.0),
            is_fixed: has(&["courier", "mono", "consol", "cmtt", "sftt", "typewriter"])
                && !has(&["monotype"]),
            symbols: SymbolFont::named(name.split(',').next().unwrap_or_default()),
            dictionary,
            font: OnceCell::new(),
            collection: OnceCell::new(),
            letters: OnceCell::new(),
        }
    }

    /// For a glyph that the font maps to no text.
    fn guess(&self, glyph: &Glyph<'_>) -> Option<BfString> {
        let code = glyph.char_code();
        let Glyph::Outline(outline) = glyph else { return self.by_numbered_name(code) };
        if let Some((numbers, texts)) = self.collection.get_or_init(|| self.read_collection()) {
            return texts.lookup_bf_string(
                (1..=4).find_map(|length| numbers.lookup_cid_code(code, length))?,
            );
        }
        let letters = self.letters.get_or_init(|| {
            outline.font_data().and_then(|it| letters_in((*it.data).as_ref())).unwrap_or_default()
        });
        let by_code = || {
            Some(self.symbols?.sign(char::from_u32(code)?))
                .filter(|_| !self.dictionary.contains_key(b"DescendantFonts"))
        };
        by_code()
            .or(letters.get(&outline.glyph_id().to_u32()).copied())
            .map(BfString::Char)
            .or_else(|| self.by_numbered_name(code))
    }

    fn read_collection(&self) -> Option<(CMap, CMap)> {
        let about = descendant(&self.dictionary)?.get::<Dict<'_>>(b"CIDSystemInfo")?;
        let family = CidFamily::from_registry_ordering(
            about.get::<Text<'_>>(b"Registry")?.as_bytes(),
            about.get::<Text<'_>>(b"Ordering")?.as_bytes(),
        );
        let texts = CMap::parse(load_embedded(family.ucs2_cmap()?)?, load_embedded)?;
        let numbers = match self.dictionary.get::<Object<'_>>(b"Encoding")? {
            Object::Name(name) if name.starts_with(b"Identity") => CMap::identity_h(),
            Object::Name(name) => {
                CMap::parse(load_embedded(CMapName::from_bytes(&name))?, load_embedded)?
            }
            other => CMap::parse(&other.into_stream()?.decoded_data().ok()?, load_embedded)?,
        };
        Some((numbers, texts))
    }

    /// TeX's bitmap fonts name each glyph by its code, as in `a84`, and their codes are mostly ASCII.
    fn by_numbered_name(&self, code: u32) -> Option<BfString> {
        let (mut next, mut names) = (0, Vec::new());
        for item in self
            .dictionary
            .get::<Dict<'_>>(b"Encoding")?
            .get::<Array<'_>>(b"Differences")?
            .iter::<Object<'_>>()
        {
            match item {
                Object::Name(name) => {
                    names.push((
                        next,
                        name.as_str().trim_start_matches(char::is_alphabetic).parse().ok(),
                    ));
                    next += 1;
                }
                other => next = other.into_i32()? as u32,
            }
        }
        // Glyphs that are only counted off from the first have such names too, and their codes mean nothing.
        let is_counted = names.iter().zip(names.iter().skip(1)).all(|(a, b)| a.0 + 1 == b.0)
            && names.first().is_some_and(|it| it.0 <= 1)
            && names.len() < 127;
        let text = match code {
            _ if is_counted || !names.contains(&(code, Some(code))) => return None,
            11 | 27 => "ff",
            12 | 28 => "fi",
            13 | 29 => "fl",
            14 | 30 => "ffi",
            15 | 31 => "ffl",
            32..127 | 192..=254 => return char::from_u32(code).map(BfString::Char),
            _ => return None,
        };
        Some(BfString::String(text.into()))
    }
}

fn descendant<'a>(font: &Dict<'a>) -> Option<Dict<'a>> {
    font.get::<Array<'a>>(b"DescendantFonts")?.iter().next()
}

fn letters_in(program: &[u8]) -> Option<HashMap<u32, char>> {
    let table =
        ttf_parser::RawFace::parse(program, 0).ok()?.table(ttf_parser::Tag::from_bytes(b"cmap"))?;
    let mut letters = HashMap::default();
    for map in
        ttf_parser::cmap::Table::parse(table)?.subtables.into_iter().filter(|it| it.is_unicode())
    {
        map.codepoints(|code| {
            if let Some((glyph, letter)) = map.glyph_index(code).zip(char::from_u32(code)) {
                letters.entry(glyph.0.into()).or_insert(letter);
            }
        });
    }
    Some(letters)
}
