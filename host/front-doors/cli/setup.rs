//! `holdall setup CLIENT`: the configuration with which an MCP client starts Holdall in one project.

use std::io::ErrorKind;
use std::path::Path;
use std::{env, fs};

use clap::builder::PossibleValue;
use clap::{Arg, ArgAction, ArgMatches, Command};
use holdall::{Access, Code, Error, Policy, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use toml_edit::{DocumentMut, Item, Table, value};

use crate::grammar::Options;
use crate::{Outcome, terminal};

const NAME: &str = "holdall";

struct Client {
    name: &'static str,
    alias: Option<&'static str>,
    /// From the project's folder.
    file: &'static str,
    /// The key under which it lists servers.
    servers: &'static str,
    /// What the user must still do.
    next: &'static str,
}

const CLIENTS: [Client; 5] = [
    Client {
        name: "claude-code",
        alias: Some("claude"),
        file: ".mcp.json",
        servers: "mcpServers",
        next: "Start `claude` there, and approve the server when it asks.",
    },
    Client {
        name: "codex",
        alias: None,
        file: ".codex/config.toml",
        servers: "mcp_servers",
        next: "Start `codex` there, and trust the folder when it asks.",
    },
    Client {
        name: "cursor",
        alias: None,
        file: ".cursor/mcp.json",
        servers: "mcpServers",
        next: "Open the folder in Cursor, and switch the server on in its MCP settings.",
    },
    Client {
        name: "vscode",
        alias: Some("vs-code"),
        file: ".vscode/mcp.json",
        servers: "servers",
        next: "Open the folder in VS Code, and trust the server when it asks.",
    },
    Client {
        name: "gemini-cli",
        alias: Some("gemini"),
        file: ".gemini/settings.json",
        servers: "mcpServers",
        next: "Start `gemini` there, and trust the folder if it asks.",
    },
];

pub(crate) fn command() -> Command {
    let names = CLIENTS.map(|it| PossibleValue::new(it.name).aliases(it.alias));
    Command::new("setup")
        .about("Prints an MCP client's configuration for this project, with the options given here")
        .arg(Arg::new("client").value_name("CLIENT").required(true).value_parser(names))
        .arg(
            Arg::new("write")
                .long("write")
                .action(ArgAction::SetTrue)
                .help("Add it to the client's file in the first root, keeping the rest of that"),
        )
}

pub(crate) fn run(options: Options<'_>, matches: &ArgMatches, policy: &Policy) -> Outcome {
    let asked = matches.get_one::<String>("client").map_or("", String::as_str);
    let client = CLIENTS
        .iter()
        .find(|it| it.name == asked || it.alias == Some(asked))
        .unwrap_or(&CLIENTS[0]);
    let first =
        policy.roots.iter().find(|it| it.access == Access::ReadWrite).or(policy.roots.first());
    let project = first.map_or(Path::new("."), |it| &it.path);
    let project = project.canonicalize().map_err(|error| Error::io(project.display(), &error))?;

    let mut arguments = vec!["serve".to_owned()];
    if policy.roots.is_empty() {
        arguments.extend(["--root".into(), text_of(&project)?]);
    }
    for word in options.spelt_out() {
        arguments.push(text_of(word.as_ref())?);
    }
    // A client that is started from a desktop has another PATH than a terminal.
    let program = text_of(
        &env::current_exe().map_err(|error| Error::io("cannot find this program", &error))?,
    )?;

    let path = project.join(client.file);
    if !matches.get_flag("write") {
        terminal::complain(&format!(
            "This belongs in {}. To put it there, add --write.",
            path.display()
        ));
        return terminal::print(
            &client
                .with_holdall("", &program, &arguments)
                .map_err(|it| Code::Internal.because(it))?,
        );
    }
    let text = client.with_holdall(&read_within(&project, &path)?, &program, &arguments).map_err(|cause| {
        Code::Damaged.because(format!("{} cannot be read ({cause}), and is left as it is. Mend it, or run this without --write.", path.display()))
    })?;
    fs::create_dir_all(path.with_file_name(""))
        .and_then(|()| fs::write(&path, text))
        .map_err(|error| Error::io(path.display(), &error))?;
    terminal::print(&format!("Wrote {}. {}", path.display(), client.next))
}

impl Client {
    /// Comments, other servers, and any other keys of Holdall's own entry stay as they are.
    fn with_holdall(
        &self,
        file: &str,
        program: &str,
        arguments: &[String],
    ) -> std::result::Result<String, String> {
        let (mark, text) = file.split_at(if file.starts_with('\u{feff}') { 3 } else { 0 });
        let changed = if self.file.ends_with(".toml") {
            self.in_toml(text, program, arguments)
        } else {
            self.in_json(text, program, arguments)
        };
        Ok(format!("{mark}{}", changed?))
    }

    fn in_json(
        &self,
        text: &str,
        program: &str,
        arguments: &[String],
    ) -> std::result::Result<String, String> {
        let root =
            CstRootNode::parse(text, &ParseOptions::default()).map_err(|it| it.to_string())?;
        let entry = root
            .object_value_or_create()
            .and_then(|it| it.object_value_or_create(self.servers))
            .and_then(|it| it.object_value_or_create(NAME));
        let entry =
            entry.ok_or_else(|| format!("`{}` is not an object of objects", self.servers))?;
        let arguments =
            CstInputValue::Array(arguments.iter().map(|it| it.as_str().into()).collect());
        let kind = (self.name == "vscode").then(|| ("type", "stdio".into()));
        for (key, value) in
            kind.into_iter().chain([("command", program.into()), ("args", arguments)])
        {
            match entry.get(key) {
                Some(present) => present.set_value(value),
                None => drop(entry.append(key, value)),
            }
        }
        Ok(root.to_string())
    }

    fn in_toml(
        &self,
        text: &str,
        program: &str,
        arguments: &[String],
    ) -> std::result::Result<String, String> {
        let mut document: DocumentMut =
            text.parse().map_err(|it: toml_edit::TomlError| it.message().to_owned())?;
        let mut implicit = Table::new();
        implicit.set_implicit(true);
        let servers =
            document.entry(self.servers).or_insert(Item::Table(implicit)).as_table_like_mut();
        let entry =
            servers.and_then(|it| it.entry(NAME).or_insert(toml_edit::table()).as_table_like_mut());
        let entry = entry.ok_or_else(|| format!("`{}` is not a table of tables", self.servers))?;
        entry.insert("command", value(program));
        entry.insert("args", value(arguments.iter().collect::<toml_edit::Array>()));
        Ok(document.to_string())
    }
}

/// Empty if there is no such file. A link in a project could lead to any file of the user's.
fn read_within(project: &Path, path: &Path) -> Result<String> {
    let link = path
        .ancestors()
        .take_while(|it| *it != project)
        .find(|it| it.is_symlink() && !it.canonicalize().is_ok_and(|it| it.starts_with(project)));
    if let Some(link) = link {
        return Err(Code::OutsideGrant.because(format!(
            "{} is a link that leaves the project. Run this without --write.",
            link.display()
        )));
    }
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        read => read.map_err(|error| Error::io(path.display(), &error)),
    }
}

fn text_of(path: &Path) -> Result<String> {
    path.to_str().map(String::from).ok_or_else(|| {
        Code::Unsupported.because(format!(
            "{} is not UTF-8, which a client's file must be. Rename it.",
            path.display()
        ))
    })
}
