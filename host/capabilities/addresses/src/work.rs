//! `work://`: a session's own files, and those of the whole workspace.

use holdall_base::{Error, Result};
use holdall_tree::{Mount, create_private_folder};

use crate::{Address, Context, Resource, Schemes};

pub(crate) fn resolve(
    schemes: &Schemes,
    address: &Address,
    context: &Context<'_>,
) -> Result<Resource> {
    let [own, shared] = schemes.work(context.session);
    // The empty folder is there to be listed.
    for folder in [&own.folder.join("shared"), &shared.folder] {
        create_private_folder(folder).map_err(|error| Error::io(address, &error))?;
    }
    schemes.touch(context.session);
    Ok(match &address.parts()[..] {
        [] => Resource::within(own.clone(), &[]).over(vec![own, shared]),
        ["shared", names @ ..] => Resource::within(shared, names),
        names => Resource::within(own, names),
    })
}

impl Schemes {
    pub(crate) fn work(&self, session: &str) -> [Mount; 2] {
        let mut own = Mount::new("work://", self.session_folder(session, "work")).writable().own();
        own.changes_in_plan_mode = true;
        [own, Mount::new("work://shared", self.folder("shared")).writable().own()]
    }
}
