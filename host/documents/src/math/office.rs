//! The equations of Word and PowerPoint.

use roxmltree::Node;

use super::{accented, escaped, joined, matrix, root, scripted};
use crate::model::Span;
use crate::xml::Element;

/// For an `oMath`, or an `oMathPara`, which stands apart from the text.
pub(crate) fn equation(node: Node<'_, '_>) -> Span {
    let lines: Vec<_> = node.all("oMath").map(tex).collect();
    Span::equation(&lines.join(" \\\\ "), node.name() == "oMathPara")
}

fn tex(node: Node<'_, '_>) -> String {
    let part = |name| node.child(name).map(tex).unwrap_or_default();
    let setting = |name| node.child(&format!("{}Pr", node.name()))?.value_of(name);
    match node.name() {
        "t" => escaped(node.text().unwrap_or_default()),
        "r" if node.find("nor").is_some() => format!("\\text{{{}}}", node.office_text()),
        "f" if setting("type") == Some("noBar") => {
            format!("{{{} \\atop {}}}", part("num"), part("den"))
        }
        "f" => format!("\\frac{{{}}}{{{}}}", part("num"), part("den")),
        "sSup" | "sSub" | "sSubSup" => scripted(&part("e"), &part("sub"), &part("sup")),
        "sPre" => scripted("", &part("sub"), &part("sup")) + &part("e"),
        "limLow" => scripted(&part("e"), &part("lim"), ""),
        "limUpp" => scripted(&part("e"), "", &part("lim")),
        "rad" => root(&part("deg"), &part("e")),
        "nary" => format!(
            "{}{{{}}}",
            scripted(&escaped(setting("chr").unwrap_or("∫")), &part("sub"), &part("sup")),
            part("e")
        ),
        "func" => format!("{}{{{}}}", part("fName"), part("e")),
        "d" => {
            let side = |name, usual| {
                Some(escaped(setting(name).unwrap_or(usual)))
                    .filter(|it| !it.is_empty())
                    .unwrap_or(".".into())
            };
            let inner: Vec<_> = node.each("e").map(tex).collect();
            let inner = inner.join(setting("sepChr").unwrap_or("|"));
            joined([
                format!("\\left{}", side("begChr", "(")),
                inner,
                format!("\\right{}", side("endChr", ")")),
            ])
        }
        name @ ("acc" | "groupChr") => {
            let sign = setting("chr").unwrap_or(if name == "acc" { "\u{302}" } else { "⏟" });
            accented(sign, &part("e"))
                .unwrap_or_else(|| format!("\\overset{{{}}}{{{}}}", escaped(sign), part("e")))
        }
        "bar" if setting("pos") == Some("top") => format!("\\overline{{{}}}", part("e")),
        "bar" => format!("\\underline{{{}}}", part("e")),
        "m" => matrix("matrix", node.each("mr").map(|row| row.each("e").map(tex).collect())),
        "eqArr" => matrix("aligned", node.each("e").map(|row| vec![tex(row)])),
        name if name.ends_with("Pr") || matches!(name, "del" | "moveFrom") => String::new(),
        _ => joined(node.elements().map(tex)),
    }
}
