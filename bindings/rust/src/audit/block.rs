// SPDX-License-Identifier: MIT

use std::marker::PhantomData;

use crate::ffi::exactly;
use crate::{sys, Hash, Result};

/// Alpenglow's markers stand between entries, and are not hashed into the chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Marker {
    /// Ends a block.
    Footer,
    /// Begins a block, and names its parent slot.
    Header(u64),
    /// Names a new parent slot, and voids the block's earlier entries.
    UpdateParent(u64),
    /// Certifies the first Alpenglow block.
    GenesisCertificate,
}

/// One slot's block, either as entry batches or as decoded entries. It borrows their bytes.
#[must_use]
pub struct Block<'a> {
    /// All but the arrays.
    head: sys::accel_block,
    batches: Vec<sys::accel_piece>,
    entries: Vec<sys::accel_block_entry>,
    transactions: Vec<sys::accel_piece>,
    markers: Vec<sys::accel_marker>,
    bytes: PhantomData<&'a [u8]>,
}

// SAFETY: its pointers stand for shared references to bytes.
unsafe impl Send for Block<'_> {}
// SAFETY: as above.
unsafe impl Sync for Block<'_> {}

fn piece<T: AsRef<[u8]> + ?Sized>(bytes: &T) -> sys::accel_piece {
    let bytes = bytes.as_ref();

    sys::accel_piece {
        bytes: bytes.as_ptr(),
        length: bytes.len(),
        place: 0,
    }
}

impl<'a> Block<'a> {
    /// An empty block, for [`push_entry`](Self::push_entry). Slot 0 names itself as its parent.
    pub fn new(slot: u64, parent_slot: u64) -> Self {
        Self {
            head: sized!(accel_block { slot, parent_slot }),
            batches: Vec::new(),
            entries: Vec::new(),
            transactions: Vec::new(),
            markers: Vec::new(),
            bytes: PhantomData,
        }
    }

    /// A block as shreds carry it. Each batch is one bincode `Vec<Entry>` or marker; as in Agave,
    /// whatever follows that in the batch is ignored.
    pub fn from_batches<T: AsRef<[u8]> + ?Sized + 'a>(
        slot: u64,
        parent_slot: u64,
        batches: impl IntoIterator<Item = &'a T>,
    ) -> Self {
        Self {
            batches: batches.into_iter().map(piece).collect(),
            ..Self::new(slot, parent_slot)
        }
    }

    /// Adds an entry with its wire transactions. The auditor refuses a block that also has batches.
    pub fn push_entry<T: AsRef<[u8]> + ?Sized + 'a>(
        &mut self,
        num_hashes: u64,
        hash: &'a (impl AsRef<[u8]> + ?Sized),
        transactions: impl IntoIterator<Item = &'a T>,
    ) -> Result<()> {
        let hash: &Hash = exactly(hash.as_ref(), "hash", self.entries.len())?;
        let earlier = self.transactions.len();

        self.transactions
            .extend(transactions.into_iter().map(piece));
        self.entries.push(sys::accel_block_entry {
            num_hashes,
            hash: hash.as_ptr(),
            transaction_count: self.transactions.len() - earlier,
            place: 0,
        });
        Ok(())
    }

    /// Adds a marker after the entries so far.
    pub fn push_marker(&mut self, marker: Marker) {
        let (kind, parent_slot) = match marker {
            Marker::Footer => (sys::ACCEL_MARKER_FOOTER, 0),
            Marker::Header(parent) => (sys::ACCEL_MARKER_HEADER, parent),
            Marker::UpdateParent(parent) => (sys::ACCEL_MARKER_UPDATE_PARENT, parent),
            Marker::GenesisCertificate => (sys::ACCEL_MARKER_GENESIS_CERTIFICATE, 0),
        };

        self.markers.push(sys::accel_marker {
            kind,
            parent_slot,
            entries_before: self.entries.len() as u64,
            ..Default::default()
        });
    }

    /// The parent's blockhash, as the source states it. It is checked, not trusted.
    pub fn parent_hash(mut self, hash: &'a (impl AsRef<[u8]> + ?Sized)) -> Result<Self> {
        let hash: &Hash = exactly(hash.as_ref(), "parent hash", None)?;

        self.head.parent_hash = hash.as_ptr();
        Ok(self)
    }

    /// Its own blockhash, as the source states it. It is checked, not trusted.
    pub fn blockhash(mut self, hash: &'a (impl AsRef<[u8]> + ?Sized)) -> Result<Self> {
        let hash: &Hash = exactly(hash.as_ref(), "blockhash", None)?;

        self.head.blockhash = hash.as_ptr();
        Ok(self)
    }

    /// A number of your own, such as that of a file, which comes back in its findings.
    pub fn source(mut self, source: u64) -> Self {
        self.head.source = source;
        self
    }

    /// Says that you have verified that the slot's leader, whom you trust, signed all of it.
    pub fn signed(self) -> Self {
        self.flag(sys::ACCEL_BLOCK_SIGNED)
    }

    /// Says that its start is missing. The rest is checked, and the block stays unproved.
    pub fn without_start(self) -> Self {
        self.flag(sys::ACCEL_BLOCK_NO_START)
    }

    /// Says that its end is missing. The rest is checked, and the block stays unproved.
    pub fn without_end(self) -> Self {
        self.flag(sys::ACCEL_BLOCK_NO_END)
    }

    /// Says that the source has no slot numbers, and you count from 1.
    pub fn unnumbered(self) -> Self {
        self.flag(sys::ACCEL_BLOCK_UNNUMBERED)
    }

    /// Says that the source names only the parent, and the slot is the least that it can be.
    pub fn slot_guessed(self) -> Self {
        self.flag(sys::ACCEL_BLOCK_SLOT_GUESSED)
    }

    /// Says that the source holds whatever leaders sent, so another fork is no sign of tampering.
    pub fn may_fork(self) -> Self {
        self.flag(sys::ACCEL_BLOCK_MAY_FORK)
    }

    fn flag(mut self, flag: u32) -> Self {
        self.head.flags |= u64::from(flag);
        self
    }

    pub(super) fn to_raw(&self) -> sys::accel_block {
        sys::accel_block {
            batches: self.batches.as_ptr(),
            batch_count: self.batches.len(),
            entries: self.entries.as_ptr(),
            entry_count: self.entries.len(),
            transactions: self.transactions.as_ptr(),
            transaction_count: self.transactions.len(),
            markers: self.markers.as_ptr(),
            marker_count: self.markers.len(),
            ..self.head
        }
    }
}

opaque_debug!(Block<'a>);
