//! Running the plugins that add file formats.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use holdall_base::Patience;
use holdall_engine::{Call, CallOptions, Caller, Family, Registry, Trail};
use holdall_journal::{Journal, Session};
use holdall_manifest::FileFormat;
use holdall_render::{AddedFormats, Converter};
use holdall_text::signature::has_extension;
use tokio_util::sync::CancellationToken;

use crate::shared::Shared;
use crate::{Code, Error, Result};

const BETWEEN_CHECKS: Duration = Duration::from_millis(25);

/// The formats of a host's plugins, for one workspace.
pub(crate) struct PluginFormats {
    pub(crate) host: Arc<Shared>,
    pub(crate) journal: Arc<Journal>,
    /// The workspace's, which hold this in their turn.
    pub(crate) capabilities: Weak<Registry>,
}

impl AddedFormats for PluginFormats {
    fn extensions(&self) -> Vec<String> {
        self.all().flat_map(|(_, format)| format.extensions.clone()).collect()
    }

    /// Of two plugins with the same extension, the first is used.
    fn converter(&self, name: &str) -> Option<Result<Converter<'_>>> {
        let (family, format) =
            self.all().find(|(_, it)| has_extension(name, &it.extensions.join(" ")))?;
        Some(family.code_hash().map(|code| Converter {
            identity: blake3::keyed_hash(code.as_bytes(), format.function.as_bytes()),
            convert: Box::new(move |bytes, patience| {
                self.convert(family, format, bytes, patience).map_err(|error| {
                    let plugin = &family.manifest().name;
                    error.code.because(format!(
                        "cannot be read by the plugin {plugin}: {:.1000}",
                        error.message
                    ))
                })
            }),
        }))
    }
}

impl PluginFormats {
    fn all(&self) -> impl Iterator<Item = (&Family, &FileFormat)> {
        let families = self.host.plugins.current().families.iter();
        let families =
            families.filter(|it| !it.manifest().formats.is_empty() && it.check_current().is_ok());
        families.flat_map(|family| family.manifest().formats.iter().map(move |it| (family, it)))
    }

    /// It runs on a thread of its own, so that this one can watch for the caller's cancellation.
    fn convert(
        &self,
        family: &Family,
        format: &FileFormat,
        bytes: &[u8],
        patience: Patience<'_>,
    ) -> Result<String> {
        let (cancel, (sender, outcome)) = (CancellationToken::new(), mpsc::channel());
        let options = CallOptions::default().cancel_on(cancel.clone());
        let time = patience.deadline.saturating_duration_since(Instant::now());
        thread::scope(|scope| {
            let run = move || sender.send(self.run(family, format, bytes, time, options));
            let started = thread::Builder::new().spawn_scoped(scope, run);
            started.map_err(|error| Error::io("cannot start a thread", &error))?;
            let _cancel_on_leaving = cancel.drop_guard();
            loop {
                match outcome.recv_timeout(BETWEEN_CHECKS) {
                    Ok(outcome) => return outcome,
                    Err(RecvTimeoutError::Timeout) => (patience.interrupt)()?,
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(Code::Internal.because("the host failed. Report this bug."));
                    }
                }
            }
        })
    }

    /// Its manifest can ask for no folder and no import, so it has only the bytes.
    fn run(
        &self,
        family: &Family,
        format: &FileFormat,
        bytes: &[u8],
        time: Duration,
        options: CallOptions,
    ) -> Result<String> {
        let capabilities = self
            .capabilities
            .upgrade()
            .ok_or_else(|| Code::Cancelled.because("the workspace has closed."))?;
        let session =
            Arc::new(Session::new(Arc::clone(&self.journal), family.manifest().name.clone()));
        let caller = Caller {
            keeper: Arc::clone(&session),
            session,
            result_bytes: u32::MAX,
            is_for_the_person: false,
            approver: None,
        };
        let mut call = Call::new(caller, &format.function, time, options, Trail::default());
        let ready = self.host.runner.prepare_conversion(family, &capabilities, &mut call)?;
        ready
            .convert(format, bytes, call)?
            .map_err(|cause| holdall_json::coded(cause, Code::Damaged))
    }
}
