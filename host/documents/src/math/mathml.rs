//! MathML, as in EPUB and OpenDocument.

use super::{accented, escaped, joined, matrix, root, scripted};
use crate::html::tree::Tag;
use crate::model::Span;

pub(crate) fn equation(math: &Tag) -> Span {
    Span::equation(&tex(math), math.get("display") == Some("block"))
}

fn tex(tag: &Tag) -> String {
    let part = |index| tag.tags().nth(index).map(tex).unwrap_or_default();
    let all = || joined(tag.tags().map(tex));
    let accent = || accented(tag.tags().nth(1)?.text().trim(), &part(0));
    match &*tag.name {
        "mi" | "mn" | "mo" => escaped(tag.text().trim()),
        "mtext" | "ms" => format!("\\text{{{}}}", tag.text()),
        "semantics" => {
            let source = tag.tags().find(|it| it.get("encoding") == Some("application/x-tex"));
            source.map_or_else(|| part(0), Tag::text)
        }
        "mfrac" => format!("\\frac{{{}}}{{{}}}", part(0), part(1)),
        "msqrt" => root("", &all()),
        "mroot" => root(&part(1), &part(0)),
        "mover" | "munder" if let Some(tex) = accent() => tex,
        "msub" | "munder" => scripted(&part(0), &part(1), ""),
        "msup" | "mover" => scripted(&part(0), "", &part(1)),
        "msubsup" | "munderover" => scripted(&part(0), &part(1), &part(2)),
        "mfenced" => {
            let inner: Vec<_> = tag.tags().map(tex).collect();
            joined([
                escaped(tag.get("open").unwrap_or("(")),
                inner.join(","),
                escaped(tag.get("close").unwrap_or(")")),
            ])
        }
        "mtable" => matrix("matrix", tag.tags().map(|row| row.tags().map(tex).collect())),
        "annotation" | "annotation-xml" | "mphantom" => String::new(),
        _ => all(),
    }
}
