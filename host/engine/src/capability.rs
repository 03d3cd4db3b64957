//! How the host offers guests something more.
//!
//! This module and [`State`] name each other, since a linker is made for one type of state.

use std::any::Any;
use std::sync::Arc;

use holdall_base::Result;
use holdall_manifest::{Capabilities, Tool};
use wasmtime::component::Linker;

use crate::state::State;

/// A service of the host, with what it keeps for one workspace. What it keeps for one call is a
/// [`CallState`](crate::call_state::CallState).
pub trait Capability: Any + Send + Sync {
    /// The interfaces through which guests reach it. They must be the same in every workspace.
    fn imports(&self) -> Vec<Import>;

    /// False if a tool could do nothing in this workspace for want of this capability, and so should
    /// not be listed. `granted` is what the tool's plugin has been granted.
    #[expect(unused_variables, reason = "the names are for the reader")]
    fn serves(&self, tool: &Tool, granted: &Capabilities) -> bool {
        true
    }

    /// Erases what it has stored for the workspace.
    fn purge(&self) -> Result<()> {
        Ok(())
    }
}

/// One interface that a capability implements. [`import!`](crate::import) makes the usual kind.
pub struct Import {
    /// The name under which a plugin must be granted it. None if it is linked for all, and checks
    /// each use by itself.
    pub grant: Option<&'static str>,
    pub link: fn(&mut Linker<State>) -> wasmtime::Result<()>,
}

/// The [`Import`] for a generated module of `holdall:host`, whose `Host` trait [`State`] implements.
#[macro_export]
macro_rules! import {
    ($wit:ident::$interface:ident) => {
        $crate::Import {
            grant: Some(stringify!($interface)),
            link: |linker| {
                $wit::$interface::add_to_linker::<_, wasmtime::component::HasSelf<_>>(
                    linker,
                    |it| it,
                )
            },
        }
    };
}

/// The capabilities of one workspace, each known by its type.
#[derive(Default)]
pub struct Registry(Vec<Arc<dyn Capability>>);

impl Registry {
    /// Gives it back, for the capabilities that build on it.
    pub fn add<C: Capability>(&mut self, capability: C) -> Arc<C> {
        let capability = Arc::new(capability);
        self.0.push(capability.clone());
        capability
    }

    /// # Panics
    ///
    /// If none of that type was added. No input can cause that, since only a capability's own
    /// imports and the library that added it ask for one.
    pub fn get<C: Capability>(&self) -> Arc<C> {
        let found = self.0.iter().find(|it| (&***it as &dyn Any).is::<C>());
        let found =
            found.and_then(|it| (Arc::clone(it) as Arc<dyn Any + Send + Sync>).downcast().ok());
        found.expect("the capability is registered")
    }

    /// In the order in which they were added.
    pub fn all(&self) -> impl Iterator<Item = &dyn Capability> {
        self.0.iter().map(|it| &**it)
    }
}
