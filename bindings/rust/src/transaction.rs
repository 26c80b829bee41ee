// SPDX-License-Identifier: MIT

use std::ptr;

use crate::ffi::slice_of;
use crate::log::checked;
use crate::{sys, Context, Error, Key, Reason, Result, Signature, Verdicts};

open_enum! {
    /// What is wrong with bytes that should be a transaction or an entry batch.
    Fault, accel_fault_text {
        /// The bytes end too soon.
        CUT_OFF = ACCEL_FAULT_CUT_OFF,
        /// A compact length is padded, or over 65,535.
        BAD_LENGTH = ACCEL_FAULT_BAD_LENGTH,
        /// The version is later than this release knows.
        UNKNOWN_VERSION = ACCEL_FAULT_UNKNOWN_VERSION,
        /// It has no signature.
        UNSIGNED = ACCEL_FAULT_UNSIGNED,
        /// It has over 12 signatures.
        TOO_MANY_SIGNATURES = ACCEL_FAULT_TOO_MANY_SIGNATURES,
        /// It has over 4,096 bytes.
        TOO_LARGE = ACCEL_FAULT_TOO_LARGE,
        /// A legacy or v0 transaction has over 1,232 bytes.
        TOO_LARGE_V0 = ACCEL_FAULT_TOO_LARGE_V0,
        /// Bytes follow its end.
        TRAILING_BYTES = ACCEL_FAULT_TRAILING_BYTES,
        /// The signatures do not match the header's count.
        SIGNER_COUNT = ACCEL_FAULT_SIGNER_COUNT,
        /// The fee payer is not writable.
        READONLY_PAYER = ACCEL_FAULT_READONLY_PAYER,
        /// It has fewer keys than the header counts.
        TOO_FEW_KEYS = ACCEL_FAULT_TOO_FEW_KEYS,
        /// It names too many accounts.
        TOO_MANY_ACCOUNTS = ACCEL_FAULT_TOO_MANY_ACCOUNTS,
        /// A program index is out of range.
        PROGRAM_INDEX = ACCEL_FAULT_PROGRAM_INDEX,
        /// An account index is out of range.
        ACCOUNT_INDEX = ACCEL_FAULT_ACCOUNT_INDEX,
        /// A v0 lookup loads no account.
        EMPTY_LOOKUP = ACCEL_FAULT_EMPTY_LOOKUP,
        /// It has more instructions than its slot allows.
        TOO_MANY_INSTRUCTIONS = ACCEL_FAULT_TOO_MANY_INSTRUCTIONS,
        /// A v1 transaction has a key twice.
        DUPLICATE_KEY = ACCEL_FAULT_DUPLICATE_KEY,
        /// A v1 config mask has only one of the fee's two bits.
        CONFIG_MASK = ACCEL_FAULT_CONFIG_MASK,
        /// It asks for a heap that its slot does not allow.
        HEAP_SIZE = ACCEL_FAULT_HEAP_SIZE,
        /// A batch claims 2^32 entries or more.
        TOO_MANY_ENTRIES = ACCEL_FAULT_TOO_MANY_ENTRIES,
        /// An entry has over 2^20 signatures.
        ENTRY_TOO_LARGE = ACCEL_FAULT_ENTRY_TOO_LARGE,
        /// It is a whole message, with no signatures around it.
        BARE_MESSAGE = ACCEL_FAULT_BARE_MESSAGE,
        /// A v1 config bit has no meaning yet.
        UNKNOWN_CONFIG = ACCEL_FAULT_UNKNOWN_CONFIG,
        /// An Alpenglow marker cannot be decoded.
        BAD_MARKER = ACCEL_FAULT_BAD_MARKER,
    }
}

/// The layout of a transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Version {
    /// With no version prefix.
    Legacy,
    /// Version 0 or 1.
    Number(u8),
}

/// A well-formed wire transaction. Its signatures have not been verified.
#[derive(Clone, Copy, Debug)]
pub struct Transaction<'a> {
    signatures: &'a [Signature],
    keys: &'a [Key],
    message: &'a [u8],
    version: Version,
}

impl<'a> Transaction<'a> {
    /// Parses exactly these bytes, or fails with [`Error::Malformed`].
    pub fn parse(bytes: &'a (impl AsRef<[u8]> + ?Sized)) -> Result<Self> {
        let bytes = bytes.as_ref();
        let mut tx = sys::accel_tx::default();

        // SAFETY: the pointer and length are a slice's.
        if unsafe { sys::accel_tx_parse(bytes.as_ptr().cast(), bytes.len(), &mut tx) } != 0 {
            return Err(Error::Malformed {
                fault: Fault(tx.fault as u8),
                offset: 0,
            });
        }
        let version = match tx.version {
            sys::ACCEL_TX_LEGACY => Version::Legacy,
            later => Version::Number((later - sys::ACCEL_TX_V0) as u8),
        };
        // SAFETY: they all lie in `bytes`, and there is a key for each signature.
        Ok(unsafe {
            Self {
                signatures: slice_of(tx.signatures.cast(), tx.signature_count as usize),
                keys: slice_of(tx.keys.cast(), tx.signature_count as usize),
                message: slice_of(tx.message, tx.message_length as usize),
                version,
            }
        })
    }

    /// The first signature, which names the transaction.
    pub fn id(&self) -> &'a Signature {
        &self.signatures[0]
    }

    /// The bytes that are signed.
    pub fn message(&self) -> &'a [u8] {
        self.message
    }

    /// Its layout.
    pub fn version(&self) -> Version {
        self.version
    }

    /// Each `(key, signature, message)`, as [`Context::verify`] takes them.
    pub fn signatures(&self) -> impl ExactSizeIterator<Item = (&'a Key, &'a Signature, &'a [u8])> {
        let message = self.message;
        let pairs = self.keys.iter().zip(self.signatures);

        pairs.map(move |(key, signature)| (key, signature, message))
    }
}

/// More about a transaction's verdict. With a fault, the rest is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Detail {
    /// Why it is [`Reason::MALFORMED`] or [`Reason::UNSUPPORTED`].
    pub fault: Option<Fault>,
    /// How many signatures it has.
    pub signature_count: u8,
    /// How many instructions have signatures inside, which are not checked.
    pub precompile_count: u16,
    /// Bit `i` is set if signature `i` is invalid.
    pub failed: u16,
    /// Of those, the ones that are all zeros: the signer has not signed.
    pub missing: u16,
}

impl Detail {
    fn from_raw(raw: sys::accel_tx_detail) -> Self {
        Self {
            fault: (u32::from(raw.fault) != sys::ACCEL_FAULT_NONE).then_some(Fault(raw.fault)),
            signature_count: raw.signature_count,
            precompile_count: raw.precompile_count,
            failed: raw.failed,
            missing: raw.missing,
        }
    }
}

fn describe<'a, T: AsRef<[u8]> + ?Sized + 'a>(
    transactions: impl IntoIterator<Item = &'a T>,
) -> Vec<sys::accel_tx_bytes> {
    let slices = transactions.into_iter().map(T::as_ref);

    slices
        .map(|bytes| sys::accel_tx_bytes {
            data: bytes.as_ptr(),
            length: bytes.len(),
        })
        .collect()
}

impl Context {
    /// Gives each wire transaction a verdict: valid if it is well formed and all its signatures
    /// are valid. It copies none of them, and parses them on the context's threads.
    ///
    /// Limits that came with a feature gate are no part of the verdict, and signatures inside
    /// precompile instructions are not checked.
    pub fn verify_transactions<'a, T: AsRef<[u8]> + ?Sized + 'a>(
        &self,
        transactions: impl IntoIterator<Item = &'a T>,
    ) -> Result<Verdicts> {
        // SAFETY: the bytes are borrowed for 'a.
        unsafe { self.run_transactions(&describe(transactions), ptr::null_mut()) }
    }

    /// As [`verify_transactions`](Self::verify_transactions), with a [`Detail`] for each.
    pub fn explain_transactions<'a, T: AsRef<[u8]> + ?Sized + 'a>(
        &self,
        transactions: impl IntoIterator<Item = &'a T>,
    ) -> Result<(Verdicts, Vec<Detail>)> {
        let items = describe(transactions);
        let mut details = vec![sys::accel_tx_detail::default(); items.len()];
        // SAFETY: the bytes are borrowed for 'a, and there is a detail for each item.
        let verdicts = unsafe { self.run_transactions(&items, details.as_mut_ptr()) }?;

        Ok((
            verdicts,
            details.into_iter().map(Detail::from_raw).collect(),
        ))
    }

    /// # Safety
    /// `items` must point to live bytes, and `details` must be null or have room for them all.
    unsafe fn run_transactions(
        &self,
        items: &[sys::accel_tx_bytes],
        details: *mut sys::accel_tx_detail,
    ) -> Result<Verdicts> {
        let mut reasons = vec![Reason::UNCHECKED; items.len()];
        let job = sized!(accel_transactions_job {
            count: items.len(),
            transactions: items.as_ptr(),
            reasons: reasons.as_mut_ptr().cast(),
            details,
            policy: self.policy() as u32,
        });
        // SAFETY: the caller's promise, and there is a reason for each item.
        let invalid = checked(|| unsafe { sys::accel_verify_transactions(self.raw(), &job) });

        Verdicts::new(reasons, invalid)
    }
}
