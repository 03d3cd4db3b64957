//! What a program passes on to its model.

use axum::routing::get;
use holdall::Format;
use holdall_mcp::Caller;
use serde::Deserialize;
use serde_json::Value;

use super::Routes;
use crate::admission::Admitted;
use crate::bodies::Arguments;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Shape {
    format: String,
}

pub(super) fn routes() -> Routes {
    let tools = async |it: Admitted, Arguments(Shape { format }): Arguments<Shape>| {
        it.with_session(move |it| {
            format.parse().map(|format: Format| {
                it.workspace().tools().map(|tool| format.definition(tool)).collect::<Value>()
            })
        })
        .await
    };
    let prompt = async |it: Admitted| {
        it.in_turn(|it| Ok(it.session().prompt(&it.tenant.terms.prompt))).await
    };
    Routes::new().route("/tools", get(tools)).route("/prompt", get(prompt))
}
