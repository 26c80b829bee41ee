// SPDX-License-Identifier: MIT
//! Solana's shreds, in every layout: [parse](Shred::parse) one, [verify](Verifier::verify) many as
//! a packet filter does, or [assemble](Verifier::assemble) those of a slot into its entry batches.

use std::ffi::c_void;
use std::ptr;

use crate::ffi::{exactly, slice_of, HeldPanic};
use crate::log::checked;
use crate::{sys, Context, Error, Hash, Key, Outcome, Result, Verdicts};

mod assemble;

pub use assemble::{Batch, BlockId, Finding, Shard, Slot};

open_enum! {
    /// The verdict on a packet, or what is wrong with the shreds of a slot.
    #[must_use]
    Status, accel_shred_status_text {
        /// Nothing was checked.
        UNCHECKED = ACCEL_SHRED_UNCHECKED,
        /// The only one that means valid.
        VALID = ACCEL_SHRED_VALID,
        /// No shred has such a header.
        NOT_A_SHRED = ACCEL_SHRED_NOT_A_SHRED,
        /// A shred's header, but too few bytes.
        CUT_OFF = ACCEL_SHRED_CUT_OFF,
        /// A shred's header, but over 1,232 bytes.
        TOO_LONG = ACCEL_SHRED_TOO_LONG,
        /// The leader of its slot is not known.
        NO_LEADER = ACCEL_SHRED_NO_LEADER,
        /// The leader did not sign it, or its proof is wrong.
        BAD_SIGNATURE = ACCEL_SHRED_BAD_SIGNATURE,
        /// Data shreds are neither held nor recoverable.
        MISSING = ACCEL_SHRED_MISSING,
        /// The leader signed two versions.
        TWO_VERSIONS = ACCEL_SHRED_TWO_VERSIONS,
        /// There are two versions, and no leader to tell which are signed.
        DISAGREEMENT = ACCEL_SHRED_DISAGREEMENT,
        /// Shreds of one erasure set describe it differently.
        INCONSISTENT_SET = ACCEL_SHRED_INCONSISTENT_SET,
        /// The code shreds do not encode the data that was signed.
        BAD_RECOVERY = ACCEL_SHRED_BAD_RECOVERY,
        /// A chained root is not that of the set before.
        BROKEN_CHAIN = ACCEL_SHRED_BROKEN_CHAIN,
        /// Data shreds differ in their parent or shred version.
        INCONSISTENT_SLOT = ACCEL_SHRED_INCONSISTENT_SLOT,
        /// Data follows the shred that ends the slot.
        PAST_END = ACCEL_SHRED_PAST_END,
        /// The slot builds on another version of its parent.
        WRONG_PARENT = ACCEL_SHRED_WRONG_PARENT,
    }
}

impl Outcome for Status {
    #[inline]
    fn is_valid(self) -> bool {
        self == Self::VALID
    }
}

impl std::error::Error for Status {}

/// A well-formed shred. Its signature has not been verified.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shred<'a> {
    /// Its slot.
    pub slot: u64,
    /// Its number in the slot. Data and code shreds are numbered apart.
    pub index: u32,
    /// The index of the first data shred in its erasure set.
    pub set_index: u32,
    /// The cluster's shred version.
    pub version: u16,
    /// The root of the set before, in the layouts that have it.
    pub chained_root: Option<&'a Hash>,
    /// `None` for a code shred.
    pub data: Option<Data<'a>>,
}

/// What only a data shred has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Data<'a> {
    /// The parent of its slot.
    pub parent: u64,
    /// A part of an entry batch.
    pub payload: &'a [u8],
    /// Whether it is the last of its batch.
    pub ends_batch: bool,
    /// Whether it is the last of its slot.
    pub ends_slot: bool,
}

impl<'a> Shred<'a> {
    /// Parses a UDP payload or a stored shred. A repair reply's nonce is ignored.
    pub fn parse(bytes: &'a (impl AsRef<[u8]> + ?Sized)) -> Result<Self, Status> {
        let bytes = bytes.as_ref();
        let mut raw = sized!(accel_shred {});
        // SAFETY: the pointer and length are a slice's, and `raw` has its size set.
        let error = unsafe { sys::accel_shred_parse(bytes.as_ptr().cast(), bytes.len(), &mut raw) };

        match Status(raw.status) {
            Status::VALID if error == 0 => Ok(Self {
                slot: raw.slot,
                index: raw.index,
                set_index: raw.set_index,
                version: raw.version,
                // SAFETY: it is null, or lies in `bytes`.
                chained_root: unsafe { raw.chained_root.cast::<Hash>().as_ref() },
                data: (!raw.is_code).then(|| Data {
                    parent: raw.parent,
                    // SAFETY: it lies in `bytes`.
                    payload: unsafe { slice_of(raw.payload, raw.payload_length.into()) },
                    ends_batch: raw.ends_batch,
                    ends_slot: raw.ends_slot,
                }),
            }),
            other => Err(other),
        }
    }
}

/// Verifies shreds. It remembers the last few thousand valid signatures, so that an erasure set
/// costs one however its shreds are spread over calls. Keep one for each thread.
pub struct Verifier {
    raw: *mut sys::accel_shred_verifier,
    context: Context,
}

// SAFETY: it serves one thread at a time, which `&mut self` on every method ensures.
unsafe impl Send for Verifier {}
// SAFETY: as above.
unsafe impl Sync for Verifier {}

fn describe<'a, T: AsRef<[u8]> + ?Sized + 'a>(
    packets: impl IntoIterator<Item = &'a T>,
) -> Vec<sys::accel_shred_packet> {
    let slices = packets.into_iter().map(T::as_ref);

    slices
        .map(|bytes| sys::accel_shred_packet {
            bytes: bytes.as_ptr(),
            length: bytes.len(),
        })
        .collect()
}

struct Leaders<'a, 'k> {
    find: &'a mut dyn FnMut(u64) -> Option<&'k [u8]>,
    error: Option<Error>,
    panic: HeldPanic,
}

/// # Safety
/// `leaders` must point to a [`Leaders`] that nothing else is using.
unsafe extern "C" fn find_leader(leaders: *mut c_void, slot: u64) -> *const u8 {
    // SAFETY: the caller's promise.
    let Leaders { find, error, panic } = unsafe { &mut *leaders.cast::<Leaders>() };
    let found = panic.catch(|| find(slot)).flatten();
    let key: Option<Result<&Key>> = found.map(|key| exactly(key, "leader's key", None));

    match key.transpose() {
        Ok(key) => key.map_or(ptr::null(), |key| key.as_ptr()),
        Err(wrong_length) => {
            *error = Some(wrong_length);
            ptr::null()
        }
    }
}

impl Verifier {
    /// A verifier that has seen nothing. It keeps the context alive.
    pub fn new(context: &Context) -> Result<Self> {
        let mut raw = ptr::null_mut();

        // SAFETY: the context outlives the verifier.
        checked(|| unsafe { sys::accel_shred_verifier_create(context.raw(), &mut raw) })?;
        Ok(Self {
            raw,
            context: context.clone(),
        })
    }

    /// Checks that each packet is a shred that its slot's leader signed.
    ///
    /// `leader_of` gives the key for a slot, and runs on this thread. If it panics, the panic goes
    /// on once the library has returned.
    ///
    /// ```
    /// # use libaccel::{shred, Context};
    /// # let schedule = std::collections::HashMap::<u64, [u8; 32]>::new();
    /// # let packets = vec![vec![0u8; 10]];
    /// let mut verifier = shred::Verifier::new(Context::global()?)?;
    /// let verdicts = verifier.verify(&packets, |slot| schedule.get(&slot))?;
    /// # assert_eq!(verdicts.reasons(), [shred::Status::NOT_A_SHRED]);
    /// # Ok::<(), libaccel::Error>(())
    /// ```
    pub fn verify<'a, 'k, T, K>(
        &mut self,
        packets: impl IntoIterator<Item = &'a T>,
        mut leader_of: impl FnMut(u64) -> Option<&'k K>,
    ) -> Result<Verdicts<Status>>
    where
        T: AsRef<[u8]> + ?Sized + 'a,
        K: AsRef<[u8]> + ?Sized + 'k,
    {
        let packets = describe(packets);
        let mut statuses = vec![Status::UNCHECKED; packets.len()];
        let mut leaders = Leaders {
            find: &mut |slot| leader_of(slot).map(K::as_ref),
            error: None,
            panic: HeldPanic::default(),
        };
        let job = sized!(accel_shreds_job {
            count: packets.len(),
            packets: packets.as_ptr(),
            find_leader: Some(find_leader),
            find_leader_arg: ptr::addr_of_mut!(leaders).cast(),
            statuses: statuses.as_mut_ptr().cast(),
            policy: self.context.policy() as u32,
        });
        // SAFETY: the packets and keys are borrowed, and the callback runs on this thread.
        let invalid = checked(|| unsafe { sys::accel_verify_shreds(self.raw, &job) });

        leaders.panic.resume();
        Verdicts::new(statuses, leaders.error.map_or(invalid, Err))
    }
}

impl Drop for Verifier {
    fn drop(&mut self) {
        // SAFETY: no call is using it.
        unsafe { sys::accel_shred_verifier_destroy(self.raw) }
    }
}

opaque_debug!(Verifier);
