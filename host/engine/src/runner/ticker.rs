//! The clock that makes running guests check their deadline. It sleeps while none runs.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::Engine;

const TICK: Duration = Duration::from_millis(20);

pub(super) struct Ticker {
    /// The thread holds this weakly, and ends once it is gone.
    running: Arc<AtomicUsize>,
    thread: Thread,
}

/// Keeps the ticker going.
pub struct Ticking(Arc<AtomicUsize>);

impl Ticker {
    pub(super) fn start(engine: Engine) -> io::Result<Self> {
        let running = Arc::new(AtomicUsize::new(0));
        let watched = Arc::downgrade(&running);
        let tick = move || {
            while let Some(running) = watched.upgrade().map(|count| count.load(SeqCst)) {
                if running == 0 {
                    thread::park();
                }
                thread::sleep(TICK);
                engine.increment_epoch();
            }
        };
        let handle = thread::Builder::new().name("holdall-epoch".into()).spawn(tick)?;
        Ok(Self { running, thread: handle.thread().clone() })
    }

    pub(super) fn run(&self) -> Ticking {
        self.running.fetch_add(1, SeqCst);
        self.thread.unpark();
        Ticking(Arc::clone(&self.running))
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.running = Arc::default();
        self.thread.unpark();
    }
}

impl Drop for Ticking {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}
