//! Equations as LaTeX.

pub(crate) mod mathml;
pub(crate) mod office;

const COMMANDS: &str = "α alpha β beta γ gamma δ delta ε varepsilon ϵ epsilon ζ zeta η eta θ theta ι iota κ kappa λ lambda \
    μ mu ν nu ξ xi π pi ρ rho σ sigma τ tau υ upsilon φ varphi ϕ phi χ chi ψ psi ω omega Γ Gamma Δ Delta ∆ Delta \
    Θ Theta Λ Lambda Ξ Xi Π Pi Σ Sigma Φ Phi Ψ Psi Ω Omega ∑ sum ∏ prod ∐ coprod ∫ int ∬ iint ∭ iiint ∮ oint \
    ⋃ bigcup ⋂ bigcap ⋁ bigvee ⋀ bigwedge ∞ infty ± pm ∓ mp × times ÷ div ⋅ cdot · cdot ∙ cdot ≤ le ≥ ge ≠ ne \
    ≈ approx ≡ equiv ∼ sim ∝ propto ∂ partial ∇ nabla ∈ in ∉ notin ⊂ subset ⊆ subseteq ∪ cup ∩ cap ∅ emptyset \
    ∀ forall ∃ exists ¬ neg ∧ wedge ∨ vee → to ← leftarrow ⇒ Rightarrow ⇔ Leftrightarrow … ldots ⋯ cdots \
    ⟨ langle ⟩ rangle ⌊ lfloor ⌋ rfloor ⌈ lceil ⌉ rceil \\ backslash";
const FUNCTIONS: &str = "sin cos tan cot sec csc sinh cosh tanh arcsin arccos arctan log ln exp lim min max sup inf det gcd";

/// Appends so that a command does not run into a letter.
fn append(tex: &mut String, more: &str) {
    let ends_with_command =
        tex.trim_end_matches(|it: char| it.is_ascii_alphabetic()).ends_with('\\')
            && !tex.ends_with('\\');
    if ends_with_command && more.starts_with(char::is_alphabetic) {
        tex.push(' ');
    }
    *tex += more;
}

fn joined(pieces: impl IntoIterator<Item = String>) -> String {
    pieces.into_iter().fold(String::new(), |mut tex, piece| {
        append(&mut tex, &piece);
        tex
    })
}

fn escaped(text: &str) -> String {
    if FUNCTIONS.split(' ').any(|it| it == text) {
        return format!("\\{text}");
    }
    joined(text.chars().map(|character| match character {
        '{' | '}' | '%' | '#' | '$' | '_' => format!("\\{character}"),
        '−' => "-".into(),
        '‖' => "\\|".into(),
        '\u{2061}'..='\u{2064}' => String::new(),
        _ if character.is_ascii_alphanumeric() => character.into(),
        _ => {
            let command = COMMANDS.split(' ').skip_while(|it| !it.chars().eq([character])).nth(1);
            command.map_or_else(|| character.into(), |it| format!("\\{it}"))
        }
    }))
}

/// A base with what is beneath and above it, either of which may be empty.
fn scripted(base: &str, below: &str, above: &str) -> String {
    let is_one = base.chars().count() == 1
        || base.strip_prefix('\\').is_some_and(|it| it.chars().all(char::is_alphabetic));
    let script = |sign: char, tex: &str| {
        if tex.is_empty() { String::new() } else { format!("{sign}{{{tex}}}") }
    };
    format!(
        "{}{}{}",
        if is_one { base.into() } else { format!("{{{base}}}") },
        script('_', below),
        script('^', above)
    )
}

fn root(degree: &str, base: &str) -> String {
    if degree.is_empty() {
        format!("\\sqrt{{{base}}}")
    } else {
        format!("\\sqrt[{degree}]{{{base}}}")
    }
}

/// None if the sign is no accent.
fn accented(sign: &str, base: &str) -> Option<String> {
    let command = match sign {
        "\u{302}" | "^" | "ˆ" => "hat",
        "\u{303}" | "~" | "˜" => "tilde",
        "\u{304}" | "\u{305}" | "¯" | "‾" => "overline",
        "\u{307}" | "˙" => "dot",
        "\u{308}" | "¨" => "ddot",
        "\u{20D7}" | "→" => "vec",
        "⏞" => "overbrace",
        "⏟" => "underbrace",
        _ => return None,
    };
    Some(format!("\\{command}{{{base}}}"))
}

fn matrix(environment: &str, rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows: Vec<_> = rows.map(|it| it.join(" & ")).collect();
    format!("\\begin{{{environment}}} {} \\end{{{environment}}}", rows.join(" \\\\ "))
}
