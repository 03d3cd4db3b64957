//! RTF.

mod flow;
mod tokens;

use std::collections::HashMap;

use encoding_rs::{Encoding, WINDOWS_1252};
use holdall_base::Result;

use self::flow::{Flow, ParagraphFormat};
use self::tokens::{Token, Tokens};
use crate::errors::{MAX_DEPTH, too_deep};
use crate::markdown::{self, TextDocument, comment_by};
use crate::model::{Shift, Span, Story, Style};
use crate::symbols::SymbolFont;
use crate::word::fields::link_in;

/// Groups that show nothing, and are not marked as such.
const UNSHOWN: &str = "colortbl info listtable listoverridetable revtbl nonshppict nonesttables shprslt sp objdata \
    pn pntxta pntxtb tc xe ftnsep ftnsepc aftnsep aftnsepc mmathPict";
/// Windows' numbers for character sets, with their code pages.
const CHARACTER_SETS: [(i32, u16); 16] = [
    (0, 1252),
    (77, 10000),
    (128, 932),
    (129, 949),
    (134, 936),
    (136, 950),
    (161, 1253),
    (162, 1254),
    (163, 1258),
    (177, 1255),
    (178, 1256),
    (186, 1257),
    (204, 1251),
    (222, 874),
    (238, 1250),
    (255, 866),
];

/// Where a group's text goes.
#[derive(Clone, Copy, Default, PartialEq)]
enum Target {
    #[default]
    Text,
    Nowhere,
    FontTable,
    StyleSheet,
    ListText,
    Instruction,
    Author,
}

/// A flow that a group holds.
#[derive(Clone, Copy)]
enum Inner {
    Note,
    Comment,
    Margin(&'static str),
    TextBox,
}

#[derive(Clone, Default)]
struct Group {
    target: Target,
    inner: Option<Inner>,
    style: Style,
    is_deleted: bool,
    font: Option<i32>,
    paragraph: ParagraphFormat,
    /// How many characters follow `\u` for readers that do not know it.
    stand_ins: Option<i32>,
}

#[derive(Default)]
struct Font {
    name: String,
    encoding: Option<&'static Encoding>,
}

#[derive(Default)]
struct Reader {
    document: TextDocument,
    group: Group,
    outer_groups: Vec<Group>,
    flow: Flow,
    outer_flows: Vec<Flow>,
    fonts: HashMap<i32, Font>,
    usual_font: i32,
    encoding: Option<&'static Encoding>,
    /// The outline level of each style that has one, and the style that is being defined.
    levels: HashMap<i32, u8>,
    style_number: i32,
    /// Text that is not decoded yet.
    bytes: Vec<u8>,
    units: Vec<u16>,
    to_skip: i32,
    /// The word before was `\*`, so an unknown group shows nothing.
    is_optional: bool,
    /// Of the latest field, style and comment.
    instruction: String,
    style_name: String,
    author: String,
}

pub(crate) fn read(bytes: &[u8]) -> Result<TextDocument> {
    let mut reader = Reader::default();
    for token in Tokens(bytes) {
        match token {
            Token::Byte(_) if reader.to_skip > 0 => reader.to_skip -= 1,
            Token::Byte(_) if reader.group.target == Target::Nowhere => {}
            Token::Byte(byte) => reader.bytes.push(byte),
            Token::Word("u", Some(unit)) => {
                if !reader.bytes.is_empty() {
                    reader.decode();
                }
                reader.units.push(unit as u16);
                reader.to_skip = reader.group.stand_ins.unwrap_or(1);
            }
            other => {
                reader.decode();
                reader.to_skip = 0;
                match other {
                    Token::Open if reader.outer_groups.len() == MAX_DEPTH => return Err(too_deep()),
                    Token::Open => reader.open(),
                    Token::Word(name, number) => reader.word(name, number),
                    _ if reader.outer_groups.len() == 1 => break,
                    _ => reader.close(),
                }
            }
        }
    }
    reader.decode();
    while reader.outer_groups.len() > 1 {
        reader.close();
    }
    Ok(TextDocument {
        body: Story::of(reader.flow.finish(reader.group.paragraph)),
        ..reader.document
    })
}

impl Reader {
    fn open(&mut self) {
        let inner = Group { inner: None, ..self.group.clone() };
        self.outer_groups.push(std::mem::replace(&mut self.group, inner));
    }

    fn close(&mut self) {
        let group = std::mem::replace(&mut self.group, self.outer_groups.pop().unwrap_or_default());
        if group.target == Target::StyleSheet {
            let name = std::mem::take(&mut self.style_name).to_lowercase();
            let level = name
                .trim()
                .strip_prefix("heading ")
                .and_then(|it| it.trim_end_matches(';').parse::<u8>().ok()?.checked_sub(1));
            self.levels.extend(level.map(|it| (self.style_number, it)));
        }
        let Some(inner) = group.inner else { return };
        let blocks = std::mem::replace(&mut self.flow, self.outer_flows.pop().unwrap_or_default())
            .finish(group.paragraph);
        let TextDocument { notes, comments, margins, .. } = &mut self.document;
        match inner {
            Inner::Note => {
                notes.push(Story::note(notes.len() + 1, blocks));
                self.flow.spans.push(Span::note(notes.len()));
            }
            Inner::Comment => {
                comments.push((comment_by(Some(self.author.trim())), markdown::blocks(&blocks)))
            }
            Inner::Margin(name) => margins.push(Story::aside(name, blocks)),
            Inner::TextBox => self.flow.anchored.extend(blocks),
        }
    }

    fn decode(&mut self) {
        if self.bytes.is_empty() && self.units.is_empty() {
            return;
        }
        let font = self
            .fonts
            .get(&self.group.font.unwrap_or(self.usual_font))
            .filter(|_| self.group.target != Target::FontTable);
        let mut text = String::from_utf16_lossy(&std::mem::take(&mut self.units));
        let bytes = std::mem::take(&mut self.bytes);
        match font.and_then(|it| SymbolFont::named(it.name.trim().trim_end_matches(';'))) {
            Some(symbols) => {
                text = text
                    .chars()
                    .chain(bytes.into_iter().map(char::from))
                    .map(|it| symbols.sign(it))
                    .collect()
            }
            None => {
                text += &font
                    .and_then(|it| it.encoding)
                    .or(self.encoding)
                    .unwrap_or(WINDOWS_1252)
                    .decode_without_bom_handling(&bytes)
                    .0
            }
        }
        self.add(&text);
    }

    fn add(&mut self, text: &str) {
        match self.group.target {
            Target::Text if !self.group.is_deleted => self.flow.add(text, &self.group.style),
            Target::FontTable => {
                self.fonts.entry(self.group.font.unwrap_or(0)).or_default().name += text
            }
            Target::StyleSheet => self.style_name += text,
            Target::ListText => *self.flow.list_text.get_or_insert_default() += text,
            Target::Instruction => self.instruction += text,
            Target::Author => self.author += text,
            Target::Text | Target::Nowhere => {}
        }
    }

    fn word(&mut self, name: &str, number: Option<i32>) {
        let is_optional = std::mem::replace(&mut self.is_optional, name == "*");
        if self.group.target == Target::Nowhere || self.start_group(name) {
        } else if is_optional || UNSHOWN.split(' ').any(|it| it == name) {
            self.group.target = Target::Nowhere;
        } else if let Some(text) = character(name) {
            self.add(text);
        } else {
            self.set(name, number);
            if self.group.target == Target::Text {
                self.lay_out(name, number.unwrap_or(0));
            }
        }
    }

    /// False if the word does not say what its group is.
    fn start_group(&mut self, name: &str) -> bool {
        match name {
            "fonttbl" => self.group.target = Target::FontTable,
            "stylesheet" => self.group.target = Target::StyleSheet,
            "listtext" | "pntext" => self.group.target = Target::ListText,
            "fldinst" => {
                (self.group.target, self.instruction) = (Target::Instruction, String::new())
            }
            "atnauthor" => (self.group.target, self.author) = (Target::Author, String::new()),
            "fldrslt" => self.group.style.link = link_in(&self.instruction),
            "pict" => {
                self.flow.spans.extend(
                    (self.group.target == Target::Text && !self.group.is_deleted)
                        .then(|| Span::image("")),
                );
                self.group.target = Target::Nowhere;
            }
            "footnote" => self.start_flow(Inner::Note),
            "annotation" => self.start_flow(Inner::Comment),
            "shptxt" | "dptxbxtext" => self.start_flow(Inner::TextBox),
            "header" | "headerl" | "headerr" | "headerf" => {
                self.start_flow(Inner::Margin("Header"))
            }
            "footer" | "footerl" | "footerr" | "footerf" => {
                self.start_flow(Inner::Margin("Footer"))
            }
            "shpinst" | "shppict" | "do" | "moMath" => {}
            "nesttableprops" => {
                self.add("\n");
                self.group.target = Target::Nowhere;
            }
            _ => return false,
        }
        true
    }

    fn start_flow(&mut self, inner: Inner) {
        if self.group.is_deleted {
            self.group.target = Target::Nowhere;
        } else if self.group.inner.is_none() {
            self.group =
                Group { inner: Some(inner), stand_ins: self.group.stand_ins, ..Group::default() };
            self.outer_flows.push(std::mem::take(&mut self.flow));
        }
    }

    fn set(&mut self, name: &str, number: Option<i32>) {
        let (group, is_on, value) = (&mut self.group, number != Some(0), number.unwrap_or(0));
        let code_page = |it: i32| codepage::to_encoding(u16::try_from(it).ok()?);
        match name {
            "ansicpg" => self.encoding = code_page(value),
            "mac" => self.encoding = Some(encoding_rs::MACINTOSH),
            "deff" => self.usual_font = value,
            "fcharset" | "cpg" => {
                let page =
                    CHARACTER_SETS.iter().find(|it| it.0 == value).map_or(value, |it| it.1.into());
                self.fonts.entry(group.font.unwrap_or(0)).or_default().encoding = code_page(page);
            }
            "uc" => group.stand_ins = number,
            "f" => group.font = number,
            "plain" => {
                (group.style, group.is_deleted, group.font) =
                    (Style { link: group.style.link.take(), ..Style::default() }, false, None)
            }
            "b" => group.style.bold = is_on,
            "i" => group.style.italic = is_on,
            "strike" | "striked" => group.style.struck = is_on,
            "v" => group.style.hidden = is_on,
            "deleted" | "mvfrom" => group.is_deleted = is_on,
            "super" | "sub" | "nosupersub" => {
                group.style.shift = Shift::named(if is_on { name } else { "" })
            }
            "up" => group.style.shift = if is_on { Shift::Up } else { Shift::None },
            "dn" => group.style.shift = if is_on { Shift::Down } else { Shift::None },
            "pard" => group.paragraph = ParagraphFormat::default(),
            "s" => {
                (self.style_number, group.paragraph.outline_level) =
                    (value, self.levels.get(&value).copied())
            }
            "outlinelevel" => group.paragraph.outline_level = u8::try_from(value).ok(),
            "ilvl" => group.paragraph.list_level = value.clamp(0, 8) as u8,
            "intbl" => group.paragraph.is_in_table = true,
            _ => {}
        }
    }

    fn lay_out(&mut self, name: &str, value: i32) {
        let (flow, format) = (&mut self.flow, self.group.paragraph);
        match name {
            "par" | "sect" | "page" if !self.group.is_deleted => flow.end_paragraph(format),
            "cell" => flow.end_cell(format),
            "row" => flow.end_row(),
            "trowd" => flow.start_row_definition(),
            "clmrg" => flow.next_shape.joins_left = true,
            "clvmrg" => flow.next_shape.joins_above = true,
            "cellx" => flow.define_cell(value),
            _ => {}
        }
    }
}

fn character(word: &str) -> Option<&'static str> {
    Some(match word {
        "line" => "\n",
        "tab" => "\t",
        "nestcell" => "; ",
        "~" => "\u{A0}",
        "_" => "-",
        "emspace" | "enspace" | "qmspace" => " ",
        "emdash" => "—",
        "endash" => "–",
        "bullet" => "•",
        "lquote" => "‘",
        "rquote" => "’",
        "ldblquote" => "“",
        "rdblquote" => "”",
        _ => return None,
    })
}
