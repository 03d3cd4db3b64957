//! What a call has asked for, as the audit log gives it.

use std::sync::{Arc, Mutex};

use holdall_base::{Result, locked};
use serde::Serialize;

const MAX_PATHS: usize = 1000;
const MAX_NAME_BYTES: usize = 4096;

/// The paths that one call has asked for.
#[derive(Clone, Default)]
pub struct Trail(Arc<Mutex<Touches>>);

#[derive(Default)]
pub struct Touches {
    pub paths: Vec<Touch>,
    pub more_paths: bool,
}

/// A path or a host that a call asked for.
#[derive(Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Touch {
    pub path: String,
    pub access: Intent,
    /// `ok`, or the name of a [`Code`](holdall_base::Code).
    pub outcome: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Intent {
    Read,
    Change,
    Rehearse,
    Run,
    Connect,
}

impl Trail {
    pub fn take(&self) -> Touches {
        std::mem::take(&mut locked(&self.0))
    }

    pub fn note<T>(&self, path: &str, access: Intent, result: &Result<T>) {
        let outcome = result.as_ref().err().map_or("ok", |error| error.code.name());
        let touch = Touch {
            path: path[..path.floor_char_boundary(MAX_NAME_BYTES)].into(),
            access,
            outcome,
        };
        let mut touches = locked(&self.0);
        // Reads alone cannot fill the list, so that they never crowd out a change or a refusal.
        let room =
            if (access, outcome) == (Intent::Read, "ok") { MAX_PATHS / 4 } else { MAX_PATHS };
        if touches.paths.len() >= room {
            touches.more_paths = true;
        } else if !touches.paths.contains(&touch) {
            touches.paths.push(touch);
        }
    }
}
