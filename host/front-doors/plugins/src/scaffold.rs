//! A new plugin that builds and passes its test as it stands.

use std::fs;
use std::path::Path;

use holdall::{Code, Error, Result};

pub const LANGUAGES: [&str; 3] = ["rust", "python", "javascript"];

macro_rules! embedded {
    ($folder:literal: $($name:literal from $source:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!($folder, $source)))),*]
    };
}

type Files = &'static [(&'static str, &'static str)];

const COMMON: Files =
    embedded!("../templates/": "wit/plugin.wit" from "plugin.wit", ".gitignore" from "gitignore");

/// In the order of [`LANGUAGES`].
const OWN: [Files; 3] = [
    embedded!("../templates/rust/": "holdall.toml" from "holdall.toml", "Cargo.toml" from "cargo.toml", "src/lib.rs" from "lib.rs"),
    embedded!("../templates/python/": "holdall.toml" from "holdall.toml", "app.py" from "app.py"),
    embedded!("../templates/javascript/": "holdall.toml" from "holdall.toml", "app.js" from "app.js"),
];

const DECLARATION_ENDING: &str = include_str!("../templates/holdall.toml");

/// For a plugin that imports the host's own interfaces.
const HOST_WIT: Files = embedded!("../wit/deps/":
    "wit/deps/host/host.wit" from "host/host.wit",
    "wit/deps/host/changes.wit" from "host/changes.wit",
    "wit/deps/host/finder.wit" from "host/finder.wit",
    "wit/deps/host/ranker.wit" from "host/ranker.wit",
    "wit/deps/host/processes.wit" from "host/processes.wit",
    "wit/deps/host/records.wit" from "host/records.wit",
    "wit/deps/host/research.wit" from "host/research.wit",
    "wit/deps/host/syntax.wit" from "host/syntax.wit",
    "wit/deps/host/checkers.wit" from "host/checkers.wit",
    "wit/deps/host/render.wit" from "host/render.wit",
    "wit/deps/host/state.wit" from "host/state.wit",
    "wit/deps/wasi-filesystem/types.wit" from "wasi-filesystem/types.wit",
);

/// Makes `folder`, whose name becomes the plugin's.
pub fn scaffold(language: &str, folder: &Path) -> Result<()> {
    let Some(own) = LANGUAGES.iter().position(|it| *it == language).map(|index| OWN[index]) else {
        return Err(
            Code::InvalidArgument.because(format!("the languages are: {}.", LANGUAGES.join(", ")))
        );
    };
    let is_name = |name: &&str| {
        name.len() <= 64
            && name.starts_with(|it: char| it.is_ascii_lowercase())
            && name.chars().all(|it| matches!(it, 'a'..='z' | '0'..='9' | '-' | '_'))
    };
    let Some(name) = folder.file_name().and_then(|name| name.to_str()).filter(is_name) else {
        return Err(Code::InvalidArgument.because(
            "name the folder with lower-case letters, digits and `-`, as in word-count.",
        ));
    };
    if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Code::Exists
            .because(format!("{} is not empty. Choose another name.", folder.display())));
    }
    // Other toolchains bring the whole of `wasi:filesystem`, which would collide with our excerpt.
    let host_wit = if language == "rust" { HOST_WIT } else { &[] };
    for (file, template) in [COMMON, own, host_wit].concat() {
        let ending = if file == "holdall.toml" { DECLARATION_ENDING } else { "" };
        let (path, text) = (folder.join(file), template.replace("PLUGIN_NAME", name) + ending);
        let written =
            fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(&path, text));
        written.map_err(|error| Error::io(path.display(), &error))?;
    }
    Ok(())
}
