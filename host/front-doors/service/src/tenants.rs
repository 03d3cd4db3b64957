//! The tenants that are in use.

use std::collections::HashMap;
use std::mem;
use std::sync::{Arc, Mutex, Weak};

use holdall::Result;
use holdall_base::locked;

use crate::Limits;
use crate::open_tenant::OpenTenant;
use crate::setup::Setup;

/// Locked while its tenant is being opened, so that others are not held up.
type Slot = Arc<Mutex<Option<Opened>>>;

#[derive(Default)]
pub(crate) struct Tenants {
    slots: Mutex<HashMap<Option<String>, Slot>>,
    /// Those whose rules have changed, for as long as they have commands running.
    retired: Mutex<Vec<Arc<OpenTenant>>>,
}

/// A tenant, with what it was last found to agree with.
struct Opened {
    tenant: Arc<OpenTenant>,
    setup: Weak<Setup>,
    limits: Option<Limits>,
}

impl Opened {
    fn is_current(&self, setup: &Arc<Setup>, limits: Option<&Limits>) -> bool {
        self.setup.as_ptr() == Arc::as_ptr(setup)
            && self.limits.as_ref() == limits
            && !self.tenant.is_erased()
    }
}

impl Tenants {
    /// It waits for no lock.
    pub(crate) fn if_open(
        &self,
        setup: &Arc<Setup>,
        name: &Option<String>,
    ) -> Option<Arc<OpenTenant>> {
        let (slot, limits) =
            (locked(&self.slots).get(name)?.clone(), setup.limits(name.as_deref()).ok()?);
        let opened = slot.try_lock().ok()?;
        opened
            .as_ref()
            .filter(|it| it.is_current(setup, limits.as_ref()))
            .map(|it| Arc::clone(&it.tenant))
    }

    /// None if there is no such tenant.
    pub(crate) fn open(
        &self,
        setup: &Arc<Setup>,
        name: &Option<String>,
    ) -> Result<Option<Arc<OpenTenant>>> {
        let slot = Arc::clone(locked(&self.slots).entry(name.clone()).or_default());
        let mut opened = locked(&slot);
        let limits = setup.limits(name.as_deref())?;
        if opened.as_ref().is_none_or(|it| !it.is_current(setup, limits.as_ref())) {
            opened.take_if(|it| it.tenant.is_erased());
            let terms = setup.directory.open(name.as_deref(), limits.as_ref())?;
            *opened = terms.map(|terms| {
                let tenant = match opened.take().map(|it| it.tenant) {
                    Some(same) if same.terms.source == terms.source => same,
                    earlier => {
                        locked(&self.retired).extend(earlier);
                        OpenTenant::new(terms, setup.options().max_body_bytes).into()
                    }
                };
                Opened { tenant, setup: Arc::downgrade(setup), limits }
            });
        }
        Ok(opened.as_ref().map(|it| Arc::clone(&it.tenant)))
    }

    pub(crate) fn all(&self) -> Vec<Arc<OpenTenant>> {
        let slots: Vec<_> = locked(&self.slots).values().cloned().collect();
        let open =
            slots.iter().filter_map(|slot| locked(slot).as_ref().map(|it| Arc::clone(&it.tenant)));
        let mut all: Vec<_> = open.collect();
        all.extend(locked(&self.retired).iter().cloned());
        all
    }

    /// Lets go of what is idle, erased, or no longer configured.
    pub(crate) fn tidy(&self, setup: &Arc<Setup>) {
        let slots: Vec<_> =
            locked(&self.slots).iter().map(|(name, slot)| (name.clone(), slot.clone())).collect();
        for (name, slot) in slots {
            locked(&slot).take_if(|it| it.tenant.is_idle() || it.tenant.is_erased());
            let is_open = locked(&slot).is_some();
            if is_open && let Err(error) = self.open(setup, &name) {
                tracing::warn!("{error}");
            }
        }
        self.all().iter().for_each(|it| it.tidy(setup.roster()));
        // Dropping one waits for the store, so no lock is held.
        let done: Vec<_> = locked(&self.retired)
            .extract_if(.., |it| {
                Arc::strong_count(it) == 1 && (it.leases().is_empty() || it.is_erased())
            })
            .collect();
        drop(done);
        locked(&self.slots).retain(|_, slot| Arc::strong_count(slot) > 1 || locked(slot).is_some());
    }

    /// Records what is pending, and ends every command.
    pub(crate) fn close(&self) {
        let all = (mem::take(&mut *locked(&self.slots)), mem::take(&mut *locked(&self.retired)));
        drop(all);
    }
}
