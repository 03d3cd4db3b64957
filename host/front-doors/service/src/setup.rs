//! A configuration that is in force.

use holdall::Result;

use crate::auth::Auth;
use crate::{Directory, Limits, Options, Roster};

pub(crate) struct Setup {
    pub(crate) directory: Box<dyn Directory>,
    pub(crate) auth: Auth,
    roster: Roster,
}

impl Setup {
    pub(crate) fn new(directory: Box<dyn Directory>, roster: &Roster) -> Result<Self> {
        directory.options().check()?;
        Ok(Self { auth: Auth::new(&*directory, roster)?, directory, roster: roster.clone() })
    }

    pub(crate) fn options(&self) -> &Options {
        self.directory.options()
    }

    /// None unless tenants and workspaces can be made at run time.
    pub(crate) fn roster(&self) -> Option<&Roster> {
        self.directory.workspaces_dir().map(|_| &self.roster)
    }

    /// Those that the tenant has now, if it was made at run time.
    pub(crate) fn limits(&self, tenant: Option<&str>) -> Result<Option<Limits>> {
        self.roster().zip(tenant).map_or(Ok(None), |(roster, name)| roster.limits(name))
    }
}
