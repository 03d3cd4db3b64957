//! Putting paragraphs and cells together. RTF marks only where they end.

use crate::model::{Block, Cell, Paragraph, Role, Row, Span, Style, Table};

/// The body, a note, a header or a text box, as it is read.
#[derive(Default)]
pub(super) struct Flow {
    blocks: Vec<Block>,
    pub(super) spans: Vec<Span>,
    /// What the writer gives as the number or bullet of the paragraph, for readers that do not count.
    pub(super) list_text: Option<String>,
    /// What is anchored in the paragraph, and follows it.
    pub(super) anchored: Vec<Block>,
    cell: Vec<Block>,
    cells: Vec<Vec<Block>>,
    /// Each cell, with its right edge.
    rows: Vec<Vec<(i32, Cell)>>,
    /// The cells that the row's definition has had so far.
    shapes: Vec<CellShape>,
    pub(super) next_shape: CellShape,
}

#[derive(Clone, Copy, Default)]
pub(super) struct CellShape {
    right: i32,
    pub(super) joins_left: bool,
    pub(super) joins_above: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct ParagraphFormat {
    pub(super) outline_level: Option<u8>,
    pub(super) list_level: u8,
    pub(super) is_in_table: bool,
}

/// In twentieths of a point. Edges that are nearer are the same.
const EDGE_TOLERANCE: i32 = 20;

impl Flow {
    pub(super) fn add(&mut self, text: &str, style: &Style) {
        match self.spans.last_mut().filter(|it| it.style == *style && !it.is_object) {
            Some(span) => span.text += text,
            None => self.spans.push(Span::text(text, style)),
        }
    }

    pub(super) fn end_paragraph(&mut self, format: ParagraphFormat) {
        let label =
            self.list_text.take().map(|it| it.trim().to_owned()).filter(|it| !it.is_empty());
        let role = match (format.outline_level, &label) {
            (Some(level @ 0..9), _) => Role::Heading(level + 1),
            (_, Some(_)) => Role::Item(format.list_level),
            _ => Role::Plain,
        };
        let number = label.filter(|it| it != "o" && it.chars().any(char::is_alphanumeric));
        let paragraph =
            Paragraph { role, number, ..Paragraph::of(std::mem::take(&mut self.spans)) };
        if !format.is_in_table {
            self.end_table();
        }
        let blocks = if format.is_in_table { &mut self.cell } else { &mut self.blocks };
        blocks.push(Block::Paragraph(paragraph));
        blocks.append(&mut self.anchored);
    }

    pub(super) fn end_cell(&mut self, format: ParagraphFormat) {
        self.end_paragraph(ParagraphFormat { is_in_table: true, ..format });
        self.cells.push(std::mem::take(&mut self.cell));
    }

    pub(super) fn start_row_definition(&mut self) {
        self.shapes.clear();
    }

    pub(super) fn define_cell(&mut self, right: i32) {
        self.shapes.push(CellShape { right, ..std::mem::take(&mut self.next_shape) });
    }

    pub(super) fn end_row(&mut self) {
        let (mut row, mut right) = (Vec::new(), i32::MIN);
        for (index, blocks) in self.cells.drain(..).enumerate() {
            let shape = self.shapes.get(index).copied().unwrap_or_default();
            right = shape.right.max(right.saturating_add(EDGE_TOLERANCE + 1));
            let is_blank = blocks
                .iter()
                .all(|it| matches!(it, Block::Paragraph(paragraph) if paragraph.is_blank()));
            row.push(match () {
                () if is_blank && shape.joins_above => (right, Cell::Above),
                () if is_blank && shape.joins_left => (right, Cell::Left),
                () => (right, Cell::Own(blocks)),
            });
        }
        self.rows.push(row);
    }

    /// A cell spans the edges that other rows have within it.
    fn end_table(&mut self) {
        if !self.cells.is_empty() {
            self.end_row();
        }
        let mut edges: Vec<_> = self.rows.iter().flatten().map(|it| it.0).collect();
        edges.sort_unstable();
        edges.dedup_by(|next, kept| next.saturating_sub(*kept) <= EDGE_TOLERANCE);
        let row = |own: Vec<(i32, Cell)>| {
            let mut cells = Vec::new();
            for (right, cell) in own {
                let is_below = matches!(cell, Cell::Above);
                cells.push(cell);
                let end = edges
                    .partition_point(|it| *it <= right)
                    .clamp(cells.len(), cells.len() + Table::MAX_SPAN);
                cells.resize_with(end, || if is_below { Cell::Above } else { Cell::Left });
            }
            Row { cells, origin: None }
        };
        if !self.rows.is_empty() {
            self.blocks.push(Block::Table(Table { rows: self.rows.drain(..).map(row).collect() }));
        }
        self.blocks.append(&mut self.cell);
    }

    pub(super) fn finish(mut self, format: ParagraphFormat) -> Vec<Block> {
        self.end_paragraph(ParagraphFormat { is_in_table: false, ..format });
        self.blocks
    }
}
