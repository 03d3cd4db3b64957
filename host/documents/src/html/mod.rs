//! HTML, as in a book or a message.

pub(crate) mod tree;

use self::tree::{Child, Tag};
use crate::markdown;
use crate::math::mathml;
use crate::model::{Block, Paragraph, Role, Shift, Span, Spanning, Style, Table};
use crate::numerals::{format_like, numeral};

const BLOCKS: &str = "address article aside body caption center dd details div dl dt fieldset figcaption figure footer form \
    header hgroup legend li main nav p section summary td th tr";

pub(crate) fn convert(html: &str) -> String {
    markdown::blocks(&blocks(&tree::parse(html), &Style::default()))
}

/// With one space for each run of white space.
pub(crate) fn collapsed(text: &str) -> String {
    let mut own = String::with_capacity(text.len());
    for character in text.chars().map(|it| if it.is_ascii_whitespace() { ' ' } else { it }) {
        own.extend(Some(character).filter(|it| *it != ' ' || !own.ends_with(' ')));
    }
    own
}

fn blocks(parent: &Tag, style: &Style) -> Vec<Block> {
    let mut reader = Reader::default();
    reader.add_children(parent, style);
    reader.end_paragraph();
    reader.blocks
}

#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    paragraph: Paragraph,
    /// The role of a paragraph that has no other.
    usual_role: Role,
    list_depth: u8,
}

impl Reader {
    fn add_children(&mut self, parent: &Tag, style: &Style) {
        for child in &parent.children {
            match child {
                Child::Tag(tag) => self.add(tag, style),
                Child::Text(text) => {
                    let (text, spans) = (collapsed(text), &mut self.paragraph.spans);
                    let follows_a_space = spans.last().is_some_and(|it| it.text.ends_with(' '));
                    let text = text.strip_prefix(' ').filter(|_| follows_a_space).unwrap_or(&text);
                    spans.extend((!text.is_empty()).then(|| Span::text(text, style)));
                }
            }
        }
    }

    fn add(&mut self, tag: &Tag, outer: &Style) {
        let style = &styled(tag, outer.clone());
        match &*tag.name {
            "head" | "title" | "script" | "style" | "template" | "rp" | "xml" => {}
            "br" => self.paragraph.spans.push(Span::text("\n", style)),
            "img" | "image" => {
                self.paragraph.spans.push(Span::image(tag.get("alt").unwrap_or_default()))
            }
            "input" if tag.get("type") == Some("checkbox") => {
                self.paragraph.spans.push(Span::checkbox(tag.get("checked").is_some()))
            }
            "math" => self.paragraph.spans.push(mathml::equation(tag)),
            "rt" => {
                self.paragraph.spans.push(Span::text(format!("({})", tag.text().trim()), style))
            }
            "hr" => self.add_block(Block::Markdown("---".into())),
            "pre" => self.add_block(Block::Markdown(markdown::fenced(
                "",
                tag.text().trim_start_matches(['\r', '\n']),
            ))),
            "table" => self.add_table(tag, style),
            "ul" | "ol" | "menu" => self.add_list(tag, style),
            "blockquote" => self.add_as(Role::Quote, tag, style),
            name if let [b'h', level @ b'1'..=b'6'] = name.as_bytes() => {
                self.add_as(Role::Heading(level - b'0'), tag, style)
            }
            name if BLOCKS.split(' ').any(|it| it == name) => {
                self.add_as(self.usual_role, tag, style)
            }
            _ => self.add_children(tag, style),
        }
    }

    fn add_as(&mut self, role: Role, tag: &Tag, style: &Style) {
        self.end_paragraph();
        let outer = std::mem::replace(&mut self.usual_role, role);
        self.add_children(tag, style);
        self.end_paragraph();
        self.usual_role = outer;
    }

    /// A blank one is carried on, so that an item's number goes to its first text.
    fn end_paragraph(&mut self) {
        if self.paragraph.is_blank() {
            return self.paragraph.spans.clear();
        }
        let paragraph = std::mem::take(&mut self.paragraph);
        let role = if paragraph.role == Role::Plain { self.usual_role } else { paragraph.role };
        self.blocks.push(Block::Paragraph(Paragraph { role, ..paragraph }));
    }

    fn add_block(&mut self, block: Block) {
        self.end_paragraph();
        self.blocks.push(block);
    }

    fn add_list(&mut self, list: &Tag, style: &Style) {
        let number_in = |tag: &Tag, name| tag.get(name)?.trim().parse::<u32>().ok();
        let is_reversed = list.get("reversed").is_some();
        let mut number = number_in(list, "start").unwrap_or(if is_reversed {
            list.tags().count() as u32
        } else {
            1
        });
        let depth = self.list_depth;
        self.list_depth = depth.saturating_add(1);
        for item in list.tags() {
            self.end_paragraph();
            if item.name == "li" {
                number = number_in(item, "value").unwrap_or(number);
                let shown = (list.name == "ol")
                    .then(|| numeral(format_like(list.get("type").unwrap_or("1")), number) + ".");
                self.paragraph =
                    Paragraph { role: Role::Item(depth), number: shown, ..Paragraph::default() };
                number =
                    if is_reversed { number.saturating_sub(1) } else { number.saturating_add(1) };
            }
            self.add(item, style);
            self.end_paragraph();
            self.paragraph = Paragraph::default();
        }
        self.list_depth = depth;
    }

    fn add_table(&mut self, table: &Tag, style: &Style) {
        let is_cell = |tag: &&Tag| matches!(&*tag.name, "td" | "th");
        let (mut rows, mut waiting) =
            (Vec::<Vec<Spanning>>::new(), table.tags().collect::<std::collections::VecDeque<_>>());
        while let Some(tag) = waiting.pop_front() {
            let span = |cell: &Tag, name| {
                cell.get(name).and_then(|it| it.trim().parse().ok()).unwrap_or(1)
            };
            let cell = |it| Spanning {
                blocks: blocks(it, style),
                columns: span(it, "colspan"),
                rows: span(it, "rowspan"),
            };
            match &*tag.name {
                "caption" => self.add(tag, style),
                "tr" => rows.push(tag.tags().filter(is_cell).map(cell).collect()),
                "td" | "th" => rows.push(vec![cell(tag)]),
                _ => tag
                    .tags()
                    .collect::<Vec<_>>()
                    .into_iter()
                    .rev()
                    .for_each(|it| waiting.push_front(it)),
            }
        }
        // Mail is often laid out with tables inside tables, or with one column.
        let holds_a_table =
            |cell: &Spanning| cell.blocks.iter().any(|it| matches!(it, Block::Table(_)));
        if rows.iter().flatten().any(holds_a_table) || rows.iter().all(|it| it.len() < 2) {
            rows.into_iter().flatten().flat_map(|it| it.blocks).for_each(|it| self.add_block(it));
        } else {
            self.add_block(Block::Table(Table::from_spanning(rows)));
        }
    }
}

fn styled(tag: &Tag, mut style: Style) -> Style {
    match &*tag.name {
        "b" | "strong" => style.bold = true,
        "i" | "em" | "cite" => style.italic = true,
        "s" | "strike" | "del" => style.struck = true,
        "code" | "kbd" | "tt" | "samp" => style.code = true,
        "sup" => style.shift = Shift::Up,
        "sub" => style.shift = Shift::Down,
        "a" => {
            style.link = tag
                .get("href")
                .filter(|it| it.contains(':') && !it.starts_with("data:"))
                .map(Into::into)
        }
        _ => {}
    }
    for (name, value) in
        tag.get("style").unwrap_or_default().split(';').filter_map(|it| it.split_once(':'))
    {
        match (name.trim(), value.trim()) {
            ("vertical-align", value @ ("super" | "sub")) => style.shift = Shift::named(value),
            ("text-decoration" | "text-decoration-line", "line-through") => style.struck = true,
            ("display", "none") => style.hidden = true,
            _ => {}
        }
    }
    style
}
