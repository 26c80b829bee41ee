// SPDX-License-Identifier: MIT
//! The example's functions on mainnet slot 102815960, as it is and with one bit changed.

use std::collections::HashMap;

use libaccel::{parse_entries, shred, Context, Result, Transaction};

use crate::support::{context, real_entries, real_shreds, transactions_of, REAL_SLOT};
use example::{Bytes, EntryVerificationData, Packet};

#[path = "../../examples/agave.rs"]
mod example;

fn packets(data: Vec<impl Into<Vec<u8>>>) -> Vec<Packet> {
    let packet = |data| Packet {
        data,
        discard: false,
    };

    data.into_iter().map(Into::into).map(packet).collect()
}

#[test]
#[ignore = "needs ACCEL_TEST_DATA"]
fn real_packets() -> Result<()> {
    let serial = Context::builder().no_threads().build()?;
    let mut batch = packets(transactions_of(&real_entries()));

    batch[7].discard = true;
    batch[100].data[10] ^= 1;
    batch[3176].data.pop();
    for part in batch.chunks_mut(64) {
        example::ed25519_verify_serial(&serial, part)?;
    }
    assert_eq!(batch.len(), 3177);
    assert!((0..3177).filter(|&i| batch[i].discard).eq([7, 100, 3176]));
    Ok(())
}

#[test]
#[ignore = "needs ACCEL_TEST_DATA"]
fn real_signatures() -> Result<()> {
    let bytes = real_entries();
    let parsed = transactions_of(&bytes)
        .into_iter()
        .map(|tx| Transaction::parse(tx).unwrap());
    let items = parsed.flat_map(|tx| tx.signatures());
    let mut items: Vec<_> = items.map(|(k, s, m)| (Bytes(*s), Bytes(*k), m)).collect();

    assert_eq!(items.len(), 3195);
    for expected in [true, false] {
        let borrowed = items.iter().map(|(s, k, m)| (s, k, *m));
        assert_eq!(example::batch_verify(context(), borrowed)?, expected);
        items[3194].0 .0[40] ^= 1;
    }
    Ok(())
}

#[test]
#[ignore = "needs ACCEL_TEST_DATA"]
fn real_links() -> Result<()> {
    let bytes = real_entries();
    let entries = parse_entries(&bytes)?
        .into_iter()
        .map(|e| EntryVerificationData {
            num_hashes: e.num_hashes,
            hash: Bytes(e.hash),
            signatures: e.signatures.into_iter().map(Bytes).collect(),
        });
    let mut entries: Vec<_> = entries.collect();

    assert_eq!(entries.len(), 881);
    for expected in [true, false] {
        let valid = example::verify_entries_cpu(context(), &entries[1..], &entries[0].hash)?;
        assert_eq!(valid, expected);
        entries[500].num_hashes ^= 1;
    }
    Ok(())
}

#[test]
#[ignore = "needs ACCEL_TEST_DATA"]
fn real_shreds_by_their_leader() -> Result<()> {
    let (leader, shreds) = real_shreds();
    let leaders = HashMap::from([(REAL_SLOT, Bytes(leader))]);
    let (mut batch, mut expected) = (packets(shreds), vec![1; 2047]);
    let mut verifier = shred::Verifier::new(context())?;

    assert_eq!(
        example::verify_shreds(&mut verifier, &batch, &leaders)?,
        expected
    );
    batch[3].discard = true;
    batch[4].data[500] ^= 1;
    expected[3..5].fill(0);
    assert_eq!(
        example::verify_shreds(&mut verifier, &batch, &leaders)?,
        expected
    );
    Ok(())
}
