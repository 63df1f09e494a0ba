//! One account of all the memory that a job holds.

use std::fmt::Display;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::size::{MIB, Size};
use crate::base::sys::lock;

/// Holds memory that it can give back on demand, as tables do by spilling.
pub(crate) trait Reclaim: Send + Sync {
    /// Frees memory until the budget is within its limit or it has no more, and leaves that free from now on.
    fn reclaim(&self) -> Result<()>;
}

/// The memory that a job may use. Reserve before allocating; a [`Reservation`] is released when dropped.
#[derive(Clone)]
pub struct Budget(Arc<Account>);

struct Account {
    limit: AtomicUsize,
    used: AtomicUsize,
    /// Where more comes from once the tables have given up all they can. Locked by one claim at a time.
    backing: Mutex<Backing>,
    reclaimer: OnceLock<Weak<dyn Reclaim>>,
}

enum Backing {
    /// The limit may rise to `ceiling`; a cap is `overhead` more than its limit.
    Machine {
        ceiling: usize,
        overhead: usize,
    },
    Parent(Reservation),
}

impl Budget {
    pub(crate) fn new(limit: usize, ceiling: usize, overhead: usize) -> Self {
        Self::backed(limit, Backing::Machine { ceiling, overhead })
    }

    fn backed(limit: usize, backing: Backing) -> Self {
        let (limit, backing) = (limit.into(), backing.into());
        Self(Arc::new(Account { limit, used: 0.into(), backing, reclaimer: OnceLock::new() }))
    }

    /// A budget of `bytes` taken out of this one. It takes more when it must.
    pub(crate) fn child(&self, bytes: usize, what: impl Display) -> Result<Self> {
        Ok(Self::backed(bytes, Backing::Parent(self.reserve(bytes, what)?)))
    }

    /// Takes all that is free in the budget that this one is a child of.
    pub(crate) fn absorb_parent(&self) {
        if let Backing::Parent(held) = &mut *lock(&self.0.backing)
            && held.try_resize(held.bytes + held.budget.available())
        {
            self.0.limit.store(held.bytes, Relaxed);
        }
    }

    pub(crate) fn set_reclaimer(&self, reclaimer: Weak<dyn Reclaim>) {
        self.0.reclaimer.get_or_init(|| reclaimer);
    }

    /// The bytes that may be reserved in all.
    pub fn limit(&self) -> usize {
        self.0.limit.load(Relaxed)
    }

    /// The bytes that are free without making a table spill.
    pub fn available(&self) -> usize {
        self.limit().saturating_sub(self.0.used.load(Relaxed))
    }

    /// The bytes reserved, which pass the limit while room is being made.
    pub(crate) fn used(&self) -> usize {
        self.0.used.load(Relaxed)
    }

    /// A reservation of no bytes, to resize later.
    pub fn empty(&self) -> Reservation {
        Reservation { budget: self.clone(), bytes: 0 }
    }

    /// Reserves `bytes`, spilling tables to make room if need be.
    ///
    /// # Errors
    /// If there is no room even so. The message names `what` needed it, and the cap that would do.
    pub fn reserve(&self, bytes: usize, what: impl Display) -> Result<Reservation> {
        let mut reservation = self.empty();
        reservation.resize(bytes, what)?;
        Ok(reservation)
    }

    fn try_take(&self, bytes: usize) -> bool {
        let fits = |used: usize| used.checked_add(bytes).filter(|&total| total <= self.limit());
        self.0.used.fetch_update(Relaxed, Relaxed, fits).is_ok()
    }

    /// Books `bytes` first, so that no table grows into the room that is being made for them.
    fn claim(&self, bytes: usize, what: &dyn Display) -> Result<()> {
        let bytes = bytes.min(usize::MAX / 4);
        let mut backing = lock(&self.0.backing);
        self.0.used.fetch_add(bytes, Relaxed);
        self.make_room(&mut backing, what).inspect_err(|_| {
            self.0.used.fetch_sub(bytes, Relaxed);
        })
    }

    fn make_room(&self, backing: &mut Backing, what: &dyn Display) -> Result<()> {
        let shortfall = self.0.used.load(Relaxed).saturating_sub(self.limit());
        if let Some(reclaimer) = self.0.reclaimer.get().and_then(Weak::upgrade).filter(|_| shortfall > 0) {
            reclaimer.reclaim()?;
        }
        let used = self.0.used.load(Relaxed);
        if used <= self.limit() {
            return Ok(());
        }
        let limit = match backing {
            Backing::Parent(held) => held.resize(used, what).map(|()| used)?,
            // With room for the tables to work in again.
            Backing::Machine { ceiling, .. } if used <= *ceiling => (used + used / 4).min(*ceiling),
            Backing::Machine { overhead, .. } => {
                let cap = Size((used + used / 4 + *overhead).next_multiple_of(8 * MIB) as u64).as_flag();
                let message = format_args!("not enough memory for {what}; --memory {cap} would do");
                return Err(Error::new(ErrorKind::Memory, message));
            }
        };
        self.0.limit.store(limit, Relaxed);
        Ok(())
    }
}

/// Bytes of a [`Budget`], held until this is dropped.
pub struct Reservation {
    budget: Budget,
    bytes: usize,
}

impl Reservation {
    /// The bytes held.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Holds `bytes` from now on if they are free, and says whether they were.
    #[must_use]
    pub fn try_resize(&mut self, bytes: usize) -> bool {
        if bytes <= self.bytes {
            self.shrink(bytes);
        } else if self.budget.try_take(bytes - self.bytes) {
            self.bytes = bytes;
        }
        self.bytes == bytes
    }

    /// Holds at most `bytes` from now on.
    pub fn shrink(&mut self, bytes: usize) {
        let kept = bytes.min(self.bytes);
        self.budget.0.used.fetch_sub(self.bytes - kept, Relaxed);
        self.bytes = kept;
    }

    /// Holds `bytes` from now on.
    ///
    /// # Errors
    /// As [`Budget::reserve`].
    pub fn resize(&mut self, bytes: usize, what: impl Display) -> Result<()> {
        if !self.try_resize(bytes) {
            self.budget.claim(bytes - self.bytes, &what)?;
            self.bytes = bytes;
        }
        Ok(())
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.shrink(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_names_a_cap_and_books_nothing() {
        let budget = Budget::new(10 * MIB, 10 * MIB, 6 * MIB);
        let error = budget.reserve(40 * MIB, "a window").err().unwrap();
        assert_eq!(error.to_string(), "not enough memory for a window; --memory 56M would do");
        assert_eq!(budget.available(), 10 * MIB);
    }

    #[test]
    fn a_child_grows_into_its_parent_and_returns_it_all() {
        let parent = Budget::new(1000, 1000, 0);
        let child = parent.child(100, "a child").unwrap();
        assert!(!child.empty().try_resize(101));
        let held = child.reserve(300, "more").unwrap();
        assert_eq!(parent.available(), 700);
        drop((held, child));
        assert_eq!(parent.available(), 1000);
    }
}
