//! `holdall:host/checkers`.

use holdall_base::Code;
use holdall_engine::Intent;
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::Descriptor;

use crate::wit::checkers::{Failure, Host, Report};
use crate::{Check, Processes};
use holdall_engine::State;

impl Host for State {
    fn check(
        &mut self,
        file: Resource<Descriptor>,
        language: String,
        content: Vec<u8>,
    ) -> Result<Report, Failure> {
        let (call, file) = (&self.call, self.file(&file)?.path());
        let processes = self.capability::<Processes>();
        let runner = processes.checkers()?;
        if !call.grants().is_on_disk(file) {
            return Err(Code::Unsupported
                .because("the file is on no disk, where a checker could see its project.")
                .into());
        }
        let check = Check {
            session: call.keeper().name(),
            file,
            language: &language,
            content: &content,
            may_run_the_project: processes.shell().is_ok(),
            deadline: call.early_deadline(),
        };
        let report = runner.check(check, &call.interrupt());
        call.trail.note(&call.grants().shown(file), Intent::Run, &report);
        let crate::Report { program, passed, output } = report?;
        Ok(Report { program, passed, output })
    }
}
