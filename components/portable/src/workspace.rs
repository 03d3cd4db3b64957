//! The one session, and the call that is running in it.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use holdall_base::clock::Instant;
use holdall_base::{Code, Result};
use holdall_journal::{Hold, Session, StaleNotice, check_session_name};
use holdall_system::Lease;
use holdall_tree::{Grants, Scope, secret};

use crate::Portable;
use crate::exports::holdall::tools::workspace::{Caller, Error, Guest, Options};
use crate::roots::open_journal;

thread_local! {
    /// With the budget of a result.
    static SESSION: OnceCell<(Rc<Session>, u32)> = const { OnceCell::new() };
    static CALL: RefCell<Option<Rc<Call>>> = const { RefCell::new(None) };
}

pub(crate) struct Call {
    pub(crate) session: Rc<Session>,
    pub(crate) caller: Caller,
    pub(crate) result_bytes: u32,
    /// Lines to add to the result.
    pub(crate) remarks: RefCell<Vec<String>>,
    /// What the call was told when it was refused last.
    pub(crate) stale: RefCell<Option<StaleNotice>>,
    pub(crate) hold: OnceCell<Hold>,
    started: Instant,
}

impl Call {
    /// None while the components are being set up.
    pub(crate) fn if_any() -> Option<Rc<Self>> {
        CALL.with_borrow(Clone::clone)
    }

    pub(crate) fn current() -> Rc<Self> {
        Self::if_any().expect("a family runs only within a call")
    }

    pub(crate) fn grants(&self) -> &Grants {
        self.session.journal().grants()
    }

    pub(crate) fn scope(&self) -> Scope<'_> {
        Scope { grants: self.grants(), read: &self.caller.read, change: &self.caller.change }
    }
}

/// Nothing can cancel a call. Long work asks this all the same, and so shows that it is alive.
pub(crate) fn interrupt() -> Result<()> {
    Lease::renew().map_err(|error| Code::Busy.because(format!("{error}. Try again.")))
}

fn session() -> (Rc<Session>, u32) {
    SESSION.with(|it| it.get().cloned()).expect("the command opens the workspace first")
}

fn recover(session: &Session) -> Result<()> {
    session.journal().recover(&|grants, _| grants.clone(), &interrupt)
}

impl Guest for Portable {
    fn open(options: Options) -> std::result::Result<bool, Error> {
        std::panic::set_hook(Box::new(|panic| crate::call::log(panic)));
        let name = options.session.clone().map_or_else(secret, Ok)?;
        check_session_name(&name)?;
        let session = Session::new(Arc::new(open_journal(&options)?), name);
        let allows_changes = session.journal().grants().allows_changes();
        let _ = SESSION.with(|it| it.set((session.into(), options.result_bytes)));
        Ok(allows_changes)
    }

    fn begin_call(caller: Caller) {
        let (session, budget) = session();
        // A commit insists on this for itself. Reading must stay possible, to find out what is wrong.
        if let Err(error) = recover(&session) {
            crate::call::log(&error);
        }
        CALL.set(Some(Rc::new(Call {
            session,
            result_bytes: if caller.is_unpaged { u32::MAX } else { budget },
            caller,
            remarks: RefCell::default(),
            stale: RefCell::default(),
            hold: OnceCell::new(),
            started: Instant::now(),
        })));
    }

    fn end_call(text: String) -> std::result::Result<Vec<String>, Error> {
        let call = Call::current();
        CALL.set(None);
        if let Some(notice) = call.stale.take().filter(|it| text.contains(&it.message)) {
            notice.mark_as_seen(&call.session);
        }
        call.session.record_reads(call.started)?;
        Ok(call.remarks.take())
    }

    fn checkpoint(name: String) -> std::result::Result<(), Error> {
        let (session, _) = session();
        Ok(recover(&session).and_then(|()| session.checkpoint(&name, &interrupt))?)
    }

    fn checkpoints() -> std::result::Result<Vec<(String, u64)>, Error> {
        Ok(session().0.checkpoints()?)
    }
}
