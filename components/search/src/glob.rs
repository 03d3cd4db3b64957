//! The `glob` tool.

use std::fmt::Write;

use holdall_sdk::host::finder;
use holdall_sdk::{Call, Code, Found, Page, Result, find, show};

use crate::GlobRequest;
use crate::links;

const DEFAULT_LIMIT: u64 = 100;
const MAX_BYTES: usize = 30 * 1024;

pub(crate) fn glob(request: &GlobRequest) -> Result<String> {
    let Found { opened: folder, name, note } = find(request.path.as_deref().unwrap_or("."))?;
    // A union is read as a listing, and searched as folders.
    if folder.size.is_some() && !show::is_address(&name) {
        return Err(
            Code::InvalidArgument.because(format!("{name} is a file. Set `path` to a folder."))
        );
    }
    let call = Call::to("glob")
        .text("pattern", &*request.pattern)
        .text("path", request.path.as_deref())
        .number("head_limit", request.head_limit);
    let limit = request.head_limit.unwrap_or(DEFAULT_LIMIT);
    let mut page = Page::new(call, request.offset, limit, MAX_BYTES, note);
    let (folder, pattern) =
        links::named_in(&folder, &request.pattern).unwrap_or((folder, request.pattern.clone()));
    let (files, coverage) = finder::glob(&folder.handle, &pattern, page.window())?;
    let skipped = if files.is_empty() { links::skipped_in(&folder) } else { String::new() };

    let mut in_ignored = false;
    for file in files {
        let heading = if file.ignored && !in_ignored { "[Ignored files:]\n" } else { "" };
        in_ignored = file.ignored;
        let path = show::join(&folder.path, &file.path);
        if !page.add(|text| writeln!(text, "{heading}{}", show::path(&path))) {
            break;
        }
    }
    page.finish(&folder.path, &coverage, &format!("No files match.{skipped}"))
}
