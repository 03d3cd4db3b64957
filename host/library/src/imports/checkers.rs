//! `holdall:host/checkers`.

use holdall_processes::Check;
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::Descriptor;

use super::State;
use super::wit::checkers::{Failure, Host, Report};
use crate::audit::Intent;

impl Host for State {
    fn check(
        &mut self,
        file: Resource<Descriptor>,
        language: String,
        content: Vec<u8>,
    ) -> Result<Report, Failure> {
        let (call, file) = (&self.call, self.file(&file)?.path());
        let runner = call.session.workspace().checkers()?;
        let check = Check {
            session: call.session.keeper.name(),
            file,
            language: &language,
            content: &content,
            may_run_the_project: call.session.workspace().shell().is_ok(),
            deadline: call.early_deadline(),
        };
        let report = runner.check(check, &call.interrupt());
        call.trail.note(&call.grants().shown(file), Intent::Run, &report);
        let holdall_processes::Report { program, passed, output } = report?;
        Ok(Report { program, passed, output })
    }
}
