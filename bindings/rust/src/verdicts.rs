// SPDX-License-Identifier: MIT

use crate::Result;

open_enum! {
    /// Why a signature, a transaction or an entry got its verdict.
    #[must_use]
    Reason, accel_reason_text {
        /// The job failed before it reached this item.
        UNCHECKED = ACCEL_UNCHECKED,
        /// The only one that means valid.
        VALID = ACCEL_VALID,
        /// The message has over 64 MiB.
        MESSAGE_TOO_LONG = ACCEL_MESSAGE_TOO_LONG,
        /// The item lies outside the job's memory.
        OUT_OF_RANGE = ACCEL_OUT_OF_RANGE,
        /// The signature's S is not below the group order.
        SCALAR_TOO_LARGE = ACCEL_SCALAR_TOO_LARGE,
        /// The key is no point of the curve.
        KEY_OFF_CURVE = ACCEL_KEY_OFF_CURVE,
        /// The key has small order.
        KEY_SMALL_ORDER = ACCEL_KEY_SMALL_ORDER,
        /// The signature's R has small order.
        R_SMALL_ORDER = ACCEL_R_SMALL_ORDER,
        /// The key did not sign this message.
        SIGNATURE_MISMATCH = ACCEL_SIGNATURE_MISMATCH,
        /// The entry has over 2^28 hashes or 2^20 signatures.
        ENTRY_TOO_LONG = ACCEL_ENTRY_TOO_LONG,
        /// The entry's hash does not follow from the one before.
        HASH_MISMATCH = ACCEL_HASH_MISMATCH,
        /// The bytes are no transaction.
        MALFORMED = ACCEL_MALFORMED,
        /// A transaction of a later version or size, so neither valid nor invalid.
        UNSUPPORTED = ACCEL_UNSUPPORTED,
        /// A transaction with a signature of all zeros.
        NOT_SIGNED = ACCEL_NOT_SIGNED,
    }
}

/// What [`Verdicts`] holds for each item: a [`Reason`], or a [shred's status](crate::shred::Status).
pub trait Outcome: Copy {
    /// Whether the item is valid.
    fn is_valid(self) -> bool;
}

impl Outcome for Reason {
    #[inline]
    fn is_valid(self) -> bool {
        self == Self::VALID
    }
}

/// A verdict for each item of a job, in the order given.
///
/// Dropping it unread draws a warning:
///
/// ```compile_fail
/// #![deny(unused_must_use)]
/// libaccel::verify_transactions([b"forged"]).unwrap();
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "a call that returns Ok may still have found invalid items"]
pub struct Verdicts<R = Reason> {
    reasons: Vec<R>,
    invalid: usize,
}

impl<R: Outcome> Verdicts<R> {
    /// `invalid` is what the job that filled in `reasons` returned.
    pub(crate) fn new(reasons: Vec<R>, invalid: Result<usize>) -> Result<Self> {
        invalid.map(|invalid| Self { reasons, invalid })
    }

    /// Whether no item is invalid. As with [`Iterator::all`], that is so if there are none.
    #[must_use]
    pub fn all_valid(&self) -> bool {
        self.invalid == 0
    }

    /// How many items are not valid.
    #[must_use]
    pub fn invalid_count(&self) -> usize {
        self.invalid
    }

    /// Whether there is an item `index`, and it is valid.
    #[must_use]
    pub fn is_valid(&self, index: usize) -> bool {
        matches!(self.reasons.get(index), Some(reason) if reason.is_valid())
    }

    /// For each item, whether it is valid.
    #[must_use]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = bool> + '_ {
        self.reasons.iter().map(|reason| reason.is_valid())
    }

    /// The index and reason of each item that is not valid.
    pub fn invalid(&self) -> impl Iterator<Item = (usize, R)> + '_ {
        let all = self.reasons.iter().copied().enumerate();

        all.filter(|(_, reason)| !reason.is_valid())
    }

    /// The reason of each item.
    #[must_use]
    pub fn reasons(&self) -> &[R] {
        &self.reasons
    }

    /// The number of items.
    #[must_use]
    pub fn len(&self) -> usize {
        self.reasons.len()
    }

    /// Whether the job had no items.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.reasons.is_empty()
    }
}
