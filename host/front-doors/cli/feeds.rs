//! `holdall artifacts`, `agent` and `history`: what an agent platform feeds the addresses with.

use std::env;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{self, Path, PathBuf};

use clap::{Arg, ArgAction, ArgMatches, Command};
use holdall::{Code, Error, Result, Session};
use holdall_addresses::{BROKER_VARIABLE, MAX_ARTIFACT_BYTES, Request};
use serde_json::Value;

use crate::grammar::path_value;
use crate::terminal::print;
use crate::{Outcome, Stop};

pub(crate) fn commands() -> [Command; 3] {
    let required = |name: &'static str| Arg::new(name).required(true);
    let file = |name| Arg::new(name).value_parser(path_value());
    let archive = Arg::new("archive").long("archive").action(ArgAction::SetTrue);
    [
        Command::new("artifacts").about("Publishes and fetches a session's artifacts").subcommands(
            [
                Command::new("push")
                    .about("Publishes a file, or stdin as -, and prints its link")
                    .args([
                        file("LOCAL").required(true),
                        Arg::new("REMOTE").help("The name to store it under"),
                    ]),
                Command::new("pull")
                    .about("Saves one here under its stored name, and prints the path")
                    .arg(required("ADDRESS")),
                Command::new("read").about("Writes one to stdout").arg(required("ADDRESS")),
                Command::new("list").about("Prints the link and the size of each"),
            ],
        ),
        Command::new("agent").about("Records a sub-agent's state, for agent://").subcommands([
            Command::new("start").about("Marks it as running").arg(required("NAME")),
            Command::new("settle").about("Marks it as idle, with its result").args([
                required("NAME"),
                Arg::new("RESULT").help("The result [default: stdin]").allow_hyphen_values(true),
            ]),
        ]),
        Command::new("history").about("Records the conversation, for history://").subcommands([
            Command::new("append")
                .about("Adds chat messages, as JSON Lines. With --agent, to that sub-agent's")
                .arg(file("FILE").help("[default: stdin]")),
            Command::new("save").about("Saves it as it is now").arg(
                archive.help("Also close this segment, and start the live conversation afresh"),
            ),
        ]),
    ]
}

/// In a confined command, which can reach no state of its own.
pub(crate) fn through_broker(
    action: &str,
    matches: &ArgMatches,
    session: Option<&str>,
) -> Option<Outcome> {
    let folder = PathBuf::from(env::var_os(BROKER_VARIABLE)?);
    Some(artifacts(action, matches, |request, content| request.send(content, &folder, session)))
}

pub(crate) fn run(
    command: &str,
    action: &str,
    matches: &ArgMatches,
    session: &Session,
    agent: Option<&str>,
) -> Outcome {
    let text = |name| matches.get_one::<String>(name).map_or("-", String::as_str);
    match (command, action) {
        (_, "pull") if session.workspace().is_in_plan_mode() => Err(Code::ReadOnly
            .because("pull writes a file, which Plan mode does not allow. Use `artifacts read`.")
            .into()),
        ("artifacts", _) => artifacts(action, matches, |request, content| {
            request.answer(content, &session.artifacts())
        }),
        (_, "start") => Ok(session.agents().start(text("NAME"))?),
        (_, "settle") => {
            let result = if text("RESULT") == "-" {
                text_of(Path::new("-"))?
            } else {
                text("RESULT").into()
            };
            Ok(session.agents().settle(text("NAME"), Some(&result))?)
        }
        (_, "append") => {
            let lines =
                text_of(matches.get_one::<PathBuf>("FILE").map_or(Path::new("-"), |it| it))?;
            let values: serde_json::Result<Vec<Value>> =
                serde_json::Deserializer::from_str(&lines).into_iter().collect();
            let values = values.map_err(|error| {
                Code::InvalidArgument
                    .because(format!("the messages are not JSON ({error}), so nothing was added."))
            })?;
            let messages: Vec<_> = values
                .into_iter()
                .flat_map(|it| if let Value::Array(all) = it { all } else { vec![it] })
                .collect();
            Ok(session.history().append(agent, &messages)?)
        }
        _ => print(&session.history().save(matches.get_flag("archive"), &|| Ok(()))?.join("\n")),
    }
}

fn artifacts(
    action: &str,
    matches: &ArgMatches,
    ask: impl Fn(Request, &[u8]) -> Result<(String, Vec<u8>)>,
) -> Outcome {
    if action == "list" {
        let list = ask(Request::List, &[])?.0;
        return if list.is_empty() { Ok(()) } else { print(&list) };
    } else if let Ok(Some(local)) = matches.try_get_one::<PathBuf>("LOCAL") {
        let own = || {
            local.file_name().filter(|it| *it != "-").map(|it| it.to_string_lossy().into_owned())
        };
        let unnamed = || {
            Stop::Usage(
                Code::InvalidArgument
                    .because("give the name to store it under, as in `push - notes.txt`."),
            )
        };
        let name = matches.get_one::<String>("REMOTE").cloned().or_else(own).ok_or_else(unnamed)?;
        return print(&ask(Request::Push(name), &bytes_of(local)?)?.0);
    }
    // What `push` printed can be given back as it is.
    let address = matches.get_one::<String>("ADDRESS").map_or("", |it| it.trim());
    let address =
        address.strip_suffix(')').and_then(|it| it.rsplit_once("](")).map_or(address, |it| it.1);
    let (name, content) = ask(Request::Pull(address.into()), &[])?;
    if action == "read" {
        return match io::stdout().write_all(&content).and_then(|()| io::stdout().flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::io("cannot write the output", &error).into())
            }
            _ => Ok(()),
        };
    }
    let path = path::absolute(&name).map_err(|error| Error::io(&name, &error))?;
    match File::create_new(&path).and_then(|mut file| file.write_all(&content)) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
            Err(Error::io(format!("cannot write {name}"), &error).into())
        }
        Err(_) if fs::read(&path).ok() != Some(content) => Err(Code::Exists
            .because(format!(
                "{name} is here already, with other content. Move it, or pull in another folder."
            ))
            .into()),
        _ => print(&path.to_string_lossy()),
    }
}

/// `-` is stdin.
fn bytes_of(path: &Path) -> Result<Vec<u8>> {
    let (mut bytes, failed) =
        (Vec::new(), |error| Error::io(format!("cannot read {}", path.display()), &error));
    let source: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).map_err(failed)?)
    };
    if source.take(MAX_ARTIFACT_BYTES + 1).read_to_end(&mut bytes).map_err(failed)? as u64
        > MAX_ARTIFACT_BYTES
    {
        return Err(Code::TooLarge.because(format!(
            "the input is over {} MiB. Compress it, or split it.",
            MAX_ARTIFACT_BYTES >> 20
        )));
    }
    Ok(bytes)
}

fn text_of(path: &Path) -> Result<String> {
    let text = String::from_utf8(bytes_of(path)?).map_err(|_| {
        Code::InvalidArgument.because("the input is not UTF-8. Convert it first, as with iconv.")
    })?;
    Ok(text.trim_start_matches('\u{FEFF}').into())
}
