//! `holdall:host/seen`.

use holdall_workspace::version_of;
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::Descriptor;

use super::State;
use super::wit::seen::{Failure, Host, Sighting};

/// Bounds on what one note may put in the store.
const MAX_RANGES: usize = 10_000;
const MAX_ENCODING_BYTES: usize = 64;

impl Host for State {
    fn note(
        &mut self,
        file: Resource<Descriptor>,
        mut lines: Vec<(u64, u64)>,
        encoding: Option<String>,
    ) {
        if let Ok(file) = self.file(&file) {
            lines.truncate(MAX_RANGES);
            let encoding = encoding.filter(|name| name.len() <= MAX_ENCODING_BYTES);
            self.call.session.inner.note_read(file, lines, encoding, None);
        }
    }

    fn note_converted(
        &mut self,
        file: Resource<Descriptor>,
        first_part: u32,
        mut lines: Vec<(u64, u64)>,
    ) {
        if let Ok(file) = self.file(&file) {
            lines.truncate(MAX_RANGES);
            self.call.session.inner.note_read(file, lines, None, Some(first_part));
        }
    }

    fn last(&mut self, file: Resource<Descriptor>) -> Result<Option<Sighting>, Failure> {
        let last = self.call.session.inner.last_sighting(self.file(&file)?)?;
        Ok(last.map(|it| Sighting { version: it.version, encoding: it.encoding }))
    }

    fn is_repeat(&mut self, request: String, result: String) -> bool {
        if !self.call.settings().suppress_repeat_reads {
            return false;
        }
        // What was read before an archive is no longer in front of the model.
        let request = format!("{} {request}", self.call.session.history().archives());
        let (kept, key) =
            (self.call.session.inner.kept_by("repeats"), version_of(request.as_bytes()));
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
        let last = self.call.session.inner.last_sighting(self.file(&file)?)?;
        Ok(last.filter(|it| it.version == Some(version)).map(|it| it.lines).unwrap_or_default())
    }
}
