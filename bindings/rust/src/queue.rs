// SPDX-License-Identifier: MIT

use std::any::Any;
use std::collections::HashMap;
use std::fmt;
use std::os::raw::c_int;
use std::os::unix::io::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::ptr;
use std::rc::Rc;
use std::time::Duration;

use crate::log::checked;
use crate::sign::all_signed;
use crate::{sys, Context, Entries, Error, Keys, Messages};
use crate::{Result, Signature, Signatures, Verdicts};

/// Runs jobs in the background, with a descriptor for an event loop or an async runtime.
///
/// A job takes over a batch of your own type `B`, and hands it back with a result of type `R`.
/// A closure says which bytes of the batch to work on. So nothing can free or change them while the
/// library reads them: dropping the queue cancels its jobs and waits, and
/// [`mem::forget`](std::mem::forget) only leaks them.
///
/// ```
/// use libaccel::{Context, Queue, Transaction};
///
/// # let packets: Vec<Vec<u8>> = Vec::new();
/// let mut queue = Queue::new(Context::global()?)?;
/// queue.submit_verify(packets, |packets, signatures| {
///     for packet in packets {
///         for (key, signature, message) in Transaction::parse(packet)?.signatures() {
///             signatures.push(key, signature, message)?;
///         }
///     }
///     Ok(())
/// })?;
/// while let Some(done) = queue.wait() {
///     println!("{} packets, all valid: {}", done.batch.len(), done.result?.all_valid());
/// }
/// # Ok::<(), libaccel::Error>(())
/// ```
///
/// The descriptor is readable while a completion waits. With an edge-triggered poller, such as
/// Tokio's `AsyncFd`, call [`poll`](Self::poll) until it gives `None` before you wait again.
/// On a context [without threads](crate::ContextBuilder::no_threads), submitting does the work.
///
/// A batch cannot borrow:
///
/// ```compile_fail,E0597
/// let mut queue = libaccel::Queue::new(libaccel::Context::global().unwrap()).unwrap();
/// let bytes = vec![0u8; 64];
/// queue.submit_verify(&bytes, |bytes, list| list.push(&bytes[..32], &bytes[..], "")).unwrap();
/// std::mem::forget(queue);
/// ```
///
/// Nor can a job use bytes from outside its batch, unless they are `'static`:
///
/// ```compile_fail,E0597
/// let mut queue = libaccel::Queue::new(libaccel::Context::global().unwrap()).unwrap();
/// let bytes = vec![0u8; 64];
/// queue.submit_verify((), |_, list| list.push(&bytes[..32], &bytes[..], "")).unwrap();
/// ```
pub struct Queue<B: 'static, R = Verdicts> {
    raw: *mut sys::accel_queue,
    fd: RawFd,
    pending: HashMap<u64, Pending<B, R>>,
    next_tag: u64,
    context: Context,
}

/// All that a job in flight points to. Moving it leaves that memory in place.
struct Pending<B, R> {
    /// The only owner. Unlike a `Box`, it may move while there are pointers to its contents.
    batch: Rc<B>,
    finish: Finish<R>,
}

/// Owns a job's arrays, and makes its result from them and from what the job returned.
type Finish<R> = Box<dyn FnOnce(Result<usize>) -> Result<R>>;

// SAFETY: any thread may use the C queue. No `Rc` is ever cloned, and a `Finish` holds only vectors
// of plain data and `Keys`.
unsafe impl<B: Send, R: Send> Send for Queue<B, R> {}
// SAFETY: through `&Queue`, no batch or result can be reached.
unsafe impl<B, R> Sync for Queue<B, R> {}

/// Names a job of one queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(u64);

/// A job that has ended. Jobs end in any order.
#[derive(Debug)]
#[must_use]
pub struct Completion<B, R = Verdicts> {
    /// What submitting it returned.
    pub ticket: Ticket,
    /// The batch, as it was submitted.
    pub batch: B,
    /// What the blocking call would have returned, or [`Error::Cancelled`].
    pub result: Result<R>,
}

/// A job that was not submitted, and so will have no completion.
pub struct Refused<B> {
    /// The batch, as it was submitted.
    pub batch: B,
    /// The cause.
    pub error: Error,
}

impl<B> fmt::Debug for Refused<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Refused").field(&self.error).finish()
    }
}

impl<B> fmt::Display for Refused<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<B> std::error::Error for Refused<B> {}

impl<B> From<Refused<B>> for Error {
    fn from(refused: Refused<B>) -> Self {
        refused.error
    }
}

fn take_back<B>(batch: Rc<B>) -> B {
    Rc::try_unwrap(batch).unwrap_or_else(|_| unreachable!("a batch has one owner"))
}

/// Keeps `inputs` alive until the job has ended.
fn finish_with<T: 'static, R: 'static>(
    inputs: impl Any,
    outputs: Vec<T>,
    conclude: fn(Vec<T>, Result<usize>) -> Result<R>,
) -> Finish<R> {
    Box::new(move |returned| {
        drop(inputs);
        conclude(outputs, returned)
    })
}

impl<B, R> Queue<B, R> {
    /// An empty queue. It keeps the context alive.
    pub fn new(context: &Context) -> Result<Self> {
        let mut queue = Self {
            raw: ptr::null_mut(),
            fd: -1,
            pending: HashMap::new(),
            next_tag: 0,
            context: context.clone(),
        };

        // SAFETY: the context outlives the queue.
        checked(|| unsafe { sys::accel_queue_create(context.raw(), &mut queue.raw) })?;
        // SAFETY: the queue is alive.
        queue.fd = checked(|| unsafe { sys::accel_queue_fd(queue.raw) })? as RawFd;
        Ok(queue)
    }

    /// Takes a completion, if one waits.
    pub fn poll(&mut self) -> Option<Completion<B, R>> {
        self.collect(0)
    }

    /// Waits for a completion. `None` means that no job is left.
    pub fn wait(&mut self) -> Option<Completion<B, R>> {
        self.collect(-1)
    }

    /// As [`wait`](Self::wait), but also gives `None` after `timeout`, which is rounded up to
    /// milliseconds and is at most 24 days.
    pub fn wait_timeout(&mut self, timeout: Duration) -> Option<Completion<B, R>> {
        let rounded_up = timeout.saturating_add(Duration::from_nanos(999_999));

        self.collect(rounded_up.as_millis().try_into().unwrap_or(c_int::MAX))
    }

    /// Stops a job soon, so that it completes with [`Error::Cancelled`]. False if it has ended.
    pub fn cancel(&self, ticket: Ticket) -> bool {
        // SAFETY: the queue is alive.
        unsafe { sys::accel_queue_cancel(self.raw, ticket.0) == 0 }
    }

    /// The number of jobs whose completion has not been taken.
    pub fn len(&self) -> usize {
        self.pending.len()
    }

    /// Whether every completion has been taken.
    pub fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    /// # Safety
    /// The job from `prepare` must point only to what the batch lends, or its `Finish` owns.
    unsafe fn submit<J>(
        &mut self,
        batch: B,
        submit: unsafe extern "C" fn(*mut sys::accel_queue, *const J, u64) -> c_int,
        prepare: impl FnOnce(&B) -> Result<(J, Finish<R>)>,
    ) -> Result<Ticket, Refused<B>> {
        let (batch, tag) = (Rc::new(batch), self.next_tag);

        // Nothing may panic between submitting and inserting.
        self.pending.reserve(1);
        self.next_tag += 1;
        let submitted = prepare(&batch).and_then(|(job, finish)| {
            // SAFETY: the caller's promise; `pending` keeps both until the completion is taken.
            checked(|| unsafe { submit(self.raw, &job, tag) }).map(|_| finish)
        });
        match submitted {
            Ok(finish) => {
                self.pending.insert(tag, Pending { batch, finish });
                Ok(Ticket(tag))
            }
            Err(error) => Err(Refused {
                batch: take_back(batch),
                error,
            }),
        }
    }

    fn collect(&mut self, timeout_ms: c_int) -> Option<Completion<B, R>> {
        let mut done = sys::accel_completion::default();

        // SAFETY: the queue is alive, and there is room for one completion.
        if unsafe { sys::accel_queue_wait(self.raw, &mut done, 1, timeout_ms) } != 1 {
            return None;
        }
        let Pending { batch, finish } = self.pending.remove(&done.tag)?;
        Some(Completion {
            ticket: Ticket(done.tag),
            result: finish(checked(|| done.result)),
            batch: take_back(batch),
        })
    }
}

impl<B> Queue<B, Verdicts> {
    /// Starts [`Context::verify`] on the signatures that `describe` lists.
    pub fn submit_verify(
        &mut self,
        batch: B,
        describe: impl for<'a> FnOnce(&'a B, &mut Signatures<'a>) -> Result<()>,
    ) -> Result<Ticket, Refused<B>> {
        let policy = self.context.policy();
        let prepare = |batch: &B| {
            let mut list = Signatures::with_capacity(0);

            describe(batch, &mut list)?;
            let (job, reasons) = list.job(policy);
            Ok((job, finish_with(list.items, reasons, Verdicts::new)))
        };

        // SAFETY: `describe` works for any lifetime, so it can list only what the batch lends.
        unsafe { self.submit(batch, sys::accel_submit_verify, prepare) }
    }

    /// Starts [`Context::verify_entries`] on the entries that `describe` lists.
    pub fn submit_entries(
        &mut self,
        batch: B,
        start: impl AsRef<[u8]>,
        describe: impl FnOnce(&B, &mut Entries) -> Result<()>,
    ) -> Result<Ticket, Refused<B>> {
        let prepare = |batch: &B| {
            let mut list = Entries::new(start.as_ref())?;

            describe(batch, &mut list)?;
            let (job, reasons) = list.job();
            Ok((job, finish_with(list, reasons, Verdicts::new)))
        };

        // SAFETY: `Entries` owns all that the job reads.
        unsafe { self.submit(batch, sys::accel_submit_entries, prepare) }
    }
}

impl<B> Queue<B, Vec<Signature>> {
    /// Starts [`Context::sign`] on the messages that `describe` lists.
    pub fn submit_sign(
        &mut self,
        batch: B,
        keys: &Keys,
        describe: impl for<'a> FnOnce(&'a B, &mut Messages<'a>),
    ) -> Result<Ticket, Refused<B>> {
        let prepare = |batch: &B| {
            let mut list = Messages::with_capacity(0);

            describe(batch, &mut list);
            let (job, signatures) = list.job(keys);
            let inputs = (list.items, keys.clone());
            Ok((job, finish_with(inputs, signatures, all_signed)))
        };

        // SAFETY: as in `submit_verify`, and the clone keeps the keys.
        unsafe { self.submit(batch, sys::accel_submit_sign, prepare) }
    }
}

impl<B, R> Drop for Queue<B, R> {
    fn drop(&mut self) {
        // SAFETY: it returns when no job uses its memory, and only then are the fields dropped.
        unsafe { sys::accel_queue_destroy(self.raw) }
    }
}

impl<B, R> AsRawFd for Queue<B, R> {
    fn as_raw_fd(&self) -> RawFd {
        self.fd
    }
}

/// Poll the descriptor, but do not read it.
impl<B, R> AsFd for Queue<B, R> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        // SAFETY: it stays open until the queue is destroyed.
        unsafe { BorrowedFd::borrow_raw(self.fd) }
    }
}

opaque_debug!(Queue<B, R>);
