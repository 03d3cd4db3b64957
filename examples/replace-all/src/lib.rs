//! A plugin on the host's own imports: `finder` to search, and `changes` to commit.
#![allow(clippy::too_many_arguments, reason = "generated glue")]

use holdall_sdk::host::changes::{self, Change};
use holdall_sdk::host::finder::{self, Query, Unit, Window};
use holdall_sdk::{Code, Opened, show};

wit_bindgen::generate!({ world: "plugin" });

const MAX_FILES: u64 = 500;

pub struct Plugin;

#[cfg(target_family = "wasm")]
#[allow(unsafe_code, reason = "generated glue")]
const _: () = {
    export!(Plugin);
};

impl Guest for Plugin {
    fn replace_all(request: Request) -> Result<Outcome, String> {
        holdall_sdk::tool(|| replace(&request)).map_err(|failure| failure.text())
    }
}

fn replace(request: &Request) -> holdall_sdk::Result<Outcome> {
    if request.old.is_empty() {
        return Err(Code::InvalidArgument.because("`old` is empty. Give the text to replace."));
    }
    let (mut files, mut edits) = (Vec::new(), Vec::new());
    for path in candidates(request)? {
        let bytes = Opened::at(&path)?.read_up_to(changes::size_limit())?;
        let Ok(text) = str::from_utf8(&bytes) else {
            return Err(Code::Unsupported.because(format!(
                "{path} is not UTF-8. Leave it out with `glob`, and use edit on it."
            )));
        };
        if let replacements @ 1.. = text.matches(&request.old).count() as u32 {
            edits.push(Change {
                path: path.clone(),
                // If the file changes before the commit, nothing is written.
                expected: Some(changes::version_of(&bytes)),
                content: Some(text.replace(&request.old, &request.new).into()),
                like: None,
                executable: None,
            });
            files.push(ChangedFile { path, replacements });
        }
    }
    let commits = !edits.is_empty() && request.dry_run != Some(true);
    let change = commits.then(|| changes::commit(&edits)).transpose()?;
    Ok(Outcome { change: change.map(|receipt| receipt.id), files })
}

fn candidates(request: &Request) -> holdall_sdk::Result<Vec<String>> {
    let folder = Opened::at(request.path.as_deref().unwrap_or("."))?;
    let query = Query {
        pattern: request.old.clone(),
        glob: request.glob.clone(),
        file_type: None,
        ignore_case: false,
        literal: true,
        multiline: request.old.contains('\n'),
        unit: Unit::File,
        before: 0,
        after: 0,
        max_matches_per_file: 1,
        max_line_chars: 0,
    };
    let window = Window { skip: 0, take: MAX_FILES, max_bytes: u32::MAX };
    let (found, coverage) = finder::grep(&folder.handle, &query, window)?;
    if coverage.more || coverage.timed_out.is_some() {
        return Err(
            Code::TooLarge.because("there are too many files. Narrow it with `path` or `glob`.")
        );
    }
    Ok(found.iter().map(|file| show::join(&folder.path, &file.path)).collect())
}
