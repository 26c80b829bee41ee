// SPDX-License-Identifier: MIT
#![doc = include_str!("overview.md")]
#![warn(missing_docs, missing_debug_implementations)]
#![deny(unsafe_op_in_unsafe_fn)]

#[macro_use]
mod ffi;

pub mod audit;
mod context;
mod entries;
mod error;
mod log;
mod queue;
pub mod shred;
mod sign;
#[rustfmt::skip]
#[allow(dead_code, non_camel_case_types, clippy::all)]
mod sys;
mod transaction;
mod verdicts;
mod verify;

pub use context::{Component, Context, ContextBuilder};
pub use entries::{parse_entries, Entries, Entry};
pub use error::{Error, Result};
pub use log::LogLevel;
pub use queue::{Completion, Queue, Refused, Ticket};
pub use sign::{Keys, Messages};
pub use transaction::{Detail, Fault, Transaction, Version};
pub use verdicts::{Outcome, Reason, Verdicts};
pub use verify::{key_is_valid, Policy, Signatures};

/// An Ed25519 public key.
pub type Key = [u8; sys::ACCEL_KEY_SIZE as usize];
/// An Ed25519 signature.
pub type Signature = [u8; sys::ACCEL_SIGNATURE_SIZE as usize];
/// A SHA-256 hash.
pub type Hash = [u8; sys::ACCEL_HASH_SIZE as usize];

/// The version of the C library inside.
pub fn version() -> &'static str {
    // SAFETY: it returns a string literal.
    unsafe { ffi::static_text(sys::accel_version()) }
}

/// [`Context::verify`] on the [global](Context::global) context.
pub fn verify<'a, K, S, M>(
    items: impl IntoIterator<Item = (&'a K, &'a S, &'a M)>,
) -> Result<Verdicts>
where
    K: AsRef<[u8]> + ?Sized + 'a,
    S: AsRef<[u8]> + ?Sized + 'a,
    M: AsRef<[u8]> + ?Sized + 'a,
{
    Context::global()?.verify(items)
}

/// [`Context::verify_transactions`] on the [global](Context::global) context.
pub fn verify_transactions<'a, T: AsRef<[u8]> + ?Sized + 'a>(
    transactions: impl IntoIterator<Item = &'a T>,
) -> Result<Verdicts> {
    Context::global()?.verify_transactions(transactions)
}

/// [`Context::verify_entries`] on the [global](Context::global) context.
pub fn verify_entries(
    start: impl AsRef<[u8]>,
    entries: impl IntoIterator<
        Item = (
            u64,
            impl AsRef<[u8]>,
            impl IntoIterator<Item = impl AsRef<[u8]>>,
        ),
    >,
) -> Result<Verdicts> {
    Context::global()?.verify_entries(start, entries)
}
