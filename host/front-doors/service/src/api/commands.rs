//! A command, with its output as lines of JSON.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

use axum::response::Response;
use axum::routing::post;
use base64::prelude::{BASE64_STANDARD, Engine};
use holdall::Code;
use holdall::api::Command;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Routes;
use crate::bodies::WithJson;
use crate::refusal::{Refusal, body_of};
use crate::streaming::{Sink, streamed};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    command: Words,
    cwd: Option<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    /// In base64.
    #[serde(default)]
    stdin: String,
    timeout_ms: Option<u32>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "`command` must be a script, or an array of a program and its arguments"
)]
enum Words {
    Script(String),
    Program(Vec<String>),
}

/// One of a command's streams.
struct Lines<'a> {
    name: &'static str,
    sink: Sink,
    has_begun: &'a Cell<bool>,
}

pub(super) fn routes() -> Routes {
    Routes::new().route("/commands", post(run))
}

async fn run(WithJson(admitted, request): WithJson<Request>) -> Result<Response, Refusal> {
    let mut command = match request.command {
        Words::Script(script) => Command::shell(script),
        Words::Program(words) => Command::program(words),
    };
    command.stdin = BASE64_STANDARD
        .decode(request.stdin)
        .map_err(|_| Code::InvalidArgument.because("`stdin` must be in base64."))?;
    (command.cwd, command.env) = (request.cwd, request.env);
    command.timeout = request.timeout_ms.map(|it| Duration::from_millis(it.into()));
    // It takes no turn, since commands have a limit of their own, and may run for hours.
    streamed("application/x-ndjson", admitted.cancel.clone(), move |mut sink| {
        let has_begun = Cell::new(false);
        let [mut stdout, mut stderr] = ["stdout", "stderr"].map(|name| Lines {
            name,
            sink: sink.clone(),
            has_begun: &has_begun,
        });
        let last = match admitted.measured(|it| it.api().run(command, &mut stdout, &mut stderr)) {
            Ok(finished) => json!({"finished": finished}),
            Err(error) if has_begun.get() => body_of(&error),
            Err(error) => return Err(error),
        };
        // If this fails, nobody is listening.
        let _ = send(&mut sink, &last);
        Ok(())
    })
    .await
}

impl Write for Lines<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.has_begun.set(true);
        send(&mut self.sink, &json!({self.name: BASE64_STANDARD.encode(bytes)}))
            .map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn send(sink: &mut Sink, line: &Value) -> io::Result<()> {
    sink.write_all(format!("{line}\n").as_bytes())
}
