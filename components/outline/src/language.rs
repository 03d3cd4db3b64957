//! Telling what a file is, by its name, its first line and its content.

use holdall_sdk::host::syntax;

/// How much of a file is looked at.
const HEAD_BYTES: usize = 16 << 10;
const UNIT_TYPES: &str = "service socket timer mount automount swap target slice network netdev";
const SSHD_KEYWORDS: &str =
    "permitrootlogin allowusers authorizedkeysfile usepam listenaddress maxauthtries";

#[derive(Clone)]
pub struct Language {
    pub name: String,
    pub shape: Shape,
    /// What opens a comment, and what closes it unless the line's end does. Empty if it has none.
    pub comment: (String, String),
}

/// What reads it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Grammar,
    Nginx,
    Systemd,
    Ssh,
    Ini,
    Markdown,
    Paragraphs,
}

impl Language {
    pub fn detect(path: &str, text: &str) -> Self {
        // Commenting out the line that it is known by must not make it another kind of file.
        let head = &text[..text.floor_char_boundary(HEAD_BYTES)];
        let restored = ["#~ ", "//~ "]
            .iter()
            .find(|mark| head.contains(*mark))
            .map(|mark| head.replace(mark, ""));
        let head = restored.as_deref().unwrap_or(head);
        let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        let has_line = |starts: &[&str]| {
            head.lines().any(|line| starts.iter().any(|start| line.trim_start().starts_with(start)))
        };
        let is_cpp =
            extension == "h" && has_line(&["class ", "namespace ", "template <", "template<"]);
        let first_line = head.lines().next().unwrap_or_default();
        if let Some(language) = Self::with_grammar(if is_cpp { ".cpp" } else { path }, first_line) {
            return language;
        }
        match extension {
            "md" | "markdown" | "mdx" => Self::own("markdown", Shape::Markdown, ("<!--", "-->")),
            "ini" | "desktop" | "editorconfig" | "gitconfig" => Self::config("ini", Shape::Ini),
            "nginx" => Self::config("nginx", Shape::Nginx),
            _ if is_among(extension, UNIT_TYPES) => Self::config("systemd", Shape::Systemd),
            "txt" | "log" | "csv" | "tsv" | "rst" | "svg" | "xml" => Self::text(),
            _ => Self::by_content(path, &name, head).unwrap_or_else(Self::text),
        }
    }

    /// Indentation is part of its syntax.
    pub fn is_offside(&self) -> bool {
        matches!(&*self.name, "python" | "yaml")
    }

    fn by_content(path: &str, name: &str, head: &str) -> Option<Self> {
        let is_remark = |line: &&str| line.is_empty() || line.starts_with(['#', ';']);
        let lines = || head.lines().map(str::trim).filter(|line| !is_remark(line));
        let first = lines().next().unwrap_or_default().to_lowercase();
        let keyword = |line: &str| {
            line.split([' ', '\t', '{', '=']).next().unwrap_or_default().to_lowercase()
        };
        let opens_nginx_block = |line: &str| {
            line.ends_with('{') && is_among(&keyword(line), "http server events location upstream")
        };
        let ends_directive =
            |line: &str| line.split(" #").next().is_some_and(|it| it.trim_end().ends_with(';'));
        let is_header = first.starts_with('[') && first.ends_with(']') && !first.contains(',');
        let may_be_config = !name.contains('.')
            || name.contains(".conf")
            || path.contains("nginx")
            || path.contains("sites-");

        if name.starts_with("sshd_config") || path.contains("sshd_config.d/") {
            Some(Self::config("sshd", Shape::Ssh))
        } else if name.starts_with("ssh_config") || path.ends_with(".ssh/config") {
            Some(Self::config("ssh", Shape::Ssh))
        } else if first.starts_with("<?php") {
            Self::with_grammar(".php", "")
        } else if first.starts_with("<!doctype html") && !name.contains('.') {
            Self::with_grammar(".html", "")
        } else if first == "{" && lines().nth(1).is_some_and(|line| line.starts_with('"')) {
            Self::with_grammar(".json", "")
        } else if is_header && is_among(&first, "[unit] [service] [socket] [timer] [install]") {
            Some(Self::config("systemd", Shape::Systemd))
        } else if is_header && lines().nth(1).is_none_or(|line| line.contains(['=', ':', '['])) {
            Some(Self::config("ini", Shape::Ini))
        } else if !may_be_config {
            None
        } else if name == "nginx.conf"
            || lines().any(ends_directive)
                && (path.contains("nginx") || lines().any(opens_nginx_block))
        {
            Some(Self::config("nginx", Shape::Nginx))
        } else {
            let is_sshd = lines().any(|line| is_among(&keyword(line), SSHD_KEYWORDS));
            is_sshd.then(|| Self::config("sshd", Shape::Ssh))
        }
    }

    fn with_grammar(path: &str, first_line: &str) -> Option<Self> {
        let syntax::Language { name, comment } = syntax::detect(path, first_line)?;
        Some(Self { name, shape: Shape::Grammar, comment })
    }

    fn config(name: &str, shape: Shape) -> Self {
        Self::own(name, shape, ("#", ""))
    }

    fn text() -> Self {
        Self::own("text", Shape::Paragraphs, ("", ""))
    }

    pub(crate) fn own(name: &str, shape: Shape, (opener, closer): (&str, &str)) -> Self {
        Self { name: name.into(), shape, comment: (opener.into(), closer.into()) }
    }
}

/// Whether a word is one of several that white space separates.
pub fn is_among(word: &str, words: &str) -> bool {
    words.split_ascii_whitespace().any(|it| it == word)
}
