//! The `symbols` family.
//!
//! Definitions and the map come from the host's index. For references and `rename`, the files that have the
//! word are parsed afresh, and [`resolve`] works out what it means at each place.

mod definitions;
mod file;
mod project;
mod references;
mod rename;
mod resolve;
mod rules;
mod scan;
mod survey;

use holdall_sdk::host::finder::Coverage;
use holdall_sdk::{Call, Code, Page, Result, tool};

use self::exports::holdall::tools::symbols::{Guest, RenameRequest, SymbolsRequest, View};

wit_bindgen::generate!({
    path: "../../wit",
    world: "symbols-family",
    with: { "holdall:host/types@1.0.0": holdall_sdk::host::types },
});

const MAX_BYTES: usize = 60 * 1024;

holdall_sdk::guest!(Family);

impl Guest for Family {
    fn symbols(request: SymbolsRequest) -> Result<String> {
        tool(|| {
            match (
                request.query.as_deref().map(str::trim).filter(|it| !it.is_empty()),
                request.view,
            ) {
                (Some(query), Some(View::References)) => references::references(&request, query),
                (Some(query), None | Some(View::Definitions)) => {
                    definitions::definitions(&request, query)
                }
                (None, None | Some(View::Map)) => definitions::map(&request),
                (Some(_), Some(View::Map)) => {
                    Err(Code::InvalidArgument
                        .because("a map takes no `query`. Leave one of them out."))
                }
                (None, Some(_)) => Err(Code::InvalidArgument
                    .because("this view needs a `query`. Give the name to look for.")),
            }
        })
    }

    fn rename(request: RenameRequest) -> Result<String> {
        tool(|| rename::rename(&request))
    }
}

/// What `symbols` has found.
struct Listing {
    heading: String,
    lines: Vec<String>,
    notes: String,
    if_empty: String,
    default_limit: u64,
}

impl Listing {
    fn page(self, request: &SymbolsRequest) -> Result<String> {
        let view = matches!(request.view, Some(View::References)).then_some("references");
        let call = Call::to("symbols")
            .text("query", request.query.as_deref())
            .text("path", request.path.as_deref())
            .text("view", view)
            .number("head_limit", request.head_limit);
        let mut page = Page::new(
            call,
            request.offset,
            request.head_limit.unwrap_or(self.default_limit),
            MAX_BYTES,
            self.heading,
        );
        page.close_with(self.notes);
        let (total, skip, take) = (self.lines.len() as u64, page.window().skip, page.window().take);
        for line in self.lines.iter().skip(skip.min(total) as usize).take(take.min(total) as usize)
        {
            if !page.add(|text| std::fmt::Write::write_fmt(text, format_args!("{line}\n"))) {
                break;
            }
        }
        let coverage = Coverage {
            skipped: skip.min(total),
            more: skip.saturating_add(take) < total,
            timed_out: None,
            passed_ignored: false,
            binary: 0,
            unreadable: 0,
            first_unreadable: None,
        };
        page.finish(".", &coverage, &self.if_empty)
    }
}
