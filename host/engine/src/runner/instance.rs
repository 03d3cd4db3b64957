//! One call, in an instance of its own.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Instant;

use holdall_base::{Code, Error, Result};
use holdall_json::Val;
use holdall_manifest::{FileFormat, Tool};
use wasmtime::component::{self, Func, InstancePre};
use wasmtime::{Store, Trap, UpdateDeadline, format_err};
use wasmtime_wasi::runtime::with_ambient_tokio_runtime;

use super::ticker::Ticking;
use super::values::{for_wasmtime, from_wasmtime};
use crate::call::Call;
use crate::capability::Registry;
use crate::plugin::Plugin;
use crate::state::State;
use crate::turns::Turn;

type Converted = std::result::Result<String, String>;

/// A linked component whose turn has come.
pub struct Ready<'a> {
    pub(super) plugin: &'a Plugin,
    pub(super) linked: &'a InstancePre<State>,
    pub(super) capabilities: Arc<Registry>,
    pub(super) _turn: Turn<'a>,
    pub(super) _ticking: Ticking,
}

impl Ready<'_> {
    pub fn run(self, tool: &Tool, parameters: Vec<Val>, call: Call) -> Result<Option<Val>> {
        let parameters: Vec<_> = parameters.into_iter().map(for_wasmtime).collect();
        self.run_function(
            tool.interface.as_deref(),
            &tool.function,
            call,
            async |store, function| {
                let mut results =
                    vec![component::Val::Bool(false); function.ty(&*store).results().len()];
                function.call_async(&mut *store, &parameters, &mut results).await?;
                if let Some(component::Val::Result(Err(_))) = results.last() {
                    store.data().states.abandon();
                }
                Ok(results.pop().map(from_wasmtime))
            },
        )
    }

    /// Gives a file's content to the function of a format, which returns its Markdown or why it has none.
    pub fn convert(self, format: &FileFormat, content: &[u8], call: Call) -> Result<Converted> {
        // A typed call copies the bytes, where an untyped one would make a value of each.
        self.run_function(
            format.interface.as_deref(),
            &format.function,
            call,
            async |store, function| {
                let function = function.typed::<(&[u8],), (Converted,)>(&*store)?;
                Ok(function.call_async(store, (content,)).await?.0)
            },
        )
    }

    fn run_function<T>(
        self,
        interface: Option<&str>,
        name: &str,
        call: Call,
        invoke: impl AsyncFnOnce(&mut Store<State>, Func) -> wasmtime::Result<T>,
    ) -> Result<T> {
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
        let invoked = cancel.run_until_cancelled(async {
            let function = self.instantiate(&mut store, interface, name).await?;
            invoke(&mut store, function).await
        });
        let outcome = with_ambient_tokio_runtime(|| block_on(invoked, deadline));
        store.data_mut().log_printed();
        let result = match outcome {
            None => Err(store.data().call.timed_out()),
            Some(None) => Err(store.data().call.cancelled()),
            Some(Some(result)) => result.map_err(|error| self.explain(error, store.data())),
        };
        if result.is_err() {
            store.data().states.abandon();
        }
        result
    }

    async fn instantiate(
        &self,
        store: &mut Store<State>,
        interface: Option<&str>,
        name: &str,
    ) -> wasmtime::Result<Func> {
        let component = self.linked.component();
        let interface = interface.and_then(|name| component.get_export_index(None, name));
        let instance = self.linked.instantiate_async(&mut *store).await?;
        component
            .get_export_index(interface.as_ref(), name)
            .and_then(|index| instance.get_func(store, index))
            .ok_or_else(|| format_err!("its manifest names a function that it does not export"))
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
