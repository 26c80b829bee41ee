// SPDX-License-Identifier: MIT
//! The library's log, which is also where an error's cause comes from.

use std::cell::Cell;
use std::ffi::{c_void, CStr};
use std::mem;
use std::os::raw::{c_char, c_int};
use std::panic::{self, AssertUnwindSafe};

use crate::{sys, Error, Result};

/// How much a line of the [log](crate::ContextBuilder::log) matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogLevel {
    /// The cause of an error that a call is about to return.
    Error,
    /// Work goes on by other means, as after losing a GPU.
    Warning,
    /// Anything else.
    Info,
}

pub(crate) type Logger = Box<dyn Fn(LogLevel, &str) + Send + Sync>;

thread_local! {
    /// The errors that this thread's current call has logged.
    static CAUSE: Cell<String> = const { Cell::new(String::new()) };
}

/// Empty in a thread that is exiting.
fn take_cause() -> String {
    CAUSE.try_with(Cell::take).unwrap_or_default()
}

/// Makes a call that returns a count or a negative errno.
#[inline]
pub(crate) fn checked(call: impl FnOnce() -> c_int) -> Result<usize> {
    take_cause();
    let result = call();
    usize::try_from(result).map_err(|_| Error::from_errno(-result, take_cause()))
}

fn deliver(logger: Option<&Logger>, level: sys::accel_log_level, line: &str) {
    let level = match level {
        sys::ACCEL_LOG_ERROR => LogLevel::Error,
        sys::ACCEL_LOG_WARNING => LogLevel::Warning,
        _ => LogLevel::Info,
    };

    if level == LogLevel::Error {
        let earlier = take_cause();
        let separator = if earlier.is_empty() { "" } else { "; " };
        let _ = CAUSE.try_with(|cause| cause.set(earlier + separator + line));
    }
    if let Some(logger) = logger {
        logger(level, line);
    }
}

/// # Safety
/// `logger` must be null or point to a [`Logger`], and `line` must be a C string.
pub(crate) unsafe extern "C" fn callback(
    logger: *mut c_void,
    level: sys::accel_log_level,
    line: *const c_char,
) {
    // SAFETY: the caller's promise.
    let (logger, line) = unsafe { (logger.cast::<Logger>().as_ref(), CStr::from_ptr(line)) };
    let deliver = AssertUnwindSafe(|| deliver(logger, level, &line.to_string_lossy()));

    // There may be no Rust caller to resume a panic in. Even dropping its payload can panic.
    if let Err(payload) = panic::catch_unwind(deliver) {
        mem::forget(panic::catch_unwind(AssertUnwindSafe(|| drop(payload))));
    }
}
