//! One call, in an instance of its own.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Instant;

use holdall_base::{Code, Error, Result};
use holdall_manifest::Tool;
use wasmtime::component::{InstancePre, Val};
use wasmtime::{Store, Trap, UpdateDeadline, format_err};
use wasmtime_wasi::runtime::with_ambient_tokio_runtime;

use super::ticker::Ticking;
use crate::call::Call;
use crate::capability::Registry;
use crate::plugin::Plugin;
use crate::state::State;
use crate::turns::Turn;

/// A linked component whose turn has come.
pub struct Ready<'a> {
    pub(super) plugin: &'a Plugin,
    pub(super) linked: &'a InstancePre<State>,
    pub(super) capabilities: Arc<Registry>,
    pub(super) _turn: Turn<'a>,
    pub(super) _ticking: Ticking,
}

impl Ready<'_> {
    pub fn run(self, tool: &Tool, parameters: &[Val], call: Call) -> Result<Option<Val>> {
        call.check()?;
        let (deadline, cancel) = (call.deadline(), call.cancellation().clone());
        let mut store = Store::new(
            self.linked.engine(),
            State::new(call, self.plugin, Arc::clone(&self.capabilities))?,
        );
        store.limiter(|state| &mut state.memory);
        // A guest may hand over as much as it may hold.
        store.set_hostcall_fuel(store.data().memory.bytes());
        // Epochs stop a guest that computes. One that waits is stopped by dropping its future.
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|store| {
            store.data().check()?;
            Ok(UpdateDeadline::Continue(1))
        });
        let invoked = cancel.run_until_cancelled(self.invoke(&mut store, tool, parameters));
        let outcome = with_ambient_tokio_runtime(|| block_on(invoked, deadline));
        store.data_mut().log_printed();
        let result = match outcome {
            None => Err(store.data().call.timed_out()),
            Some(None) => Err(store.data().call.cancelled()),
            Some(Some(result)) => result.map_err(|error| self.explain(error, store.data())),
        };
        if matches!(result, Err(_) | Ok(Some(Val::Result(Err(_))))) {
            store.data().states.abandon();
        }
        result
    }

    async fn invoke(
        &self,
        store: &mut Store<State>,
        tool: &Tool,
        parameters: &[Val],
    ) -> wasmtime::Result<Option<Val>> {
        let component = self.linked.component();
        let interface = tool.interface.as_deref();
        let interface = interface.and_then(|name| component.get_export_index(None, name));
        let instance = self.linked.instantiate_async(&mut *store).await?;
        let function = component
            .get_export_index(interface.as_ref(), &*tool.function)
            .and_then(|index| instance.get_func(&mut *store, index))
            .ok_or_else(|| format_err!("its manifest names a function that it does not export"))?;
        let mut results = vec![Val::Bool(false); function.ty(&*store).results().len()];
        function.call_async(store, parameters, &mut results).await?;
        Ok(results.pop())
    }

    fn explain(&self, error: wasmtime::Error, state: &State) -> Error {
        if let Some(limit) = error.downcast_ref::<Error>() {
            return limit.clone();
        }
        let (tool, plugin) = (&state.call.tool, self.plugin.name());
        tracing::info!("{tool} trapped: {error:?}");
        // What a guest says before it aborts is the cause. Any other trap speaks for itself.
        let has_aborted = error.downcast_ref() == Some(&Trap::UnreachableCodeReached);
        let last_words = state.last_logged.clone().filter(|_| has_aborted);
        let cause = last_words.unwrap_or_else(|| error.root_cause().to_string());
        Code::Internal
            .because(format!("{tool} crashed ({cause}). Report this as a bug in {plugin}."))
    }
}

/// Runs a future on this thread, which its imports may block. None if the deadline comes first.
fn block_on<T>(future: impl Future<Output = T>, deadline: Instant) -> Option<T> {
    struct Unpark(Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(value) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return Some(value);
        }
        thread::park_timeout(deadline.checked_duration_since(Instant::now())?);
    }
}
