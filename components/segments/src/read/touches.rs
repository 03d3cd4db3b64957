//! The databases, programs and servers that a file names outside its comments.

use std::ops::Range;

use holdall_outline::Shape;
use holdall_sdk::Result;
use holdall_sdk::host::syntax::{self, Feature};
use holdall_text::lines::first_chars;

use crate::file::File;
use crate::references::{first_quoted, is_among};

const QUOTED_CHARS: usize = 160;
/// How far after a call its first string may start.
const ARGUMENT_BYTES: usize = 300;

const DATABASE_SCHEMES: &str = "postgres postgresql mysql mariadb sqlite sqlite3 mongodb redis rediss valkey mssql sqlserver oracle cassandra clickhouse neo4j bolt couchdb duckdb memcached cockroachdb";
const DATABASE_SIGNS: &[&str] =
    &["jdbc:", "dbname=", "database=", "data source=", "initial catalog=", "sqlite:"];
const DATABASE_FILES: &[&str] = &[".db", ".sqlite", ".sqlite3", ".duckdb"];
const CONNECTS: &[&str] = &[
    "psycopg2.connect(",
    "psycopg.connect(",
    "pymysql.connect(",
    "sqlite3.connect(",
    "create_engine(",
    "MongoClient(",
    "Redis(",
    "sql.Open(",
    "mysqli_connect(",
    "mysqli(",
    "PDO(",
    "PG.connect(",
    "SqlConnection(",
    "DriverManager.getConnection(",
];
/// For each group of languages, what starts a program.
const SPAWNS: &[(&str, &[&str])] = &[
    (
        "python",
        &[
            "subprocess.run(",
            "subprocess.call(",
            "check_call(",
            "check_output(",
            "Popen(",
            "os.system(",
            "os.popen(",
            "os.execv(",
            "os.execvp(",
            "create_subprocess_exec(",
            "create_subprocess_shell(",
        ],
    ),
    (
        "javascript typescript tsx",
        &[
            "spawn(",
            "spawnSync(",
            "exec(",
            "child_process.exec(",
            "execSync(",
            "execFile(",
            "execFileSync(",
            "execa(",
            "Deno.Command(",
        ],
    ),
    ("go", &["exec.Command(", "exec.CommandContext("]),
    ("rust", &["Command::new("]),
    (
        "c cpp",
        &[
            "system(",
            "popen(",
            "execl(",
            "execlp(",
            "execv(",
            "execvp(",
            "execve(",
            "posix_spawn(",
            "posix_spawnp(",
        ],
    ),
    ("java kotlin", &["ProcessBuilder(", "getRuntime().exec("]),
    ("csharp", &["Process.Start(", "ProcessStartInfo("]),
    ("php", &["exec(", "shell_exec(", "system(", "passthru(", "proc_open(", "popen("]),
    ("ruby", &["system(", "system ", "exec(", "spawn(", "IO.popen(", "Open3."]),
    ("swift", &["launchPath =", "executableURL ="]),
];
const SHELL_WORDS: &str = ". : [ alias break cd continue declare echo eval exec exit export false getopts local printf pwd read readonly return set shift source test trap true type umask unset wait";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Database,
    Program,
    Server,
}

pub(super) const KINDS: [(Kind, &str); 3] =
    [(Kind::Database, "Databases"), (Kind::Program, "Programs"), (Kind::Server, "Servers")];

pub(super) struct Touch {
    pub(super) kind: Kind,
    pub(super) line: usize,
    pub(super) what: String,
}

struct Finder<'a> {
    file: &'a File<'a>,
    comments: Vec<Range<usize>>,
    found: Vec<Touch>,
}

pub(super) fn all(file: &File<'_>) -> Result<Vec<Touch>> {
    let (text, language) = (file.lines.text, &file.language);
    let features = if language.shape == Shape::Grammar {
        syntax::features(&language.name, text)?
    } else {
        Vec::new()
    };
    let spans = |wanted| {
        let spans = features.iter().filter(move |(feature, _)| *feature == wanted);
        spans.map(|(_, span)| span.start as usize..span.end as usize)
    };
    let mut finder =
        Finder { file, comments: spans(Feature::Comment).collect(), found: Vec::new() };
    finder.urls();
    spans(Feature::String).for_each(|span| finder.connection_string(span));
    finder.calls(CONNECTS, Kind::Database);
    for (_, calls) in SPAWNS.iter().filter(|(languages, _)| is_among(&language.name, languages)) {
        finder.calls(calls, Kind::Program);
    }
    let own: Vec<_> = file.all().iter().map(|it| &*it.first().name).collect();
    for span in spans(Feature::Command) {
        let name = &text[span.clone()];
        if !is_among(name, SHELL_WORDS) && !own.contains(&name) {
            finder.add(Kind::Program, span.start, name);
        }
    }
    if language.shape != Shape::Grammar {
        (0..file.lines.count()).for_each(|line| finder.setting(line));
    }
    finder.found.sort_by_key(|it| it.line);
    Ok(finder.found)
}

impl Finder<'_> {
    fn urls(&mut self) {
        let text = self.file.lines.text;
        for (at, _) in text.match_indices("://") {
            let start = text[..at]
                .trim_end_matches(|it: char| it.is_ascii_alphanumeric() || "+:".contains(it))
                .len();
            let start = start
                + text[start..at]
                    .rfind(':')
                    .filter(|_| !text[start..].starts_with("jdbc:"))
                    .map_or(0, |it| it + 1);
            let length = text[at..].find(|it: char| it.is_whitespace() || "\"'`<>)\\".contains(it));
            let url = text[start..at + length.unwrap_or(text.len() - at)]
                .trim_end_matches([';', ',', '.']);
            let scheme = text[start..at].split(['+', ':']).next().unwrap_or_default();
            if scheme == "jdbc" || is_among(scheme, DATABASE_SCHEMES) {
                self.add(Kind::Database, start, &without_password(url));
            } else if !matches!(scheme, "" | "file")
                && !url.ends_with("://")
                && !url.contains("www.w3.org/")
            {
                self.add(Kind::Server, start, &without_password(url));
            }
        }
    }

    fn connection_string(&mut self, span: Range<usize>) {
        let Some(string) =
            first_quoted(&self.file.lines.text[span.clone()]).filter(|it| !it.contains('\n'))
        else {
            return;
        };
        let lower = string.to_lowercase();
        if DATABASE_SIGNS.iter().any(|sign| lower.contains(sign))
            || DATABASE_FILES.iter().any(|it| lower.ends_with(it))
        {
            let is_secret = |pair: &&str| {
                ["password=", "pwd="].iter().any(|it| pair.to_lowercase().contains(it))
            };
            let pairs = string.split_inclusive([';', ' ']).filter(|pair| !is_secret(pair));
            self.add(Kind::Database, span.start, &without_password(&pairs.collect::<String>()));
        }
    }

    fn calls(&mut self, calls: &[&str], kind: Kind) {
        let text = self.file.lines.text;
        for (at, call) in calls.iter().flat_map(|call| text.match_indices(call)) {
            // `pattern.exec(` runs nothing.
            let is_method = call == "exec(" && text[..at].ends_with(['.', '>']);
            if is_method || text[..at].ends_with(|it: char| it.is_alphanumeric() || it == '_') {
                continue;
            }
            let rest = &text[at + call.len()..];
            let arguments = rest[..rest.floor_char_boundary(ARGUMENT_BYTES)]
                .split(')')
                .next()
                .unwrap_or_default();
            match first_quoted(arguments).filter(|_| kind == Kind::Program) {
                Some(program) => self.add(kind, at, program),
                None if call.ends_with(' ') => {}
                None => self.add(kind, at, &format!("{call}…)")),
            }
        }
    }

    fn setting(&mut self, line: usize) {
        let (key, value) =
            self.file.lines.get(line).trim().split_once([' ', '\t', '=']).unwrap_or_default();
        let kind = match self.file.language.shape {
            Shape::Systemd if key.starts_with("Exec") => Kind::Program,
            Shape::Ssh if key.ends_with("Command") || key == "Subsystem" => Kind::Program,
            Shape::Nginx if key.ends_with("_pass") || key == "server" && !value.contains('{') => {
                Kind::Server
            }
            _ => return,
        };
        self.add(kind, self.file.lines.bytes(line..line).start, value.trim().trim_end_matches(';'));
    }

    /// The first finding of a kind on a line stands for it, unless both are plain names or URLs.
    fn add(&mut self, kind: Kind, byte: usize, what: &str) {
        let (lines, opener) = (&self.file.lines, &self.file.language.comment.0);
        let line = lines.at(byte);
        let before = self.comments.partition_point(|it| it.start <= byte);
        let is_comment = self.comments[..before].last().is_some_and(|it| it.contains(&byte))
            || opener == "#" && lines.get(line).trim_start().starts_with('#');
        let repeats = |it: &Touch| {
            it.kind == kind && it.line == line && (kind == Kind::Database || it.what == what)
        };
        if !is_comment && !what.is_empty() && !self.found.iter().any(repeats) {
            self.found.push(Touch {
                kind,
                line,
                what: first_chars(what, QUOTED_CHARS).replace('\n', " "),
            });
        }
    }
}

fn without_password(url: &str) -> String {
    let parts =
        url.split_once("://").and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?)));
    match parts.and_then(|(scheme, (login, host))| Some((scheme, login.split_once(':')?.0, host))) {
        Some((scheme, user, host)) => format!("{scheme}://{user}:***@{host}"),
        None => url.into(),
    }
}
