// SPDX-License-Identifier: MIT

use std::ffi::c_void;
use std::ops::RangeInclusive;
use std::os::raw::{c_int, c_uint};
use std::{ptr, slice};

use super::{describe, Status, Verifier};
use crate::error::errno;
use crate::ffi::{exactly, slice_of, HeldPanic};
use crate::log::checked;
use crate::{sys, Hash, Key, Result};

/// What the shreds of one slot amount to. It holds copies, so the packets need not outlive it.
#[must_use = "a call that returns Ok may still have findings"]
pub struct Slot(*mut sys::accel_shred_slot);

// SAFETY: it is plain memory that never changes.
unsafe impl Send for Slot {}
// SAFETY: as above.
unsafe impl Sync for Slot {}

/// The payloads of consecutive data shreds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Batch<'a> {
    /// A bincode `Vec<Entry>` or a marker, then any padding.
    pub bytes: &'a [u8],
    /// The data shreds that it came from.
    pub indexes: RangeInclusive<u32>,
    /// Whether shreds are missing between it and the batch before, or the start.
    pub follows_gap: bool,
}

/// Something wrong with the shreds of a slot.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// What is wrong.
    pub status: Status,
    /// The packet at fault, from 0.
    pub packet: Option<usize>,
    /// The packet that it contradicts.
    pub other_packet: Option<usize>,
    /// For [`Status::MISSING`], the data shreds: up to `u32::MAX` if the end is not known.
    pub missing: Option<RangeInclusive<u32>>,
}

/// Names one version of a slot.
#[derive(Clone, Copy)]
pub struct BlockId(sys::accel_block_id);

impl BlockId {
    fn from_raw(raw: sys::accel_block_id) -> Option<Self> {
        (raw.kind != sys::ACCEL_BLOCK_ID_NONE).then_some(Self(raw))
    }

    /// The slot.
    pub fn slot(&self) -> u64 {
        self.0.slot
    }

    /// The root of its last erasure set or, under Alpenglow, of a tree over all of them.
    pub fn hash(&self) -> &Hash {
        &self.0.hash
    }

    /// Compares this [`Slot::parent_id`] with the [`Slot::id`] of an earlier slot. Gives
    /// [`Status::VALID`], [`Status::WRONG_PARENT`], or [`Status::UNCHECKED`] if they are not of one
    /// slot and kind.
    pub fn check(&self, earlier: &Self) -> Status {
        let mut status = 0;
        // SAFETY: it only reads the two, and writes `status`.
        unsafe { sys::accel_block_id_matches(&self.0, &earlier.0, &mut status) };
        Status(status as u8)
    }
}

opaque_debug!(BlockId);

impl Slot {
    fn raw(&self) -> &sys::accel_shred_slot {
        // SAFETY: only a slot that was assembled is handed out.
        unsafe { &*self.0 }
    }

    /// Whether there is no finding. The entries have not been examined.
    #[must_use]
    pub fn is_whole_and_sound(&self) -> bool {
        self.raw().finding_count == 0
    }

    /// The parent that the data shreds name; 0 if there are none.
    pub fn parent(&self) -> u64 {
        self.raw().parent
    }

    /// Whether the last batch is the slot's last.
    pub fn has_end(&self) -> bool {
        self.raw().has_end
    }

    /// This version's id, if the shreds held tell it.
    pub fn id(&self) -> Option<BlockId> {
        BlockId::from_raw(self.raw().id)
    }

    /// The version of its parent that it builds on, if the shreds tell it and its era requires one.
    pub fn parent_id(&self) -> Option<BlockId> {
        BlockId::from_raw(self.raw().parent_id)
    }

    /// The batches in order, without those that are empty or of which shreds are missing.
    pub fn batches(&self) -> impl ExactSizeIterator<Item = Batch<'_>> {
        // SAFETY: the slot owns its batches.
        let batches = unsafe { slice_of(self.raw().batches, self.raw().batch_count) };

        batches.iter().map(|batch| Batch {
            // SAFETY: and their bytes.
            bytes: unsafe { slice_of(batch.bytes, batch.length) },
            indexes: batch.first_index..=batch.last_index,
            follows_gap: batch.follows_gap,
        })
    }

    /// All that is wrong or missing.
    pub fn findings(&self) -> impl ExactSizeIterator<Item = Finding> + '_ {
        let packet = |index| (index != sys::ACCEL_WIDE_NO_PACKET as usize).then_some(index);
        // SAFETY: the slot owns its findings.
        let findings = unsafe { slice_of(self.raw().findings, self.raw().finding_count) };

        findings.iter().map(move |finding| Finding {
            status: Status(finding.status as u8),
            packet: packet(finding.packet),
            other_packet: packet(finding.other_packet),
            missing: (finding.status == sys::ACCEL_SHRED_MISSING)
                .then_some(finding.first_index..=finding.last_index),
        })
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        // SAFETY: it is null, or a slot that only we hold.
        unsafe { sys::accel_shred_slot_free(self.0) }
    }
}

opaque_debug!(Slot);

/// One of the equally long shards of an erasure set.
#[derive(Debug)]
pub enum Shard<'a> {
    /// From a shred that is at hand.
    Held(&'a [u8]),
    /// To be filled in.
    Missing(&'a mut [u8]),
}

type Decode<'a> = &'a mut dyn FnMut(&mut [Shard<'_>], usize);

struct Decoder<'a> {
    decode: Decode<'a>,
    panic: HeldPanic,
}

/// # Safety
/// `decoder` must point to a [`Decoder`] that nothing else is using, and the rest must be as
/// `accel_recover_fn` says.
unsafe extern "C" fn recover(
    decoder: *mut c_void,
    shards: *const *mut u8,
    held: *const bool,
    count: c_uint,
    needed: c_uint,
    size: usize,
) -> c_int {
    // SAFETY: the caller's promise. A missing shard is made valid to read by clearing it.
    let (Decoder { decode, panic }, mut shards) = unsafe {
        let shard = |i| match (*shards.add(i), *held.add(i)) {
            (bytes, true) => Shard::Held(slice::from_raw_parts(bytes, size)),
            (bytes, false) => {
                bytes.write_bytes(0, size);
                Shard::Missing(slice::from_raw_parts_mut(bytes, size))
            }
        };
        let shards: Vec<_> = (0..count as usize).map(shard).collect();

        (&mut *decoder.cast::<Decoder>(), shards)
    };

    match panic.catch(|| decode(&mut shards, needed as usize)) {
        Some(()) => 0,
        None => -errno::ECANCELED,
    }
}

impl Verifier {
    /// Verifies the shreds of `slot`, checks their chain of roots and joins their payloads.
    ///
    /// The packets may come in any order and with repeats; those that are not shreds of this slot
    /// are passed over. Missing shreds are not recovered.
    pub fn assemble<'a, T: AsRef<[u8]> + ?Sized + 'a>(
        &mut self,
        slot: u64,
        leader: impl AsRef<[u8]>,
        packets: impl IntoIterator<Item = &'a T>,
    ) -> Result<Slot> {
        self.run_assemble(slot, leader.as_ref(), packets, None)
    }

    /// As [`assemble`](Self::assemble), and recovers missing shreds with your Reed-Solomon decoder.
    ///
    /// `decode(shards, needed)` fills in the missing shards. Each byte of shard `i` is the value at
    /// `x = i` of a polynomial of degree below `needed`, over GF(256) modulo 0x11d, and at least
    /// `needed` are held. What it writes is checked before it is used.
    pub fn assemble_with<'a, T: AsRef<[u8]> + ?Sized + 'a>(
        &mut self,
        slot: u64,
        leader: impl AsRef<[u8]>,
        packets: impl IntoIterator<Item = &'a T>,
        mut decode: impl FnMut(&mut [Shard<'_>], usize),
    ) -> Result<Slot> {
        self.run_assemble(slot, leader.as_ref(), packets, Some(&mut decode))
    }

    fn run_assemble<'a, T: AsRef<[u8]> + ?Sized + 'a>(
        &mut self,
        slot: u64,
        leader: &[u8],
        packets: impl IntoIterator<Item = &'a T>,
        decode: Option<Decode<'_>>,
    ) -> Result<Slot> {
        let leader: &Key = exactly(leader, "leader's key", None)?;
        let packets = describe(packets);
        let mut decoder = decode.map(|decode| Decoder {
            decode,
            panic: HeldPanic::default(),
        });
        let mut job = sized!(accel_assemble_job {
            count: packets.len(),
            packets: packets.as_ptr(),
            slot,
            leader: leader.as_ptr(),
            policy: self.context.policy() as u32,
        });
        let mut assembled = Slot(ptr::null_mut());

        if let Some(decoder) = &mut decoder {
            job.recover = Some(recover);
            job.recover_arg = (decoder as *mut Decoder).cast();
        }
        // SAFETY: the packets and the key are borrowed, and the callback runs on this thread.
        let result =
            checked(|| unsafe { sys::accel_assemble_shreds(self.raw, &job, &mut assembled.0) });
        if let Some(decoder) = decoder {
            decoder.panic.resume();
        }
        result.map(|_| assembled)
    }
}
