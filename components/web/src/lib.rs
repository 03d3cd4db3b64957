//! The `web` family: a client of the agentic-web-research service. The host holds the key.

mod events;
mod fetch;
mod research;
mod search;
mod service;
mod text;

use holdall_sdk::{Result, tool};

use self::exports::holdall::tools::web::{
    Guest, WebFetchRequest, WebResearchRequest, WebSearchRequest,
};

wit_bindgen::generate!({
    path: "../../wit",
    world: "web-family",
    with: { "holdall:host/types@1.0.0": holdall_sdk::host::types },
});

holdall_sdk::guest!(Family);

impl Guest for Family {
    fn web_search(request: WebSearchRequest) -> Result<String> {
        tool(|| search::search(&request))
    }

    fn web_fetch(request: WebFetchRequest) -> Result<String> {
        tool(|| fetch::fetch(&request))
    }

    fn web_research(request: WebResearchRequest) -> Result<String> {
        tool(|| research::research(&request))
    }
}
