//! `holdall:host/seen`.

use holdall_journal::version_of;
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::Descriptor;

use crate::capability::Changes;
use crate::wit::seen::{Failure, Host, Sighting};
use holdall_engine::State;

impl Host for State {
    fn note(
        &mut self,
        file: Resource<Descriptor>,
        lines: Vec<(u64, u64)>,
        encoding: Option<String>,
    ) {
        if let Ok(file) = self.file(&file) {
            self.call.session().note_read(file, lines, encoding, None);
        }
    }

    fn note_converted(
        &mut self,
        file: Resource<Descriptor>,
        first_part: u32,
        lines: Vec<(u64, u64)>,
    ) {
        if let Ok(file) = self.file(&file) {
            self.call.session().note_read(file, lines, None, Some(first_part));
        }
    }

    fn last(&mut self, file: Resource<Descriptor>) -> Result<Option<Sighting>, Failure> {
        let last = self.call.session().last_seen(self.file(&file)?)?;
        Ok(last.map(|it| Sighting { version: it.version, encoding: it.encoding }))
    }

    fn is_repeat(&mut self, request: String, result: String) -> bool {
        let changes = self.capability::<Changes>();
        if !changes.suppress_repeat_reads {
            return false;
        }
        // What was read before an archive is no longer in front of the model.
        let request = format!(
            "{} {request}",
            changes.addresses.schemes.history(self.call.session().family()).archives()
        );
        let (kept, key) = (self.call.session().state_of("repeats"), version_of(request.as_bytes()));
        let version = version_of(result.as_bytes()).into_bytes();
        let is_same = kept.get(&key).is_ok_and(|it| it.as_ref() == Some(&version));
        // A store that fails only costs a repeat.
        let _ = kept.put(&key, Some(&version));
        is_same
    }

    fn lines(
        &mut self,
        file: Resource<Descriptor>,
        version: String,
    ) -> Result<Vec<(u64, u64)>, Failure> {
        let last = self.call.session().last_seen(self.file(&file)?)?;
        Ok(last.filter(|it| it.version == Some(version)).map(|it| it.lines).unwrap_or_default())
    }
}
