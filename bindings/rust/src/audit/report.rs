// SPDX-License-Identifier: MIT

use std::fmt;

use crate::ffi::{array_text, slice_of};
use crate::{sys, Hash, Signature};

/// The verdict of an audit, a range or a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Verdict {
    /// All is proved. Of a finding: it is only a remark.
    Authentic,
    /// Something is wrong.
    Invalid,
    /// Nothing is known to be wrong, but not everything is proved.
    Unproved,
}

impl Verdict {
    pub(super) fn from_raw(raw: u32) -> Self {
        match raw {
            sys::ACCEL_AUDIT_AUTHENTIC => Self::Authentic,
            sys::ACCEL_AUDIT_INVALID => Self::Invalid,
            _ => Self::Unproved,
        }
    }
}

/// The result of an audit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "an audit that returns Ok may still be invalid or unproved"]
#[non_exhaustive]
pub struct Report {
    /// `Authentic` means one range, with nothing invalid or unproved, whose start and end are
    /// each trusted or signed.
    pub verdict: Verdict,
    /// The totals of all ranges.
    pub counts: Counts,
    /// In the order of slots.
    pub ranges: Vec<Range>,
    /// Those that had not been [taken](super::Auditor::next_finding), oldest first.
    pub findings: Vec<Finding>,
}

impl Report {
    /// Whether the verdict is [`Verdict::Authentic`].
    #[must_use]
    pub fn is_authentic(&self) -> bool {
        self.verdict == Verdict::Authentic
    }
}

open_enum! {
    /// What a finding is about.
    FindingKind, accel_finding_name {
        /// A transaction is malformed, or against the rules of its era.
        TRANSACTION = ACCEL_FINDING_TRANSACTION,
        /// A signature is invalid.
        SIGNATURE = ACCEL_FINDING_SIGNATURE,
        /// A transaction comes twice.
        REPEAT = ACCEL_FINDING_REPEAT,
        /// An entry's hash does not follow from the one before.
        LINK = ACCEL_FINDING_LINK,
        /// A block has the wrong number of ticks.
        TICK_COUNT = ACCEL_FINDING_TICK_COUNT,
        /// A tick has the wrong number of hashes.
        TICK_HASHES = ACCEL_FINDING_TICK_HASHES,
        /// A batch cannot be decoded.
        BATCH = ACCEL_FINDING_BATCH,
        /// A marker is wrong, misplaced or missing.
        MARKER = ACCEL_FINDING_MARKER,
        /// A block does not fit its parent.
        PARENT = ACCEL_FINDING_PARENT,
        /// The blockhash differs from the stated one.
        BLOCKHASH = ACCEL_FINDING_BLOCKHASH,
        /// The hashes per tick change, or Alpenglow begins.
        ERA = ACCEL_FINDING_ERA,
        /// A skipped slot holds transactions.
        SKIPPED_SLOT = ACCEL_FINDING_SKIPPED_SLOT,
        /// A block has no entries.
        NO_ENTRIES = ACCEL_FINDING_NO_ENTRIES,
        /// Only a part of a block is at hand.
        PARTIAL = ACCEL_FINDING_PARTIAL,
        /// Blocks are missing between two ranges.
        GAP = ACCEL_FINDING_GAP,
        /// Two ranges have slots in common.
        OVERLAP = ACCEL_FINDING_OVERLAP,
        /// A block differs from a trusted hash, or a trusted hash lacks its block.
        ANCHOR = ACCEL_FINDING_ANCHOR,
    }
}

/// Something that is wrong, unproved or remarkable.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// What it is about.
    pub kind: FindingKind,
    /// What it means for the audit.
    pub verdict: Verdict,
    /// The slot, if it concerns one.
    pub slot: Option<u64>,
    /// The entry in its block, from 0.
    pub entry: Option<u64>,
    /// The transaction in its block, from 0.
    pub transaction: Option<u64>,
    /// That transaction's first signature.
    pub id: Option<Signature>,
    /// The block's [source](super::Block::source).
    pub source: Option<u64>,
    /// The finding in words.
    pub text: String,
}

impl Finding {
    pub(super) fn from_raw(raw: &sys::accel_finding) -> Self {
        let index = |index| (index != sys::ACCEL_WIDE_NO_INDEX).then_some(index);

        Self {
            kind: FindingKind(raw.kind as u8),
            verdict: Verdict::from_raw(raw.verdict),
            slot: index(raw.slot),
            entry: index(raw.entry),
            transaction: index(raw.transaction),
            id: raw.has_id.then_some(raw.id),
            source: index(raw.source),
            text: array_text(&raw.text),
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.slot {
            Some(slot) => write!(f, "slot {slot}: {}", self.text),
            None => f.write_str(&self.text),
        }
    }
}

macro_rules! counts {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// How much was checked.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct Counts {
            $($(#[$doc])* pub $name: u64,)*
        }

        impl Counts {
            pub(super) fn from_raw(raw: &sys::accel_audit_counts) -> Self {
                Self { $($name: raw.$name,)* }
            }

            fn to_raw(self) -> sys::accel_audit_counts {
                sys::accel_audit_counts { $($name: self.$name,)* }
            }
        }
    };
}

counts! {
    /// Blocks.
    blocks,
    /// Entries, with the ticks.
    entries,
    /// Ticks.
    ticks,
    /// Hashes of proof of history.
    hashes,
    /// Transactions.
    transactions,
    /// Their signatures.
    signatures,
    /// Entries before an update-parent: no part of history, and not checked.
    void_entries,
    /// Blocks under Alpenglow.
    alpenglow_blocks,
    /// Findings that are invalid.
    invalid,
    /// Findings that are unproved.
    unproved,
}

/// Blocks of which each is the parent of the next. Its fields are all that
/// [joining it to others](super::Auditor::add_range) needs, so store or send them all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Range {
    /// The parent of its first block.
    pub parent_slot: u64,
    /// Its first block.
    pub first_slot: u64,
    /// Its last block.
    pub last_slot: u64,
    /// The blockhash of `parent_slot`, if `flags` say that it is known.
    pub start_hash: Hash,
    /// The blockhash of `last_slot`.
    pub end_hash: Hash,
    /// `(num_hashes, hash, signatures)` of the first entry, to be checked once the start is known.
    pub first_entry: (u64, Hash, Vec<Signature>),
    /// The [source](super::Block::source) of the first block.
    pub source: u64,
    /// The hashes per tick of its first and last blocks, or `<accel/ledger.h>`'s `ACCEL_TICK_` codes.
    pub hashes_per_tick: [u32; 2],
    /// How much it holds.
    pub counts: Counts,
    /// The `ACCEL_RANGE_` flags of `<accel/ledger.h>`.
    pub flags: u32,
    /// Its own verdict, which joining ignores.
    pub verdict: Verdict,
}

impl Range {
    /// # Safety
    /// The signatures of its first entry must be alive.
    pub(super) unsafe fn from_raw(raw: &sys::accel_range) -> Self {
        let first = &raw.first_entry;
        // SAFETY: the caller's promise.
        let signatures = unsafe { slice_of(first.signatures.cast(), first.signature_count) };

        Self {
            parent_slot: raw.parent_slot,
            first_slot: raw.first_slot,
            last_slot: raw.last_slot,
            start_hash: raw.start_hash,
            end_hash: raw.end_hash,
            first_entry: (first.num_hashes, first.hash, signatures.to_vec()),
            source: raw.source,
            hashes_per_tick: [raw.first_hashes_per_tick, raw.last_hashes_per_tick],
            counts: Counts::from_raw(&raw.counts),
            flags: raw.flags,
            verdict: Verdict::from_raw(raw.verdict),
        }
    }

    pub(super) fn to_raw(&self) -> sys::accel_range {
        let (num_hashes, hash, signatures) = &self.first_entry;

        sized!(accel_range {
            parent_slot: self.parent_slot,
            first_slot: self.first_slot,
            last_slot: self.last_slot,
            start_hash: self.start_hash,
            end_hash: self.end_hash,
            first_entry: sys::accel_entry {
                num_hashes: *num_hashes,
                hash: *hash,
                signatures: signatures.as_ptr().cast(),
                signature_count: signatures.len(),
            },
            source: self.source,
            first_hashes_per_tick: self.hashes_per_tick[0],
            last_hashes_per_tick: self.hashes_per_tick[1],
            counts: self.counts.to_raw(),
            flags: self.flags,
        })
    }
}
