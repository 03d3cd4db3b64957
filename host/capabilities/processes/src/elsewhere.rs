//! Systems other than Linux, on which no program is run.
//!
//! They have neither of the sandboxes, and no way to adopt orphans, so even an unconfined command
//! could leave processes behind.

use std::env::consts::OS;
use std::io;

use holdall_base::{Code, Result};
use holdall_tree::Confinement;

use crate::mechanism::Mechanism;
use crate::view::View;

impl Mechanism {
    pub(crate) fn choose(_: Confinement, _: &View) -> Result<Self> {
        Err(Code::Unsupported.because(format!(
            "the shell, checkers and OCR need Linux, and this is {OS}. Ask the user to run Holdall in a Linux container."
        )))
    }

    pub(crate) fn check_fit_for_the_shell(&self, _: &View) -> Result<()> {
        Ok(())
    }

    pub(crate) fn why_not_bubblewrap(_: &View) -> Option<String> {
        None
    }
}

pub fn supervise_if_asked() {}

pub fn seal(_memory_bytes: u64) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn limit_memory(_bytes: u64) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
