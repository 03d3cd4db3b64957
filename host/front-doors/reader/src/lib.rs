//! The reader page: a workspace's documents, with what is new since the person read them.
//!
//! This crate only serves. The `reads` component makes the HTML, and the files under `page/` show
//! it and tell what has been on screen. It listens on loopback, and all that it tells of the
//! workspace needs the token in its [URL](Reader::url).

mod activity;
mod answer;
mod api;
mod guard;

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use axum::{Router, middleware};
use holdall::{Code, Error, Result, Workspace};

use self::guard::Guard;

const SCRIPT: &str = "text/javascript; charset=utf-8";
const FILES: [(&str, &str, &str); 13] = [
    ("/", "text/html; charset=utf-8", include_str!("../page/index.html")),
    ("/style.css", "text/css; charset=utf-8", include_str!("../page/style.css")),
    ("/activity.js", SCRIPT, include_str!("../page/activity.js")),
    ("/api.js", SCRIPT, include_str!("../page/api.js")),
    ("/article.js", SCRIPT, include_str!("../page/article.js")),
    ("/colour.js", SCRIPT, include_str!("../page/colour.js")),
    ("/gaze.js", SCRIPT, include_str!("../page/gaze.js")),
    ("/links.js", SCRIPT, include_str!("../page/links.js")),
    ("/main.js", SCRIPT, include_str!("../page/main.js")),
    ("/pause.js", SCRIPT, include_str!("../page/pause.js")),
    ("/problems.js", SCRIPT, include_str!("../page/problems.js")),
    ("/row.js", SCRIPT, include_str!("../page/row.js")),
    ("/tree.js", SCRIPT, include_str!("../page/tree.js")),
];

/// A server that has its port.
pub struct Reader {
    listener: TcpListener,
    guard: Arc<Guard>,
    workspace: Workspace,
}

impl Reader {
    /// With port 0, the system chooses one.
    pub fn bind(workspace: Workspace, port: u16) -> Result<Self> {
        let bound = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .and_then(|it| Ok((it.local_addr()?.port(), it)));
        let (port, listener) = bound.map_err(|error| {
            Code::Io.because(format!(
                "cannot listen on port {port}: {error}. Choose another with --port."
            ))
        })?;
        Ok(Self { listener, guard: Arc::new(Guard::new(port)?), workspace })
    }

    pub fn url(&self) -> String {
        self.guard.url()
    }

    /// Serves until the process ends.
    pub fn run(self) -> Result<()> {
        let with_token = middleware::from_fn_with_state(Arc::clone(&self.guard), guard::token);
        let api = api::routes(self.workspace.person()).layer(with_token);
        let app =
            FILES.into_iter().fold(Router::new().nest("/api", api), |app, (path, kind, text)| {
                app.route(path, get(move || async move { ([(CONTENT_TYPE, kind)], text) }))
            });
        let app = app.layer(middleware::from_fn_with_state(self.guard, guard::origin));
        let serve = async {
            self.listener.set_nonblocking(true)?;
            axum::serve(tokio::net::TcpListener::from_std(self.listener)?, app).await
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime
            .and_then(|it| it.block_on(serve))
            .map_err(|error| Error::io("cannot serve the reader", &error))
    }
}
