//! Running a tree of tasks on several threads, and seeing the results in tree order.

use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::{mem, thread};

use crate::watch::Watch;

/// How many results may wait for an earlier task. It bounds memory, and work past a full page.
const LOOKAHEAD: usize = 128;

/// More threads than this only contend in the kernel.
static THREADS: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get).min(12));

/// What takes a task's place in the order.
pub(crate) enum Next<J, R> {
    Task(J),
    Result(R),
}

/// Runs tasks until none is left, `accept` breaks, or the watch says to stop. Each thread gets its
/// own worker from `hire`. Results found before the watch stopped the run are all offered.
pub(crate) fn run<J: Send, R: Send, W: FnMut(J) -> Vec<Next<J, R>>>(
    watch: &Watch<'_>,
    first: Vec<Next<J, R>>,
    hire: impl Fn() -> W + Sync,
    accept: impl FnMut(R) -> ControlFlow<()> + Send,
) {
    let crew = Crew {
        watch,
        line: Mutex::new(Line {
            slots: first.into_iter().rev().map(Slot::from).collect(),
            accept,
            is_satisfied: false,
            sleepers: 0,
        }),
        changed: Condvar::new(),
    };
    thread::scope(|scope| {
        let (crew, hire) = (&crew, &hire);
        let mut helpers = 1..*THREADS;
        // Threads start only once there is work for them. One that cannot start is not missed.
        let recruit = || {
            if let Some(id) = helpers.next() {
                let _ = thread::Builder::new()
                    .spawn_scoped(scope, move || crew.work(id, hire(), || {}));
            }
        };
        crew.work(0, hire(), recruit);
    });
    let mut line = crew.lock();
    line.slots.retain(|slot| matches!(slot, Slot::Done(_)));
    line.deliver();
}

enum Slot<J, R> {
    Waiting(J),
    /// With the thread that has the task.
    Running(usize),
    Done(R),
}

impl<J, R> From<Next<J, R>> for Slot<J, R> {
    fn from(next: Next<J, R>) -> Self {
        match next {
            Next::Task(task) => Self::Waiting(task),
            Next::Result(result) => Self::Done(result),
        }
    }
}

struct Line<J, R, A> {
    /// In reverse order, since all the activity is at the front.
    slots: Vec<Slot<J, R>>,
    accept: A,
    is_satisfied: bool,
    sleepers: usize,
}

impl<J, R, A: FnMut(R) -> ControlFlow<()>> Line<J, R, A> {
    fn deliver(&mut self) {
        let is_done = |slot: &mut Slot<J, R>| matches!(slot, Slot::Done(_));
        while !self.is_satisfied
            && let Some(Slot::Done(result)) = self.slots.pop_if(is_done)
        {
            self.is_satisfied = (self.accept)(result).is_break();
        }
    }

    fn claim(&mut self, thread: usize) -> Option<J> {
        let mut near = self.slots.iter_mut().rev().take(LOOKAHEAD);
        let slot = near.find(|slot| matches!(slot, Slot::Waiting(_)))?;
        match mem::replace(slot, Slot::Running(thread)) {
            Slot::Waiting(task) => Some(task),
            _ => None,
        }
    }

    fn complete(&mut self, thread: usize, next: Vec<Next<J, R>>) {
        let is_mine = |slot: &Slot<J, R>| matches!(slot, Slot::Running(id) if *id == thread);
        if let Some(index) = self.slots.iter().rposition(is_mine) {
            self.slots.splice(index..=index, next.into_iter().rev().map(Slot::from));
        }
    }
}

struct Crew<'a, J, R, A> {
    watch: &'a Watch<'a>,
    line: Mutex<Line<J, R, A>>,
    changed: Condvar,
}

impl<J, R, A> Crew<'_, J, R, A> {
    fn lock(&self) -> MutexGuard<'_, Line<J, R, A>> {
        self.line.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<J, R, A: FnMut(R) -> ControlFlow<()>> Crew<'_, J, R, A> {
    fn work(
        &self,
        id: usize,
        mut worker: impl FnMut(J) -> Vec<Next<J, R>>,
        mut recruit: impl FnMut(),
    ) {
        let _leaving = Leaving(self);
        let mut line = self.lock();
        loop {
            line.deliver();
            if line.is_satisfied {
                return self.watch.stop();
            } else if line.slots.is_empty() || self.watch.should_stop() {
                return;
            }
            let Some(task) = line.claim(id) else {
                line.sleepers += 1;
                line = self.changed.wait(line).unwrap_or_else(PoisonError::into_inner);
                line.sleepers -= 1;
                continue;
            };
            let (has_spare_work, has_sleepers) = (line.slots.len() > 1, line.sleepers > 0);
            drop(line);
            match (has_spare_work, has_sleepers) {
                (true, true) => self.changed.notify_one(),
                (true, false) => recruit(),
                (false, _) => {}
            }
            let next = worker(task);
            line = self.lock();
            line.complete(id, next);
        }
    }
}

/// Wakes the others when a thread leaves, even by a panic.
struct Leaving<'a, J, R, A>(&'a Crew<'a, J, R, A>);

impl<J, R, A> Drop for Leaving<'_, J, R, A> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.watch.stop();
        }
        let _no_one_is_about_to_sleep = self.0.lock();
        self.0.changed.notify_all();
    }
}
