//! Writing the model as Markdown.

mod inline;
mod layout;
mod text;

pub(crate) use self::inline::{Inline, Mark};
pub(crate) use self::layout::{CellText, Content, Unit, blocks, units};
pub(crate) use self::text::{cell, fenced, indented, is_misleading, on_one_line, paragraph, table};
use crate::model::{Block, Section, Story};

/// All that a text document has.
#[derive(Default)]
pub(crate) struct TextDocument {
    pub(crate) body: Story,
    pub(crate) notes: Vec<Story>,
    /// Each is a label, such as `Comment by Ann`, and its text.
    pub(crate) comments: Vec<(String, String)>,
    /// Headers and footers.
    pub(crate) margins: Vec<Story>,
}

impl TextDocument {
    pub(crate) fn sections(self) -> Vec<Section> {
        let mut sections = vec![Section::Story(self.body)];
        sections.extend(self.notes.into_iter().map(Section::Story));
        sections.push(Section::Fixed(asides("Comments", self.comments)));
        let (mut margins, mut indices) = (Vec::<Story>::new(), std::collections::HashMap::new());
        for (text, margin) in
            self.margins.into_iter().map(|it| (story(&it), it)).filter(|it| !it.0.is_empty())
        {
            let index = *indices.entry(text).or_insert(margins.len());
            match margins.get_mut(index) {
                Some(first) => first.copies.push(margin),
                None => margins.push(margin),
            }
        }
        sections
            .extend((!margins.is_empty()).then(|| Section::Fixed(marker("Headers and footers"))));
        sections.extend(margins.into_iter().map(Section::Story));
        sections
    }
}

pub(crate) fn sections(sections: &[Section]) -> String {
    sections.iter().map(section).collect()
}

/// It ends with a blank line, unless it is empty.
pub(crate) fn section(section: &Section) -> String {
    match section {
        Section::Fixed(text) => text.clone(),
        Section::Story(own) => story(own),
    }
}

fn story(story: &Story) -> String {
    match blocks(&story.blocks) {
        text if text.is_empty() || story.label.is_empty() => text,
        text => indented(&story.label, story.indent, &text) + "\n\n",
    }
}

pub(crate) fn marker(text: &str) -> String {
    format!("<!-- {text} -->\n\n")
}

/// What is beside the body, such as `Comment by Ann`, each on a line under a marker.
pub(crate) fn asides(title: &str, asides: impl IntoIterator<Item = (String, String)>) -> String {
    let (mut rows, mut seen) = (String::new(), std::collections::HashSet::new());
    for (label, text) in asides.into_iter().filter(|(_, text)| !text.trim().is_empty()) {
        let row = format!("- {}: {}\n", on_one_line(&label), on_one_line(&text));
        rows.extend(seen.insert(row.clone()).then_some(row));
    }
    if rows.is_empty() { rows } else { format!("{}{rows}\n", marker(title)) }
}

pub(crate) fn comment_by(author: Option<&str>) -> String {
    author
        .filter(|it| !it.is_empty())
        .map_or_else(|| "Comment".into(), |author| format!("Comment by {author}"))
}

/// A remark of ours, in the place of something that is not shown.
pub(crate) fn remark(text: &str) -> Block {
    Block::Markdown(format!("[{text}]"))
}
