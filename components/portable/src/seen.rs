//! What a session remembers: `holdall:host/seen` and `holdall:host/state`.

use holdall_base::Result;
use holdall_store::SeenVersion;

use crate::Portable;
use crate::errors::Answer;
use crate::exports::wasi::filesystem::types::DescriptorBorrow;
use crate::filesystem::Lent;
use crate::host::seen::{self, Sighting};
use crate::host::state;
use crate::workspace::{Call, interrupt};

impl seen::Guest for Portable {
    fn note(file: DescriptorBorrow<'_>, lines: Vec<(u64, u64)>, encoding: Option<String>) {
        if let Ok(file) = file.get::<Lent>().file() {
            Call::current().session.note_read(file, lines, encoding, None);
        }
    }

    fn note_converted(file: DescriptorBorrow<'_>, first_part: u32, lines: Vec<(u64, u64)>) {
        if let Ok(file) = file.get::<Lent>().file() {
            Call::current().session.note_read(file, lines, None, Some(first_part));
        }
    }

    fn last(file: DescriptorBorrow<'_>) -> Answer<Option<Sighting>> {
        Ok(last_seen(file.get())?.map(|it| Sighting { version: it.version, encoding: it.encoding }))
    }

    fn lines(file: DescriptorBorrow<'_>, version: String) -> Answer<Vec<(u64, u64)>> {
        let last = last_seen(file.get())?.filter(|it| it.version == Some(version));
        Ok(last.map(|it| it.lines).unwrap_or_default())
    }

    /// As in a host that has not set `suppress_repeat_reads`.
    fn is_repeat(_: String, _: String) -> bool {
        false
    }
}

impl state::Guest for Portable {
    fn get(key: String) -> Answer<Option<Vec<u8>>> {
        let call = Call::current();
        Ok(call.session.state_of(&call.caller.owner).get(&key)?)
    }

    fn put(key: String, value: Option<Vec<u8>>) -> Answer<()> {
        let call = Call::current();
        Ok(call.session.state_of(&call.caller.owner).put(&key, value.as_deref())?)
    }

    /// One hold covers every name.
    fn hold(name: String) -> Answer<()> {
        let call = Call::current();
        let _ = call.hold.set(call.session.state_of(&call.caller.owner).hold(&name, &interrupt)?);
        Ok(())
    }
}

fn last_seen(file: &Lent) -> Result<Option<SeenVersion>> {
    Call::current().session.last_seen(file.file()?)
}
