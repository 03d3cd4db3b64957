//! The `search` family. The host finds; this component chooses the page and prints it.

mod glob;
mod grep;
mod links;
mod search;
mod snippet;

use holdall_sdk::{Result, tool};

use self::exports::holdall::tools::ranked::{self, SearchRequest};
use self::exports::holdall::tools::search::{GlobRequest, GrepRequest, Guest, OutputMode};

wit_bindgen::generate!({
    path: "../../wit",
    world: "search-family",
    with: { "holdall:host/types@1.0.0": holdall_sdk::host::types },
});

holdall_sdk::guest!(Family);

impl Guest for Family {
    fn glob(request: GlobRequest) -> Result<String> {
        tool(|| glob::glob(&request))
    }

    fn grep(request: GrepRequest) -> Result<String> {
        tool(|| grep::grep(&request))
    }
}

impl ranked::Guest for Family {
    fn search(request: SearchRequest) -> Result<String> {
        tool(|| search::search(&request))
    }
}
