// SPDX-License-Identifier: MIT

use std::ffi::CString;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::Arc;
use std::time::Duration;

use crate::error::errno;
use crate::ffi::{array_text, static_text};
use crate::log::{self, checked, Logger};
use crate::{sys, Error, LogLevel, Policy, Result};

/// Owns the worker threads, the GPUs and the tables of frequent signers.
///
/// One serves a whole process, and any number of threads may call it at once. A clone is another
/// handle to the same context.
#[derive(Clone)]
pub struct Context {
    shared: Arc<Shared>,
    policy: Policy,
}

struct Shared {
    raw: *mut sys::accel_ctx,
    /// C holds its address until `raw` is destroyed.
    _logger: Option<Arc<Logger>>,
}

// SAFETY: any thread may use a context at any time, until it is destroyed.
unsafe impl Send for Shared {}
// SAFETY: as above.
unsafe impl Sync for Shared {}

// A panic cannot leave a context half changed, since none unwinds through it.
impl std::panic::RefUnwindSafe for Shared {}

impl Drop for Shared {
    fn drop(&mut self) {
        // SAFETY: every queue, verifier and auditor holds a `Context`, so they are all gone.
        unsafe { sys::accel_ctx_destroy(self.raw) }
    }
}

/// No lock guards it, so a `fork` cannot leave one held.
static GLOBAL: AtomicPtr<Context> = AtomicPtr::new(ptr::null_mut());

impl Context {
    /// A context with the default options.
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// Starts choosing options.
    pub fn builder() -> ContextBuilder {
        ContextBuilder {
            options: sized!(accel_ctx_opts {}),
            backend: None,
            logger: None,
        }
    }

    /// The context of the whole process, which is never dropped. Unless
    /// [`set_global`](Self::set_global) came first, the first call makes it with default options.
    #[inline]
    pub fn global() -> Result<&'static Self> {
        loop {
            // SAFETY: it is null, or a box that is never freed.
            if let Some(global) = unsafe { GLOBAL.load(Ordering::Acquire).as_ref() } {
                return Ok(global);
            }
            let _lost_race = Self::new()?.set_global();
        }
    }

    /// Makes this the global context, or gives it back if there already is one.
    pub fn set_global(self) -> Result<(), Self> {
        let new = Box::into_raw(Box::new(self));

        match GLOBAL.compare_exchange(ptr::null_mut(), new, Ordering::AcqRel, Ordering::Acquire) {
            Ok(_) => Ok(()),
            // SAFETY: no other thread has seen the box.
            Err(_) => Err(*unsafe { Box::from_raw(new) }),
        }
    }

    /// Another handle to this context, which verifies under `policy`. So do the queues and shred
    /// verifiers that are made from it; an auditor follows the rules of each block's era.
    #[must_use]
    pub fn with_policy(&self, policy: Policy) -> Self {
        Self {
            shared: self.shared.clone(),
            policy,
        }
    }

    /// The policy of this handle.
    pub fn policy(&self) -> Policy {
        self.policy
    }

    /// Starts the GPUs now, instead of once enough work has come, and returns how many work.
    pub fn start_gpus(&self) -> Result<usize> {
        // SAFETY: the context is alive.
        checked(|| unsafe { sys::accel_ctx_start_gpus(self.raw()) })
    }

    /// `"avx512"`, `"avx2"` or `"portable"`.
    pub fn cpu_backend(&self) -> &str {
        // SAFETY: the context is alive, and the name is a string literal.
        unsafe { static_text(sys::accel_ctx_cpu_backend(self.raw())) }
    }

    /// How many CPU threads a call may use.
    pub fn threads(&self) -> u32 {
        // SAFETY: the context is alive.
        unsafe { sys::accel_ctx_threads(self.raw()) }
    }

    /// The parts of the machine that the library can use, and why any is not in use.
    pub fn components(&self) -> impl Iterator<Item = Component> + '_ {
        (0..).map_while(move |index| {
            let mut raw = sized!(accel_component {});
            // SAFETY: the context is alive, and `raw` has its size set.
            let result = unsafe { sys::accel_ctx_component(self.raw(), index, &mut raw) };

            (result == 0).then(|| Component {
                name: array_text(&raw.name),
                detail: array_text(&raw.detail),
                in_use: raw.in_use,
            })
        })
    }

    /// Each counter's name, such as `"verify_signatures"`, and its total since the context was
    /// made. Empty after [`ContextBuilder::no_counters`].
    pub fn counters(&self) -> impl Iterator<Item = (&'static str, u64)> + '_ {
        (0..).map_while(move |index| {
            let mut value = 0;

            // SAFETY: the context is alive, and a name is null or a string literal.
            unsafe {
                let name = sys::accel_counter_name(index);
                (!name.is_null() && sys::accel_ctx_counter(self.raw(), name, &mut value) == 0)
                    .then(|| (static_text(name), value))
            }
        })
    }

    pub(crate) fn raw(&self) -> *mut sys::accel_ctx {
        self.shared.raw
    }
}

opaque_debug!(Context);

/// A GPU, an instruction set or the kernel module.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Component {
    /// Its short name.
    pub name: String,
    /// What it is, or why it is not in use.
    pub detail: String,
    /// Whether jobs run on it.
    pub in_use: bool,
}

/// The options of a [`Context`].
///
/// ```
/// let context = libaccel::Context::builder()
///     .backend("cpu")
///     .threads(2)
///     .log(|level, line| eprintln!("libaccel: {level:?}: {line}"))
///     .build()?;
/// assert_eq!(context.threads(), 2);
/// # Ok::<(), libaccel::Error>(())
/// ```
#[must_use]
pub struct ContextBuilder {
    options: sys::accel_ctx_opts,
    backend: Option<String>,
    logger: Option<Arc<Logger>>,
}

// SAFETY: the pointers in `options` stay null until `build`.
unsafe impl Send for ContextBuilder {}

impl ContextBuilder {
    /// `"auto"`, `"cuda"`, `"cpu"`, `"avx512"`, `"avx2"` or `"portable"`.
    /// The default is `$ACCEL_BACKEND`, or else `"auto"`.
    pub fn backend(mut self, name: impl Into<String>) -> Self {
        self.backend = Some(name.into());
        self
    }

    /// The number of CPU threads. The default, 0, is `$ACCEL_THREADS`, or else what affinity and
    /// the cgroup's quota allow.
    pub fn threads(mut self, count: u32) -> Self {
        self.options.threads = count;
        self
    }

    /// Starts no thread, and so uses no GPU: for a program that has its own pool. Each call does
    /// all its work on the calling thread, however many call at once.
    pub fn no_threads(self) -> Self {
        self.flag(sys::ACCEL_CTX_NO_THREADS)
    }

    /// Verifies signatures only one by one, with no randomness. Large batches of valid ones then
    /// take over twice as long.
    pub fn no_combined_check(self) -> Self {
        self.flag(sys::ACCEL_CTX_NO_COMBINED_CHECK)
    }

    /// Counts nothing, and shows nothing to `accelstat`.
    pub fn no_counters(self) -> Self {
        self.flag(sys::ACCEL_CTX_NO_COUNTERS)
    }

    /// How many frequent signers may have a table, which makes their signatures about three times
    /// cheaper and takes 77 KiB. The default is 2,048.
    pub fn known_keys(mut self, count: u16) -> Self {
        self.options.known_keys = match count {
            0 => sys::ACCEL_NO_KNOWN_KEYS,
            _ => count.into(),
        };
        self
    }

    /// How long past its expected time a GPU may take before it is retired. The default is 5 s.
    pub fn device_timeout(mut self, timeout: Duration) -> Self {
        self.options.device_timeout_ms = timeout.as_millis().clamp(1, u32::MAX.into()) as u32;
        self
    }

    /// The most memory to allocate on each GPU. The default, 0, is 1 GiB.
    pub fn device_memory(mut self, bytes: u64) -> Self {
        self.options.device_memory = bytes;
        self
    }

    /// Receives the log, a line at a time and from any thread. It must not use or drop the context,
    /// which could deadlock. If it panics, only that line is lost.
    pub fn log(mut self, logger: impl Fn(LogLevel, &str) + Send + Sync + 'static) -> Self {
        self.logger = Some(Arc::new(Box::new(logger)));
        self
    }

    /// Fails for a bad option or environment variable, or a back end that cannot run here.
    pub fn build(mut self) -> Result<Context> {
        let backend = self.backend.map(CString::new).transpose().map_err(|_| {
            Error::from_errno(errno::EINVAL, "the name of the back end holds a NUL")
        })?;
        let mut raw = ptr::null_mut();

        self.options.backend = backend.as_ref().map_or(ptr::null(), |name| name.as_ptr());
        self.options.log = Some(log::callback);
        self.options.log_arg = self.logger.as_ref().map_or(ptr::null(), Arc::as_ptr) as *mut _;
        // SAFETY: the name outlives the call, and the logger the context.
        checked(|| unsafe { sys::accel_ctx_create(&self.options, &mut raw) })?;
        Ok(Context {
            shared: Arc::new(Shared {
                raw,
                _logger: self.logger,
            }),
            policy: Policy::default(),
        })
    }

    fn flag(mut self, flag: u32) -> Self {
        self.options.flags |= u64::from(flag);
        self
    }
}

opaque_debug!(ContextBuilder);
