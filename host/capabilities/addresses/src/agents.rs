//! `agent://`: each sub-agent's latest settled result.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use holdall_base::{Code, Result};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::schemes::{check_name, names_in, store};
use crate::{Address, Context, Resource, Schemes};

const MAX_POINTER_STEPS: usize = 32;

const FORMAT: u32 = 1;

/// One session's sub-agents.
pub struct Agents<'a> {
    schemes: &'a Schemes,
    session: &'a str,
}

#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    is_running: bool,
    result: Option<String>,
}

pub(crate) fn resolve(
    schemes: &Schemes,
    address: &Address,
    context: &Context<'_>,
) -> Result<Resource> {
    let agents = schemes.agents(context.session);
    let name = match address.parts()[..] {
        [] | ["root"] => {
            let line = |name: String| {
                let state = agents
                    .load(&name)
                    .map_or("unreadable", |it| if it.is_running { "running" } else { "idle" });
                format!("agent://root/{name} ({state})")
            };
            return Ok(Resource::listing(
                "Sub-agents:",
                names_in(&agents.folder()).into_iter().map(line),
                "This session has no sub-agents.",
            ));
        }
        ["root", name] if agents.folder().join(name).is_file() => name,
        _ => return Err(address.not_found("agent://")),
    };
    let history = match schemes.history(context.session).exists(Some(name)) {
        true => format!("Its history so far is history://root/{name}"),
        false => "It has no history yet.".into(),
    };
    match agents.load(name) {
        Some(Record { is_running: true, .. }) => {
            Err(Code::Busy.because(format!("NOT READY: {name} is still running. {history}")))
        }
        Some(Record { result: Some(result), .. }) => select(&result, address).map(Resource::of),
        _ => {
            Err(Code::NotFound
                .because(format!("{name} is idle, and has no valid result. {history}")))
        }
    }
}

/// By an RFC 6901 pointer. The value is given as it was written, so no number is rounded.
fn select<'a>(result: &'a str, address: &Address) -> Result<&'a str> {
    let pointer = address.fragment().unwrap_or_default();
    if pointer.is_empty() {
        return Ok(result);
    }
    let invalid = |message: &str| Code::InvalidArgument.because(message);
    // Each step reads what is left again.
    if pointer.matches('/').count() > MAX_POINTER_STEPS {
        return Err(invalid(&format!(
            "a JSON pointer may have {MAX_POINTER_STEPS} steps. Use a shorter one."
        )));
    }
    let mut value: &RawValue = serde_json::from_str(result).map_err(|_| {
        invalid(
            "the result is not JSON as a whole, so it takes no pointer. Read it without the `#`.",
        )
    })?;
    let tokens = pointer
        .strip_prefix('/')
        .filter(|it| it.split('~').skip(1).all(|it| it.starts_with(['0', '1'])));
    for token in tokens
        .ok_or_else(|| {
            invalid("a JSON pointer starts with `/`, and writes `~` as `~0` and `/` as `~1`.")
        })?
        .split('/')
    {
        let member = || {
            serde_json::from_str::<HashMap<String, &RawValue>>(value.get())
                .ok()?
                .remove(&token.replace("~1", "/").replace("~0", "~"))
        };
        let index = token.parse::<usize>().ok().filter(|it| it.to_string() == token);
        let item =
            || serde_json::from_str::<Vec<&RawValue>>(value.get()).ok()?.get(index?).copied();
        value = member().or_else(item).ok_or_else(|| {
            Code::NotFound.because(format!(
                "the result has nothing at {pointer}: `{token}` is missing. Try a shorter pointer."
            ))
        })?;
    }
    Ok(value.get())
}

impl Schemes {
    pub fn agents<'a>(&'a self, session: &'a str) -> Agents<'a> {
        Agents { schemes: self, session }
    }
}

impl Agents<'_> {
    /// From now until it settles, it has no result.
    pub fn start(&self, name: &str) -> Result<()> {
        self.save(name, true, None)
    }

    /// A blank result counts as none.
    pub fn settle(&self, name: &str, result: Option<&str>) -> Result<()> {
        self.save(name, false, result.filter(|it| !it.trim().is_empty()))
    }

    fn save(&self, name: &str, is_running: bool, result: Option<&str>) -> Result<()> {
        check_name(name, "an agent")?;
        let record = Record { format: FORMAT, is_running, result: result.map(Into::into) };
        store(&self.folder().join(name), &serde_json::to_vec(&record).unwrap_or_default())?;
        self.schemes.touch(self.session);
        Ok(())
    }

    fn load(&self, name: &str) -> Option<Record> {
        serde_json::from_slice(&fs::read(self.folder().join(name)).ok()?)
            .ok()
            .filter(|it: &Record| it.format == FORMAT)
    }

    fn folder(&self) -> PathBuf {
        self.schemes.session_folder(self.session, "agents")
    }
}
