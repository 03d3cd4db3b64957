//! Changes, checkpoints and forks.

use axum::extract::Path;
use axum::http::StatusCode;
use axum::routing::{get, post, put};
use holdall_mcp::Caller;
use serde::Deserialize;
use serde_json::json;

use super::Routes;
use crate::admission::Admitted;
use crate::bodies::{Arguments, WithJson};

const START: &str = "start";

type Name = Path<String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Selection {
    session: Option<String>,
    limit: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Since {
    since: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct To {
    to: String,
}

pub(super) fn routes() -> Routes {
    let changes =
        async |it: Admitted, Arguments(Selection { session, limit }): Arguments<Selection>| {
            it.with_session(move |it| {
                it.workspace().changes(session.as_deref(), limit.unwrap_or(50))
            })
            .await
        };
    let checkpoints = async |it: Admitted| it.with_session(|it| it.checkpoints()).await;
    let checkpoint = async |it: Admitted, Path(name): Name| {
        it.in_turn(move |it| it.session().checkpoint(&name)).await.map(|()| StatusCode::NO_CONTENT)
    };
    let diff = async |it: Admitted, Arguments(Since { since }): Arguments<Since>| {
        it.in_turn(move |it| it.session().diff(since.as_deref().unwrap_or(START))).await
    };
    let rewind = async |WithJson(it, To { to }): WithJson<To>| {
        it.with_session(move |it| Ok(json!({"report": it.rewind(&to)?.text()}))).await
    };
    Routes::new()
        .route("/changes", get(changes))
        .route("/checkpoints", get(checkpoints))
        .route("/checkpoints/{name}", put(checkpoint))
        .route("/diff", get(diff))
        .route("/rewind", post(rewind))
        .merge(forks())
}

fn forks() -> Routes {
    let list = async |it: Admitted| it.with_session(|it| Ok(it.workspace().forks())).await;
    let create = async |it: Admitted, Path(name): Name| {
        it.in_turn(move |it| {
            it.session().workspace().create_fork(&name).map(|_| StatusCode::CREATED)
        })
        .await
    };
    let discard = async |it: Admitted, Path(name): Name| {
        it.in_turn(move |it| {
            it.session().workspace().discard_fork(&name).map(|()| StatusCode::NO_CONTENT)
        })
        .await
    };
    let diff = async |it: Admitted, Path(name): Name| {
        it.in_turn(move |it| it.session().workspace().diff_fork(&name)).await
    };
    let merge = async |it: Admitted, Path(name): Name| {
        it.with_session(move |it| it.merge_fork(&name)).await
    };
    let update = async |it: Admitted, Path(name): Name| {
        it.with_session(move |it| it.update_fork(&name)).await
    };
    Routes::new()
        .route("/forks", get(list))
        .route("/forks/{name}", put(create).delete(discard))
        .route("/forks/{name}/diff", get(diff))
        .route("/forks/{name}/merge", post(merge))
        .route("/forks/{name}/update", post(update))
}
