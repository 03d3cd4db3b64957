//! Paths and addresses for a program, which calls no tool.

use std::path::PathBuf;

use holdall_base::{Code, Patience, Result};
use holdall_tree::{Access, FileHandle, Grants, IfMissing};

use crate::capability::Addresses;
use crate::providers::not_writable;
use crate::{Body, Context, Resource};

/// What a program wants with a path.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Read,
    Glob,
    Grep,
    Change,
}

/// Where a path or an address leads.
pub enum Target {
    /// A path under the grants, which have its mount by now.
    Path(PathBuf),
    /// Content that a provider has made.
    Made(FileHandle),
}

impl Addresses {
    /// An address's mount is added to `grants`.
    pub fn target(
        &self,
        text: &str,
        purpose: Purpose,
        session: &str,
        grants: &mut Grants,
        patience: Patience<'_>,
    ) -> Result<Target> {
        let Some(address) = self.providers.parse(text)? else {
            return Ok(Target::Path(text.into()));
        };
        let mut context = Context::new(
            session,
            self.schemes.journal.grants(),
            patience.deadline,
            patience.interrupt,
        );
        context.is_change = purpose == Purpose::Change;
        let Resource { body, allows_grep, allows_glob, members, is_text_only } =
            self.providers.resolve(&address, &context)?;
        let unsupported = |why: &str| Err(Code::Unsupported.because(format!("{address} {why}")));
        match (body, purpose) {
            (_, Purpose::Glob) if !allows_glob => {
                unsupported("cannot be searched by name. Read it.")
            }
            (_, Purpose::Grep) if !allows_grep => unsupported("cannot be searched. Read it."),
            (_, Purpose::Glob | Purpose::Grep) if members.is_some() => {
                unsupported("stands for several folders. Name one, or use the tool.")
            }
            (Body::Bytes(_), Purpose::Change) => Err(not_writable(&address)),
            (Body::Bytes(bytes), _) => {
                FileHandle::in_memory(address.to_string(), &bytes).map(Target::Made)
            }
            (Body::Within(mount, _), Purpose::Change)
                if mount.access == Access::ReadOnly || members.is_some() =>
            {
                Err(not_writable(&address))
            }
            (_, Purpose::Change) if is_text_only => unsupported(
                "takes only text. Use the tool `write`, or keep the file in work://shared.",
            ),
            (Body::Within(mount, relative), _) => {
                let if_missing =
                    if purpose == Purpose::Change { IfMissing::Create } else { IfMissing::Fail };
                let (wider, folder) = grants.with_mount(&mount, if_missing)?;
                *grants = wider;
                Ok(Target::Path(folder.path().iter().chain(&relative).collect()))
            }
        }
    }
}
