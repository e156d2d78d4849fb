//! The host threads that run one launch in the functional engine.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use gcnsim_core::{Fault, FunctionalLaunch, Hardware, Stop, Worker};

use super::engine::budget;
use crate::{lock, pool};

/// The workers of helping threads, kept between launches for the code that they have decoded.
pub(super) type SpareWorkers = Arc<Mutex<Vec<Worker>>>;

pub(super) struct Team {
    pub launch: FunctionalLaunch,
    hardware: Arc<Hardware>,
    spare_workers: SpareWorkers,
    limit: Option<u64>,
    state: Mutex<State>,
    helper_left: Condvar,
    /// Changed only under the lock of `state`, but can be watched without it.
    helpers: AtomicUsize,
}

#[derive(Default)]
struct State {
    /// No helper may join or go on.
    dismissed: bool,
    fault: Option<Box<Fault>>,
    panicked: bool,
}

impl Team {
    pub fn new(
        launch: FunctionalLaunch,
        hardware: &Arc<Hardware>,
        spare: &SpareWorkers,
        limit: Option<u64>,
    ) -> Self {
        let (hardware, spare_workers) = (Arc::clone(hardware), Arc::clone(spare));
        Self {
            launch,
            hardware,
            spare_workers,
            limit,
            state: Mutex::default(),
            helper_left: Condvar::new(),
            helpers: AtomicUsize::new(0),
        }
    }

    /// What the thread that launched does when it has no more work: it waits a while for the rest.
    pub fn wait(&self, timeout: Duration) -> Stop {
        pool::happens_soon(|| !self.has_helpers());
        let waited =
            self.helper_left.wait_timeout_while(lock(&self.state), timeout, |_| self.has_helpers());
        let mut state = waited.unwrap_or_else(PoisonError::into_inner).0;
        if self.has_helpers() {
            return Stop::BudgetSpent;
        }
        state.dismissed = true;
        Stop::Done
    }

    fn has_helpers(&self) -> bool {
        self.helpers.load(Relaxed) > 0
    }

    pub fn take_fault(&self) -> Option<Box<Fault>> {
        let mut state = lock(&self.state);
        assert!(!state.panicked, "a thread of the simulator panicked");
        state.fault.take()
    }

    /// Returns once no helper runs.
    pub fn dismiss(&self) {
        let mut state = lock(&self.state);
        state.dismissed = true;
        drop(self.helper_left.wait_while(state, |_| self.has_helpers()));
    }
}

/// Counts a helper out, however it leaves.
struct Membership<'a>(&'a Team);

impl Drop for Membership<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        state.panicked |= thread::panicking();
        self.0.helpers.fetch_sub(1, Relaxed);
        drop(state);
        self.0.helper_left.notify_all();
    }
}

impl pool::Shared for Team {
    fn help(&self) {
        let _membership = {
            let state = lock(&self.state);
            if state.dismissed {
                return;
            }
            self.helpers.fetch_add(1, Relaxed);
            Membership(self)
        };
        let spare = lock(&self.spare_workers).pop();
        let mut worker = spare.unwrap_or_else(|| Worker::new(&self.hardware));
        while let Some(budget) = budget(self.limit, self.launch.instructions()) {
            let stop = self.launch.run(&mut worker, budget, None);
            let mut state = lock(&self.state);
            match stop {
                Stop::BudgetSpent if !state.dismissed => continue,
                Stop::Fault(fault) => {
                    state.fault.get_or_insert(fault);
                    state.dismissed = true;
                }
                _ => {}
            }
            break;
        }
        lock(&self.spare_workers).push(worker);
    }
}
