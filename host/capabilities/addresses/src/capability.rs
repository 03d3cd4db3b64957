//! Addresses, wherever a guest may give a path.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use holdall_base::{Code, Patience, Result};
use holdall_engine::{Capability, Import, State, import};
use holdall_store::Change;
use holdall_tree::{Access, FileHandle, Follow, Grants, Handle, IfMissing, Mount};

use crate::providers::not_writable;
use crate::{Address, Body, Context, Providers, Resource, Schemes, wit};
use std::fs::File;

/// How long a provider may take to give the mount of a stored change again.
const REMOUNT_TIME: Duration = Duration::from_secs(10);

/// Gives what is at a path inside an archive or a message, from its file, its name and that path.
pub type Unpack = Box<dyn Fn(&File, &str, &str, Patience<'_>) -> Result<Vec<u8>> + Send + Sync>;

/// A workspace's addresses.
pub struct Addresses {
    pub schemes: Arc<Schemes>,
    /// The built-in ones, and those that were added.
    pub(crate) providers: Providers,
    added: Providers,
    pub(crate) unpack: Unpack,
}

/// What may be done with the descriptor of an address. It is that descriptor's note.
#[derive(Clone)]
pub struct Searchable {
    pub allows_grep: bool,
    pub allows_glob: bool,
    pub members: Option<Vec<Mount>>,
}

impl Capability for Addresses {
    fn imports(&self) -> Vec<Import> {
        vec![import!(wit::paths)]
    }

    fn purge(&self) -> Result<()> {
        self.schemes.purge()
    }
}

impl Addresses {
    /// Each of the `added` sets replaces the schemes of the same names before it.
    pub fn new(schemes: Schemes, added: [Providers; 2], unpack: Unpack) -> Self {
        let (schemes, added) =
            (Arc::new(schemes), Providers(added.into_iter().flat_map(|it| it.0).collect()));
        let providers = Providers(schemes.providers().chain(added.0.clone()).collect());
        Self { schemes, providers, added, unpack }
    }

    /// The mounts in which a session could have made a change. An added scheme cannot list its own, so
    /// its provider is asked about each address again. One that it no longer lets be written is left out.
    pub fn mounts_of(&self, change: &Change, session: &str) -> Vec<Mount> {
        let (grants, deadline) = (self.schemes.journal.grants(), Instant::now() + REMOUNT_TIME);
        let mut context = Context::new(session, grants, deadline, &|| Ok(()));
        context.is_change = true;
        let mount_of = |address: &String| match self
            .added
            .resolve(&Address::parse(address).ok()??, &context)
            .ok()?
            .body
        {
            Body::Within(mount, _) => Some(mount),
            Body::Bytes(_) => None,
        };
        let mut mounts = self.schemes.writable_mounts(session);
        mounts.extend(change.steps.iter().flat_map(|step| &step.address).filter_map(mount_of));
        mounts.dedup_by(|a, b| a.folder == b.folder);
        mounts
    }

    /// The grants, with the mounts that the author of a change had for it.
    pub fn remount(&self, grants: &Grants, change: &Change) -> Grants {
        grants.with_mounts(self.mounts_of(change, holdall_journal::family_of(&change.session)))
    }

    /// Lets a call name what its session may have changed: by the built-in schemes, and by any in `change`.
    pub fn mount_writable(&self, state: &mut State, change: Option<&Change>) {
        if state.allowed.may_import("addresses") {
            let session = state.call.session().family();
            let mounts = change.map_or_else(
                || self.schemes.writable_mounts(session),
                |it| self.mounts_of(it, session),
            );
            state.call.mount_all(mounts);
        }
    }

    /// None for a path.
    pub(crate) fn parse(&self, state: &State, text: &str) -> Result<Option<Address>> {
        match self.providers.parse(text)? {
            Some(address) if !state.allowed.may_import("addresses") => Err(Code::OutsideGrant
                .because(format!("this tool takes only paths, and {address} is an address."))),
            address => Ok(address),
        }
    }

    /// Opens a path or an address.
    pub(crate) fn open_any(
        &self,
        state: &mut State,
        text: &str,
    ) -> Result<(Handle, Option<Searchable>)> {
        match self.parse(state, text)? {
            Some(address) => self.open(state, &address).map(|(handle, it)| (handle, Some(it))),
            None => Ok((
                state
                    .call
                    .grants()
                    .open_place(&state.scope().locate_to_read(Path::new(text), Follow::Yes)?)?,
                None,
            )),
        }
    }

    fn open(&self, state: &mut State, address: &Address) -> Result<(Handle, Searchable)> {
        let Resource { body, allows_grep, allows_glob, members, .. } =
            self.resource(state, address, false)?;
        let handle = match body {
            Body::Bytes(bytes) => Handle::File(FileHandle::in_memory(address.to_string(), &bytes)?),
            Body::Within(mount, relative) => {
                let path = state.call.mount(&mount, IfMissing::Fail)?.path().join(relative);
                let grants = state.call.grants();
                grants.open_place(&grants.locate(&path, Follow::Yes)?)?
            }
        };
        Ok((handle, Searchable { allows_grep, allows_glob, members }))
    }

    /// The path to commit to. A path is given back as it is. None if the address's folder does not
    /// exist, and a real commit would make it.
    pub fn path_to_change(
        &self,
        state: &mut State,
        text: &str,
        content: Option<&[u8]>,
        if_missing: IfMissing,
    ) -> Result<Option<String>> {
        let Some(address) = self.parse(state, text)? else { return Ok(Some(text.into())) };
        let Resource { body: Body::Within(mount, relative), is_text_only, members: None, .. } =
            self.resource(state, &address, true)?
        else {
            return Err(not_writable(&address));
        };
        if relative.as_os_str().is_empty() || text.ends_with('/') {
            return Err(
                Code::InvalidArgument.because(format!("{address} is a folder. Name a file in it."))
            );
        } else if is_text_only
            && content.is_some_and(|it| holdall_text::Format::detect(it, None).is_none())
        {
            return Err(Code::Unsupported.because(format!(
                "{address} takes only text. Keep other files in work://shared."
            )));
        }
        if mount.access == Access::ReadOnly {
            return Err(not_writable(&address));
        }
        let if_missing = if content.is_some() { if_missing } else { IfMissing::Fail };
        match state.call.mount(&mount, if_missing) {
            Err(error) if error.code == Code::NotFound && if_missing == IfMissing::Rehearse => {
                Ok(None)
            }
            folder => Ok(Some(folder?.path().join(relative).to_string_lossy().into())),
        }
    }

    /// The path of an address that leads to a file. A path is given back as it is.
    pub fn path_to_read(&self, state: &mut State, text: &str) -> Result<PathBuf> {
        let Some(address) = self.parse(state, text)? else { return Ok(text.into()) };
        match self.resource(state, &address, false)?.body {
            Body::Within(mount, relative) => {
                Ok(state.call.mount(&mount, IfMissing::Fail)?.path().join(relative))
            }
            _ => Err(Code::Unsupported
                .because(format!("{address} is not a file. Read it, and write a copy."))),
        }
    }

    fn resource(
        &self,
        State { call, .. }: &State,
        address: &Address,
        is_change: bool,
    ) -> Result<Resource> {
        let (grants, interrupt) = (call.journal().grants(), call.interrupt());
        let mut context =
            Context::new(call.session().family(), grants, call.early_deadline(), &interrupt);
        context.is_change = is_change;
        self.providers.resolve(address, &context)
    }
}
