//! Addresses, wherever a guest may give a path.

use std::path::PathBuf;
use std::sync::Arc;

use holdall_addresses::{Address, Body, Context, Mount, Resource};
use holdall_workspace::{FileHandle, Folder, Follow, Handle, IfMissing};

use super::State;
use crate::addresses::not_writable;
use crate::{Access, Code, Result};

/// What may be done with the descriptor of an address.
#[derive(Clone)]
pub(super) struct Searchable {
    pub(super) allows_grep: bool,
    pub(super) allows_glob: bool,
    pub(super) members: Option<Vec<Mount>>,
}

impl State {
    /// None for a path.
    pub(super) fn address(&self, text: &str) -> Result<Option<Address>> {
        match self.call.session.workspace().providers.parse(text)? {
            Some(address) if !self.allowed.may_import("addresses") => Err(Code::OutsideGrant
                .because(format!("this tool takes only paths, and {address} is an address."))),
            address => Ok(address),
        }
    }

    pub(super) fn open_address(&mut self, address: &Address) -> Result<(Handle, Searchable)> {
        let Resource { body, allows_grep, allows_glob, members, .. } =
            self.resource(address, false)?;
        let handle = match body {
            Body::Bytes(bytes) => Handle::File(FileHandle::in_memory(address.to_string(), &bytes)?),
            Body::Within(mount, relative) => {
                let path = self.mount(&mount, IfMissing::Fail)?.path().join(relative);
                let grants = self.call.grants();
                grants.open_place(&grants.locate(&path, Follow::Yes)?)?
            }
            _ => return Err(Code::Unsupported.because(format!("{address} cannot be read."))),
        };
        Ok((handle, Searchable { allows_grep, allows_glob, members }))
    }

    /// The path to commit to. A path is given back as it is. None if the address's folder does not
    /// exist, and a real commit would make it.
    pub(super) fn path_to_change(
        &mut self,
        text: &str,
        content: Option<&[u8]>,
        if_missing: IfMissing,
    ) -> Result<Option<String>> {
        let Some(address) = self.address(text)? else { return Ok(Some(text.into())) };
        let Resource { body: Body::Within(mount, relative), is_text_only, members: None, .. } =
            self.resource(&address, true)?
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
        match self.mount(&mount, if_missing) {
            Err(error) if error.code == Code::NotFound && if_missing == IfMissing::Rehearse => {
                Ok(None)
            }
            folder => Ok(Some(folder?.path().join(relative).to_string_lossy().into())),
        }
    }

    /// The path of an address that leads to a file. A path is given back as it is.
    pub(super) fn path_to_read(&mut self, text: &str) -> Result<PathBuf> {
        let Some(address) = self.address(text)? else { return Ok(text.into()) };
        match self.resource(&address, false)?.body {
            Body::Within(mount, relative) => {
                Ok(self.mount(&mount, IfMissing::Fail)?.path().join(relative))
            }
            _ => Err(Code::Unsupported
                .because(format!("{address} is not a file. Read it, and write a copy."))),
        }
    }

    /// History holds real paths, which mean nothing without their mounts.
    pub(super) fn mount_all_writable(&mut self) {
        if self.allowed.may_import("addresses") {
            let session = &self.call.session;
            self.call.mounted = Some(Arc::new(
                session.workspace().grants_with_mounts(self.call.grants(), session.family()),
            ));
        }
    }

    pub(super) fn mount(&mut self, mount: &Mount, if_missing: IfMissing) -> Result<Folder> {
        let (grants, folder) = self.call.grants().with_mount(mount, if_missing)?;
        self.call.mounted = Some(Arc::new(grants));
        Ok(folder)
    }

    fn resource(&self, address: &Address, is_change: bool) -> Result<Resource> {
        let (call, workspace) = (&self.call, self.call.session.workspace());
        let (grants, interrupt) = (workspace.inner.grants(), call.interrupt());
        let mut context =
            Context::new(call.session.family(), grants, call.early_deadline(), &interrupt);
        context.is_change = is_change;
        workspace.providers.resolve(address, &context)
    }
}
