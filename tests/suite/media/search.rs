//! `search` inside documents.

use serde_json::json;

use super::{fixture, open_document, pdf};
use crate::support::{Scratch, assert_has};

#[test]
fn a_hit_names_its_page_or_sheet_and_read_opens_it_there() {
    let sheet = "<table:table table:name='Costs'><table:table-row><table:table-cell><text:p>Quinces</text:p></table:table-cell></table:table-row></table:table>";
    let scratch = Scratch::new()
        .file("a.pdf", pdf::numbered(40))
        .file("b.ods", open_document("spreadsheet", sheet))
        .file("c.rtf", r"{\rtf1 Medlars\par}")
        .file("locked.pdf", fixture("user-password.pdf"));
    for (query, place, word) in [
        ("37", "(page 37)", "37"),
        ("quince", "(sheet Costs)", "Quinces"),
        ("medlar", "c.rtf:1\n", "Medlars"),
    ] {
        let result = scratch.ok("search", json!({"query": query}));
        assert_has(&result, place);
        assert_has(&result, "[1 file could not be read: locked.pdf (");
        let call = result.lines().nth(2).unwrap().trim().strip_prefix("read ").unwrap();
        assert_has(scratch.ok("read", call.parse().unwrap()).lines().next().unwrap(), word);
    }
}
