//! `holdall model`: the sentence-embedding model that lets `search` rank by meaning.

use std::{env, fs};

use clap::{Arg, ArgMatches, Command};
use holdall::{Code, Error, Host};

use crate::terminal::{self, Bar};
use crate::{Outcome, Stop};

const USUAL_MODEL: &str = "Xenova/all-MiniLM-L6-v2";
const HUB: &str = "https://huggingface.co";
/// Each file's name in a repository of the hub, and here.
const FILES: [(&str, &str); 2] =
    [("tokenizer.json", "tokenizer.json"), ("onnx/model.onnx", "model.onnx")];
const MAX_FILE_BYTES: u64 = 2 << 30;

pub(crate) fn command() -> Command {
    let name = Arg::new("name")
        .value_name("OWNER/NAME")
        .default_value(USUAL_MODEL)
        .help("A model with an ONNX export");
    Command::new("model").about("Manages the model that lets search rank by meaning").subcommands([
        Command::new("pull")
            .about("Downloads a model from the Hugging Face hub [env: HF_ENDPOINT]")
            .arg(name),
        Command::new("remove").about("Deletes the model that was pulled"),
    ])
}

pub(crate) fn run(action: &str, matches: &ArgMatches, host: &Host) -> Outcome {
    let folder = host.model_dir();
    let failed = |error| Error::io(folder.display(), &error);
    let remove =
        || if folder.exists() { fs::remove_dir_all(&folder).map_err(failed) } else { Ok(()) };
    if action == "remove" {
        remove()?;
        return terminal::print("There is no pulled model now.");
    }
    let name = matches.get_one::<String>("name").map_or(USUAL_MODEL, String::as_str);
    let is_plain = |it: &str| {
        it.starts_with(char::is_alphanumeric)
            && it.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
    };
    if !name.split_once('/').is_some_and(|(owner, model)| is_plain(owner) && is_plain(model)) {
        return Err(Stop::Usage(
            Code::InvalidArgument
                .because(format!("{name:?} is not a model's name. One is {USUAL_MODEL}.")),
        ));
    }
    let hub = env::var("HF_ENDPOINT").ok().filter(|it| !it.is_empty()).unwrap_or(HUB.into());
    let beside = folder.with_file_name("");
    holdall_tree::create_private_folder(&beside).map_err(failed)?;
    // The model in use stays until the new one has been seen to work.
    let draft = tempfile::tempdir_in(beside).map_err(failed)?;
    let bar = Bar::new();
    for (theirs, ours) in FILES {
        let url = format!("{}/{name}/resolve/main/{theirs}", hub.trim_end_matches('/'));
        let progress =
            |done: u64, total: Option<u64>| bar.show("KiB", done >> 10, total.map(|it| it >> 10));
        holdall_web::download(&url, &draft.path().join(ours), MAX_FILE_BYTES, progress)?;
    }
    drop(bar);
    Host::check_model(draft.path())?;
    remove()?;
    fs::rename(draft.path(), &folder).map_err(failed)?;
    terminal::print(&format!("{name} is in {}. search now ranks by meaning too.", folder.display()))
}
