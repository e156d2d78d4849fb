//! Where the engine's thread and a helper exchange orders and takes.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, TryLockError};
use std::{hint, mem, thread};

use super::performer::{Order, Performer, Take};
use crate::Worker;
use crate::hardware::lock;
use crate::timing::Timing;

/// A helper hands its takes over once they have so many words, or it has no more orders.
const BATCH_WORDS: usize = 512;
/// Looks before a thread that waits gives its core away: some tens of microseconds.
const SPINS: u32 = 2000;

/// What one side has for the other. Both directions use the same lists, so that room goes round.
#[derive(Clone, Default)]
pub(super) struct Mail {
    pub orders: VecDeque<Order>,
    /// The room of takes that have been used.
    pub empties: Vec<Vec<u64>>,
    pub takes: Vec<Take>,
    /// The costs of more steps.
    pub timings: Vec<Timing>,
}

impl Mail {
    fn pass_orders(&mut self, to: &mut Self) {
        to.orders.append(&mut self.orders);
        to.empties.append(&mut self.empties);
    }

    fn pass_takes(&mut self, to: &mut Self) {
        to.takes.append(&mut self.takes);
        to.timings.append(&mut self.timings);
    }
}

/// The performer, with the orders that it has collected.
struct Stage {
    performer: Performer,
    mail: Mail,
}

impl Stage {
    /// Gives the size of the take.
    fn perform_next(&mut self) -> Option<usize> {
        let order = self.mail.orders.pop_front()?;
        self.mail.orders.front().inspect(|next| self.performer.expect(next));
        let take = self.performer.perform(order, self.mail.empties.pop().unwrap_or_default());
        self.mail.timings.extend(self.performer.announce());
        let words = take.words.len();
        self.mail.takes.push(take);
        Some(words)
    }
}

#[derive(Default)]
struct Post {
    mail: Mail,
    has_sleeper: bool,
    is_closed: bool,
}

/// In lines of the host's cache that nothing else is in.
#[derive(Default)]
#[repr(align(128))]
struct Apart<T>(T);

pub(super) struct Studio {
    /// Held by whoever performs.
    stage: Apart<Mutex<Option<Stage>>>,
    post: Apart<Mutex<Post>>,
    ordered: Condvar,
    /// How often each side has left something at the post, for the other to watch.
    orders_posted: Apart<AtomicU64>,
    takes_posted: Apart<AtomicU64>,
}

impl Studio {
    pub fn new(performer: Performer) -> Self {
        Self::with_stage(Stage { performer, mail: Mail::default() })
    }

    fn with_stage(stage: Stage) -> Self {
        let (post, ordered, orders_posted, takes_posted) = Default::default();
        Self { stage: Apart(Mutex::new(Some(stage))), post, ordered, orders_posted, takes_posted }
    }

    /// A copy with all that is on its way, which no helper has.
    pub fn duplicate(&self) -> Self {
        let stage = lock(&self.stage.0);
        let Stage { performer, mail } = stage.as_ref().expect("the launch has not left");
        let copy = Self::with_stage(Stage { performer: performer.duplicate(), mail: mail.clone() });
        lock(&copy.post.0).mail = lock(&self.post.0).mail.clone();
        copy
    }

    /// Leaves the engine's orders, and collects the takes that are there.
    pub fn exchange(&self, own: &mut Mail) {
        let (mut post, has_orders) = (lock(&self.post.0), !own.orders.is_empty());
        own.pass_orders(&mut post.mail);
        post.mail.pass_takes(own);
        let wakes = has_orders && mem::take(&mut post.has_sleeper);
        drop(post);
        if has_orders {
            self.orders_posted.0.fetch_add(1, Ordering::Relaxed);
        }
        if wakes {
            self.ordered.notify_one();
        }
    }

    /// Returns once `own` has more takes. Unless a helper is at work, it performs the next order.
    pub fn wait_for_take(&self, own: &mut Mail) {
        while own.takes.is_empty() {
            let posted = self.takes_posted.0.load(Ordering::Relaxed);
            match self.stage.0.try_lock() {
                Ok(mut stage) => return self.perform(&mut stage, own, 1),
                Err(TryLockError::Poisoned(_)) => panic!("a thread of the simulator panicked"),
                Err(TryLockError::WouldBlock) => self.exchange(own),
            }
            if own.takes.is_empty() && !changes_soon(&self.takes_posted.0, posted) {
                thread::yield_now();
            }
        }
    }

    /// Sends the helper away, and carries out all orders.
    pub fn go_on_alone(&self, own: &mut Mail) {
        self.close();
        self.perform(&mut lock(&self.stage.0), own, usize::MAX);
    }

    /// Ends the work, wherever it stands.
    pub fn retire(&self) -> Option<Worker> {
        self.close();
        lock(&self.stage.0).take().map(|stage| stage.performer.retire())
    }

    fn close(&self) {
        let mut post = lock(&self.post.0);
        post.is_closed = true;
        self.orders_posted.0.fetch_add(1, Ordering::Relaxed);
        if mem::take(&mut post.has_sleeper) {
            self.ordered.notify_one();
        }
    }

    /// Collects the takes that are there, and makes up to `most` more.
    fn perform(&self, stage: &mut MutexGuard<Option<Stage>>, own: &mut Mail, most: usize) {
        let stage = stage.as_mut().expect("the launch has not left");
        let mut post = lock(&self.post.0);
        post.mail.pass_orders(&mut stage.mail);
        post.mail.pass_takes(own);
        drop(post);
        own.pass_orders(&mut stage.mail);
        (0..most).map_while(|_| stage.perform_next()).count();
        stage.mail.pass_takes(own);
    }

    /// Performs for as long as orders keep coming.
    fn work(&self) {
        let mut stage = lock(&self.stage.0);
        let Some(stage) = stage.as_mut() else { return };
        loop {
            let posted = self.orders_posted.0.load(Ordering::Relaxed);
            let (mut post, has_takes) = (lock(&self.post.0), !stage.mail.takes.is_empty());
            stage.mail.pass_takes(&mut post.mail);
            post.mail.pass_orders(&mut stage.mail);
            let is_closed = post.is_closed;
            drop(post);
            if has_takes {
                self.takes_posted.0.fetch_add(1, Ordering::Relaxed);
            }
            if is_closed
                || stage.mail.orders.is_empty() && !changes_soon(&self.orders_posted.0, posted)
            {
                return;
            }
            let mut words = 0;
            while words < BATCH_WORDS
                && let Some(more) = stage.perform_next()
            {
                words += more;
            }
        }
    }

    /// Says whether there are more orders.
    fn sleep(&self) -> bool {
        let mut post = lock(&self.post.0);
        while !post.is_closed && post.mail.orders.is_empty() {
            post.has_sleeper = true;
            post = self.ordered.wait(post).unwrap_or_else(PoisonError::into_inner);
        }
        !post.is_closed
    }
}

fn changes_soon(count: &AtomicU64, from: u64) -> bool {
    (0..SPINS).any(|_| {
        hint::spin_loop();
        count.load(Ordering::Relaxed) != from
    })
}

/// A second thread's part in a launch of the [`CycleEngine`](crate::CycleEngine).
pub struct CycleHelper(pub(super) Arc<Studio>);

impl CycleHelper {
    /// Runs the launch's waves while the engine times them, until the launch leaves or another
    /// joins it. The engine needs no helper to turn up, and its results are the same without one.
    pub fn help(&self) {
        self.0.work();
        while self.0.sleep() {
            self.0.work();
        }
    }
}
