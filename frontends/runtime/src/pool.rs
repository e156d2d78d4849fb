//! Host threads that help with launches, shared by all devices.
//!
//! Work is offered, never assigned: whoever offers it works on it too, and needs no helper to
//! turn up. So a short launch waits for no sleeping thread, and a forked child for no lost one.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, PoisonError, Weak};
use std::time::Duration;
use std::{hint, process, thread};

use crate::clock::Instant;
use crate::lock;

/// Sleeping and being woken takes about this long, which is longer than many launches do.
const WATCH: Duration = Duration::from_micros(60);

/// Work that more threads can join.
pub(crate) trait Shared: Send + Sync {
    /// Works until there is nothing more for this thread to do.
    fn help(&self);
}

struct Pool {
    offers: VecDeque<Weak<dyn Shared>>,
    /// Threads that are waiting, or about to look for an offer.
    idle: usize,
    /// Those of them that must be woken.
    asleep: usize,
    /// The process in which those threads are.
    process: u32,
}

impl Pool {
    const fn new(process: u32) -> Self {
        Self { offers: VecDeque::new(), idle: 0, asleep: 0, process }
    }
}

static POOL: Mutex<Pool> = Mutex::new(Pool::new(0));
static OFFERED: Condvar = Condvar::new();
static OFFERS_MADE: AtomicU64 = AtomicU64::new(0);

/// Watches for something that is likely to happen sooner than a thread could sleep and wake.
pub(crate) fn happens_soon(has_happened: impl Fn() -> bool) -> bool {
    let mut start = None;
    while !has_happened() {
        if start.get_or_insert_with(Instant::now).elapsed() > WATCH {
            return false;
        }
        hint::spin_loop();
    }
    true
}

/// Asks `helpers` threads to join `work`.
pub(crate) fn offer(work: &Arc<impl Shared + 'static>, helpers: usize) {
    let mut pool = lock(&POOL);
    if pool.process != process::id() {
        *pool = Pool::new(process::id());
    }
    pool.offers.retain(|offer| offer.strong_count() > 0);
    let work = Arc::downgrade(work);
    pool.offers.extend((0..helpers).map(|_| work.clone() as Weak<dyn Shared>));
    // A host that refuses more threads only makes the launch slower.
    while pool.idle < pool.offers.len()
        && thread::Builder::new().name("gcnsim".into()).spawn(serve).is_ok()
    {
        pool.idle += 1;
    }
    let must_wake = pool.offers.len() > pool.idle - pool.asleep;
    drop(pool);
    OFFERS_MADE.fetch_add(1, Relaxed);
    if must_wake {
        OFFERED.notify_all();
    }
}

fn serve() {
    let mut pool = lock(&POOL);
    loop {
        let Some(offer) = pool.offers.pop_front() else {
            let made = OFFERS_MADE.load(Relaxed);
            drop(pool);
            let is_busy = happens_soon(|| OFFERS_MADE.load(Relaxed) != made);
            pool = lock(&POOL);
            if !is_busy && pool.offers.is_empty() {
                pool.asleep += 1;
                pool = OFFERED.wait(pool).unwrap_or_else(PoisonError::into_inner);
                pool.asleep -= 1;
            }
            continue;
        };
        pool.idle -= 1;
        drop(pool);
        if let Some(work) = offer.upgrade() {
            work.help();
        }
        pool = lock(&POOL);
        pool.idle += 1;
    }
}
