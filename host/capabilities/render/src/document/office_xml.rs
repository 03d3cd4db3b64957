//! Rewriting the parts of a docx or pptx that anydoc would misread.

use std::ops::Range;

use calamine::{ExcelDateTime, ExcelDateTimeType};
use roxmltree::Node;

use super::package::{Package, attribute, named, text_in, with_xml};
use super::sheets::excel;

const CHART: &str = "http://schemas.openxmlformats.org/drawingml/2006/chart";
const DRAWING: &str = "http://schemas.openxmlformats.org/drawingml/2006/main";
/// A text part with none of these needs no second parse.
const SIGNS: [&str; 7] =
    ["vertAlign", "baseline=\"", ":sym ", "noBreakHyphen", ":vanish", "<w:del ", "<w:del/"];
/// What the Symbol font has for `A` to `Z`, and for `a` to `z`.
const GREEK: &str = "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖαβχδεφγηιϕκλμνοπθρστυϖωξψζ";
const SYMBOLS: [(u32, char); 10] = [
    (0xA3, '≤'),
    (0xA5, '∞'),
    (0xAC, '←'),
    (0xAE, '→'),
    (0xB0, '°'),
    (0xB1, '±'),
    (0xB3, '≥'),
    (0xB4, '×'),
    (0xB9, '≠'),
    (0xBB, '≈'),
];
const WINGDINGS: [(u32, char); 8] = [
    (0x6F, '☐'),
    (0xA8, '☐'),
    (0xDF, '←'),
    (0xE0, '→'),
    (0xFB, '✗'),
    (0xFC, '✓'),
    (0xFD, '☒'),
    (0xFE, '☑'),
];
const MAX_POINTS: usize = 100_000;

/// Its name, the row of its first value, and its values.
type Series = (String, usize, Vec<String>);

/// Each part that must change, with its new text.
pub(super) fn rewritten(package: &mut Package<'_>) -> Vec<(String, String)> {
    let mut parts = Vec::new();
    for name in package.names.clone().into_iter().filter(|name| name.ends_with(".xml")) {
        let is_named = |starts: &[&str]| {
            starts.iter().any(|it| name.rsplit('/').next().is_some_and(|name| name.starts_with(it)))
        };
        let new = if is_named(&["chart"]) {
            with_xml(&package.text(&name), chart)
        } else if is_named(&["document", "footnotes", "endnotes", "notesSlide"])
            || name.contains("/slides/")
        {
            Some(package.text(&name))
                .filter(|text| SIGNS.iter().any(|it| text.contains(it)))
                .and_then(|text| with_xml(&text, runs))
        } else {
            None
        };
        parts.extend(new.map(|text| (name, text)));
    }
    parts
}

/// Without this 10⁶ reads as 106, and 5 µg as 5 g.
fn runs(root: Node<'_, '_>) -> Option<String> {
    let (source, mut text, mut copied) = (root.document().input_text(), String::new(), 0);
    for node in root.descendants().filter(Node::is_element) {
        if let Some((range, new)) = replacement(node).filter(|it| it.0.start >= copied) {
            text.extend([&source[copied..range.start], &new]);
            copied = range.end;
        }
    }
    (copied > 0).then(|| text + &source[copied..])
}

fn replacement(node: Node<'_, '_>) -> Option<(Range<usize>, String)> {
    let as_text = |text: &str| {
        Some((
            node.range(),
            format!(
                r#"<t xmlns="{}" xml:space="preserve">{}</t>"#,
                node.tag_name().namespace()?,
                escaped(text)
            ),
        ))
    };
    let is_on = |it: Node<'_, '_>| !matches!(attribute(it, "val"), Some("0" | "false"));
    match node.tag_name().name() {
        "tr" => child(child(node, "trPr")?, "del").map(|_| (node.range(), String::new())),
        "noBreakHyphen" => as_text("-"),
        "sym" => as_text(
            &symbol(
                attribute(node, "font")?,
                u32::from_str_radix(attribute(node, "char")?, 16).ok()?,
            )
            .to_string(),
        ),
        "t" => {
            let (style, text) =
                (child(node.parent()?, "rPr")?, node.text().filter(|it| !it.trim().is_empty())?);
            let raised = style
                .attribute("baseline")
                .and_then(|it| it.trim_end_matches('%').parse::<f32>().ok())
                .unwrap_or(0.0);
            match child(style, "vertAlign").and_then(|it| attribute(it, "val")) {
                _ if child(style, "vanish").is_some_and(is_on) => {
                    as_text(&format!("[Hidden: {text}]"))
                }
                place if place == Some("superscript") || raised > 0.0 => {
                    as_text(&format!("<sup>{text}</sup>"))
                }
                place if place == Some("subscript") || raised < 0.0 => {
                    as_text(&format!("<sub>{text}</sub>"))
                }
                _ => None,
            }
        }
        _ => None,
    }
}

fn symbol(font: &str, code: u32) -> char {
    let among = |table: &[(u32, char)]| table.iter().find(|it| it.0 == code & 0xFF).map(|it| it.1);
    let known = match (font, code as u8) {
        ("Symbol", letter @ b'A'..=b'Z') => GREEK.chars().nth(usize::from(letter - b'A')),
        ("Symbol", letter @ b'a'..=b'z') => GREEK.chars().nth(usize::from(letter - b'a') + 26),
        ("Symbol", _) => among(&SYMBOLS),
        ("Wingdings", _) => among(&WINGDINGS),
        _ => char::from_u32(code).filter(|_| (0x100..0xE000).contains(&code)),
    };
    known.unwrap_or(char::REPLACEMENT_CHARACTER)
}

/// Any chart as a bar chart in which each series has a value, or a blank, for every label.
fn chart(root: Node<'_, '_>) -> Option<String> {
    let (mut labels, mut all): (Vec<String>, Vec<Series>) = (Vec::new(), Vec::new());
    for (series, number) in named(root, "ser").zip(1..) {
        let of = |names: [&str; 2]| {
            names.iter().find_map(|name| child(series, name)).map(points).unwrap_or_default()
        };
        let (mut own, values) = (of(["cat", "xVal"]), of(["val", "yVal"]));
        own.extend((own.len()..values.len()).map(|index| (index + 1).to_string()));
        // A series with labels of its own gets rows of its own.
        let start = if labels.starts_with(&own) { 0 } else { labels.len() };
        labels.extend(own.into_iter().take(if start == labels.len() { usize::MAX } else { 0 }));
        let name = child(series, "tx").and_then(|it| named(it, "v").next()?.text());
        all.push((name.map_or_else(|| format!("Series {number}"), Into::into), start, values));
    }
    let cache = |values: &mut dyn Iterator<Item = &str>| {
        let points: String = values
            .enumerate()
            .map(|(index, it)| format!(r#"<pt idx="{index}"><v>{}</v></pt>"#, escaped(it)))
            .collect();
        format!("<strRef><strCache>{points}</strCache></strRef>")
    };
    let series = |(name, start, values): &Series| {
        let mut padded = (0..labels.len())
            .map(|row| row.checked_sub(*start).and_then(|it| values.get(it)).map_or("", |it| it));
        format!(
            "<ser><tx>{}</tx><cat>{}</cat><val>{}</val></ser>",
            cache(&mut [&**name].into_iter()),
            cache(&mut labels.iter().map(|it| &**it)),
            cache(&mut padded)
        )
    };
    let title = child(child(root, "chart")?, "title")
        .map(text_in)
        .filter(|it| !it.is_empty())
        .map_or("Chart".into(), |it| format!("Chart: {it}"));
    Some(format!(
        r#"<chartSpace xmlns="{CHART}" xmlns:a="{DRAWING}"><chart><title><tx><rich><a:p><a:r><a:t>{}</a:t></a:r></a:p></rich></tx></title><plotArea><barChart>{}</barChart></plotArea></chart></chartSpace>"#,
        escaped(&title),
        all.iter().map(series).collect::<String>()
    ))
}

/// By their indices, with a blank for each that is left out.
fn points(data: Node<'_, '_>) -> Vec<String> {
    let format =
        named(data, "formatCode").find_map(|it| it.text()).unwrap_or_default().to_lowercase();
    let is_date = format.contains("yy") || format.contains("mmm") || format.contains("m/d");
    let (mut all, levels): (Vec<String>, Vec<_>) = (Vec::new(), named(data, "lvl").collect());
    for (depth, level) in
        if levels.is_empty() { vec![data] } else { levels }.into_iter().enumerate()
    {
        let point = |it: Node<'_, '_>| {
            Some((
                it.attribute("idx")?.parse().ok().filter(|it| *it < MAX_POINTS)?,
                child(it, "v")?.text()?.to_owned(),
            ))
        };
        let points: Vec<(usize, String)> = named(level, "pt").filter_map(point).collect();
        for (position, (index, text)) in points.iter().enumerate() {
            all.resize(all.len().max(index + 1), String::new());
            if depth > 0 {
                // An outer label holds until the next.
                let end = points
                    .get(position + 1)
                    .map_or(all.len(), |next| next.0.clamp(*index, all.len()));
                all[*index..end].iter_mut().for_each(|label| *label = format!("{text} {label}"));
            } else if let Some(days) = text.parse().ok().filter(|_| is_date) {
                all[*index] =
                    excel::time(ExcelDateTime::new(days, ExcelDateTimeType::DateTime, false));
            } else {
                all[*index].clone_from(text);
            }
        }
    }
    all
}

fn child<'a, 'i>(node: Node<'a, 'i>, name: &str) -> Option<Node<'a, 'i>> {
    node.children().find(|it| it.tag_name().name() == name)
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}
