// SPDX-License-Identifier: MIT
//! Proves a range of Solana's history authentic.
//!
//! The auditor checks every signature, every proof-of-history link, the ticks of each slot, parent
//! links, repeated transactions and Alpenglow's markers, each by the rules of the block's era. It
//! executes nothing, so it says nothing of balances, fees or outcomes.
//!
//! ```
//! use libaccel::audit::{Anchor, Auditor, Block, Cluster};
//!
//! fn is_authentic(slot: u64, batches: &[Vec<u8>], hashes: [[u8; 32]; 2]) -> libaccel::Result<bool> {
//!     let auditor = Auditor::new(libaccel::Context::global()?, Cluster::Mainnet)?;
//!
//!     auditor.trust(Anchor::Start, hashes[0])?;
//!     auditor.trust(Anchor::End, hashes[1])?;
//!     auditor.audit([&Block::from_batches(slot, slot - 1, batches)])?;
//!     Ok(auditor.finish()?.is_authentic())
//! }
//! # assert!(!is_authentic(5, &[vec![1; 9]], [[0; 32]; 2]).unwrap());
//! ```

use std::os::raw::c_int;
use std::{iter, ptr};

use crate::error::errno;
use crate::ffi::exactly;
use crate::log;
use crate::{sys, Context, Error, Hash, Result};

mod block;
mod report;

pub use block::{Block, Marker};
pub use report::{Counts, Finding, FindingKind, Range, Report, Verdict};

/// Whose rules apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u32)]
pub enum Cluster {
    /// Each block's era is told from its ticks. A transaction that mainnet would have refused in
    /// that slot is unproved, since testnet may have taken it.
    #[default]
    Any = sys::ACCEL_CLUSTER_ANY,
    /// Whatever differs from mainnet's rules is invalid.
    Mainnet = sys::ACCEL_CLUSTER_MAINNET,
    /// No rule that depends on mainnet's slots applies.
    Other = sys::ACCEL_CLUSTER_OTHER,
}

/// The block that a trusted hash belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    /// The parent of the first block, whatever its number.
    Start,
    /// The last block, whatever its number.
    End,
    /// This slot. If it is in the middle of a range, trust it before the blocks are fed.
    Slot(u64),
}

/// The hash before mainnet's slot 0.
pub fn mainnet_genesis() -> &'static Hash {
    // SAFETY: it points to a constant hash.
    unsafe { &*sys::accel_mainnet_genesis().cast() }
}

/// The auditor logs no cause, and the system's words for its errors speak of files and arguments.
fn checked(call: impl FnOnce() -> c_int) -> Result<usize> {
    log::checked(call).map_err(|error| match error {
        Error::Library { errno, cause } if cause.is_empty() => {
            let cause = match errno {
                errno::EEXIST => "it contradicts what was trusted before",
                errno::E2BIG => "over 65,536 ranges are not joined to each other",
                errno::EINVAL => {
                    "a slot is over 2^48, a range is inconsistent, \
                     or a block has batches as well as entries or markers"
                }
                _ => "",
            };
            Error::from_errno(errno, cause)
        }
        other => other,
    })
}

/// Takes blocks, in any order and from any number of threads, and the hashes that you trust.
pub struct Auditor {
    raw: *mut sys::accel_auditor,
    _context: Context,
}

// SAFETY: any thread may use an auditor at any time. The calls that need it alone take `self`.
unsafe impl Send for Auditor {}
// SAFETY: as above.
unsafe impl Sync for Auditor {}

impl Auditor {
    /// An auditor that has seen nothing. It keeps the context alive.
    pub fn new(context: &Context, cluster: Cluster) -> Result<Self> {
        let options = sized!(accel_auditor_opts {
            cluster: cluster as u32
        });
        let mut raw = ptr::null_mut();

        // SAFETY: the context outlives the auditor.
        checked(|| unsafe { sys::accel_auditor_create(context.raw(), &options, &mut raw) })?;
        Ok(Self {
            raw,
            _context: context.clone(),
        })
    }

    /// Says that `hash` is the blockhash at `anchor`. Fails if that contradicts an earlier call.
    pub fn trust(&self, anchor: Anchor, hash: impl AsRef<[u8]>) -> Result<()> {
        let hash: &Hash = exactly(hash.as_ref(), "hash", None)?;
        let slot = match anchor {
            Anchor::Start => sys::ACCEL_WIDE_SLOT_START,
            Anchor::End => sys::ACCEL_WIDE_SLOT_END,
            // C would take two of the largest numbers for those anchors. It refuses the largest.
            Anchor::Slot(slot) if slot > sys::ACCEL_MAX_SLOT => u64::MAX,
            Anchor::Slot(slot) => slot,
        };

        self.add_anchor(slot, Some(*hash))
    }

    /// Says that `slot` has no block. Fails if that contradicts an earlier call.
    pub fn trust_skipped(&self, slot: u64) -> Result<()> {
        self.add_anchor(slot, None)
    }

    fn add_anchor(&self, slot: u64, hash: Option<Hash>) -> Result<()> {
        let pointer = hash.as_ref().map_or(ptr::null(), |hash| hash.as_ptr());

        // SAFETY: the hash is null, or has its full length.
        checked(|| unsafe { sys::accel_auditor_trust(self.raw, slot, pointer) }).map(drop)
    }

    /// Checks blocks. It is `Ok` whatever it finds: only [`finish`](Self::finish) gives a verdict.
    /// A GPU wants hundreds of slots in flight, in one call or in several at once.
    pub fn audit<'a, 'b: 'a>(&self, blocks: impl IntoIterator<Item = &'a Block<'b>>) -> Result<()> {
        let blocks: Vec<_> = blocks.into_iter().map(Block::to_raw).collect();

        // SAFETY: the blocks and their bytes are borrowed, and it keeps no pointer to them.
        checked(|| unsafe { sys::accel_audit_blocks(self.raw, blocks.as_ptr(), blocks.len()) })
            .map(drop)
    }

    /// Makes the calls now running, and all later ones, fail soon with [`Error::Cancelled`].
    pub fn cancel(&self) {
        // SAFETY: the auditor is alive.
        unsafe { sys::accel_auditor_cancel(self.raw) }
    }

    /// Takes in a range that another auditor has checked, perhaps on another machine.
    pub fn add_range(&self, range: &Range) -> Result<()> {
        // SAFETY: it points only into `range`.
        checked(|| unsafe { sys::accel_auditor_add_range(self.raw, &range.to_raw()) }).map(drop)
    }

    /// Takes over the ranges, counts and findings of `other`, and the hashes that it trusts. Its
    /// [`Anchor::Start`] and [`Anchor::End`] become those of the whole. Fails if the two auditors'
    /// hashes contradict each other.
    pub fn merge(&self, other: Self) -> Result<()> {
        // SAFETY: both are alive, and no thread is using `other`.
        checked(|| unsafe { sys::accel_auditor_merge(self.raw, other.raw) }).map(drop)
    }

    /// Takes the oldest finding. They stay in memory until taken, so a long audit should take them
    /// as it goes. They count in the verdict either way.
    pub fn next_finding(&self) -> Result<Option<Finding>> {
        let mut raw = sized!(accel_finding {});
        // SAFETY: `raw` has its size set.
        let result = checked(|| unsafe { sys::accel_auditor_next_finding(self.raw, &mut raw) });

        match result {
            Err(Error::Library {
                errno: errno::ENOENT,
                ..
            }) => Ok(None),
            _ => result.map(|_| Some(Finding::from_raw(&raw))),
        }
    }

    /// Ends the audit: compares the ranges with the trusted hashes, and reports gaps and overlaps.
    pub fn finish(self) -> Result<Report> {
        let mut totals = sized!(accel_audit_result {});
        // SAFETY: `totals` has its size set.
        let verdict = checked(|| unsafe { sys::accel_auditor_finish(self.raw, &mut totals) })?;
        let range = |index| {
            let mut raw = sized!(accel_range {});

            // SAFETY: `raw` has its size set.
            checked(|| unsafe { sys::accel_auditor_range(self.raw, index, &mut raw) })?;
            // SAFETY: its signatures hold until the auditor changes, and we own the auditor.
            Ok(unsafe { Range::from_raw(&raw) })
        };

        Ok(Report {
            verdict: Verdict::from_raw(verdict as u32),
            counts: Counts::from_raw(&totals.counts),
            ranges: (0..totals.range_count).map(range).collect::<Result<_>>()?,
            findings: iter::from_fn(|| self.next_finding().transpose()).collect::<Result<_>>()?,
        })
    }
}

impl Drop for Auditor {
    fn drop(&mut self) {
        // SAFETY: no call is using it.
        unsafe { sys::accel_auditor_destroy(self.raw) }
    }
}

opaque_debug!(Auditor);
