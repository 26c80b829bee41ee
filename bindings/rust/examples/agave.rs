// SPDX-License-Identifier: MIT
//! A function in the shape of each place where Agave verifies.
//!
//! The types at the end stand in for Agave's, which fit in the same way since they are
//! `AsRef<[u8]>`. Where Agave calls from a pool of its own, make the context with `no_threads()`.

use std::collections::HashMap;

use libaccel::{shred, Context, Result};

/// `perf/src/sigverify.rs`: discards each packet that is not a validly signed transaction.
/// Agave's own filters, for votes and for versions not yet enabled, stay with Agave.
pub fn ed25519_verify_serial(context: &Context, batch: &mut [Packet]) -> Result<()> {
    let verdicts = context.verify_transactions(batch.iter().map(Packet::live_data))?;

    for (index, _reason) in verdicts.invalid() {
        batch[index].discard = true;
    }
    Ok(())
}

/// `entry/src/entry.rs`: whether every signature of a block is valid.
pub fn batch_verify<'a>(
    context: &Context,
    items: impl Iterator<Item = (&'a Signature, &'a Address, &'a [u8])>,
) -> Result<bool> {
    let items = items.map(|(signature, key, message)| (key, signature, message));

    Ok(context.verify(items)?.all_valid())
}

/// `entry/src/entry.rs`: whether the entries form a chain from `start_hash`.
pub fn verify_entries_cpu(
    context: &Context,
    entries: &[EntryVerificationData],
    start_hash: &Hash,
) -> Result<bool> {
    let links = entries
        .iter()
        .map(|e| (e.num_hashes, &e.hash, &e.signatures));

    Ok(context.verify_entries(start_hash, links)?.all_valid())
}

/// `ledger/src/sigverify_shreds.rs`: 1 for each shred that its slot's leader signed, and 0 for the
/// rest. The verifier takes the place of Agave's cache.
pub fn verify_shreds(
    verifier: &mut shred::Verifier,
    batch: &[Packet],
    slot_leaders: &HashMap<u64, Address>,
) -> Result<Vec<u8>> {
    let packets = batch.iter().map(Packet::live_data);
    let verdicts = verifier.verify(packets, |slot| slot_leaders.get(&slot))?;

    Ok(verdicts.iter().map(u8::from).collect())
}

pub struct Packet {
    pub data: Vec<u8>,
    pub discard: bool,
}

impl Packet {
    /// Empty for a discarded packet, which then keeps its index and costs no verification.
    fn live_data(&self) -> &[u8] {
        if self.discard {
            &[]
        } else {
            &self.data
        }
    }
}

pub struct EntryVerificationData {
    pub num_hashes: u64,
    pub hash: Hash,
    pub signatures: Vec<Signature>,
}

pub type Address = Bytes<32>;
pub type Hash = Bytes<32>;
pub type Signature = Bytes<64>;

pub struct Bytes<const N: usize>(pub [u8; N]);

impl<const N: usize> AsRef<[u8]> for Bytes<N> {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}
