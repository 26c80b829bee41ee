// SPDX-License-Identifier: MIT

use std::panic::{catch_unwind, AssertUnwindSafe};

use libaccel::audit::{Auditor, Block, Cluster};
use libaccel::shred::{Shard, Shred, Slot, Status, Verifier};
use libaccel::{Error, Key, Keys, Result};

use crate::support::{context, real_shreds, run_gen, REAL_SLOT};

const SLOT: u64 = 200_000_000;
/// Of a legacy code shred. The shard follows it, and a data shred is as long as a shard.
const CODE_HEADER: usize = 89;
const SHARD: usize = 1139;

/// A legacy erasure set of one data shred and one code shred. The polynomial through one point is
/// constant, so both shards are the data shred.
fn smallest_set() -> Result<(Key, Vec<u8>, Vec<u8>)> {
    let keys = Keys::from_seeds(context(), [&[8; 32]])?;
    let shred = |variant: u8, rest: &[&[u8]]| -> Result<Vec<u8>> {
        let (index, version, set) = ([0; 4], [7, 0], [0; 4]);
        let header = [&[variant][..], &SLOT.to_le_bytes(), &index, &version, &set].concat();
        let mut signed = [header, rest.concat()].concat();

        signed.resize(CODE_HEADER + SHARD - 64, 0);
        Ok([&context().sign(&keys, [(0, &signed)])?[0][..], &signed].concat())
    };
    let (parent_offset, ends_slot, size) = ([1, 0], [0xc0], [88 + 5, 0]);
    let data = shred(0xa5, &[&parent_offset, &ends_slot, &size, b"hello"])?;
    let code = shred(0x5a, &[&[1, 0, 1, 0, 0, 0], &data[..SHARD]])?;

    Ok((*keys.public(0).unwrap(), data, code))
}

fn payloads(slot: &Slot) -> Vec<&[u8]> {
    slot.batches().map(|batch| batch.bytes).collect()
}

#[test]
fn parses_and_verifies_packets() -> Result<()> {
    let (leader, data, code) = smallest_set()?;
    let (mut forged, shred) = (data.clone(), Shred::parse(&data).unwrap());
    forged[90] ^= 1;
    let mut verifier = Verifier::new(context())?;
    let packets = [&data[..], &code, &forged, b"ping"];
    let verdicts = verifier.verify(packets, |slot| (slot == SLOT).then_some(&leader))?;
    let part = shred.data.unwrap();

    assert_eq!(
        (shred.slot, shred.version, shred.chained_root),
        (SLOT, 7, None)
    );
    assert_eq!(
        (part.parent, part.payload, part.ends_slot),
        (SLOT - 1, &b"hello"[..], true)
    );
    assert_eq!(Shred::parse(&code).map(|shred| shred.data), Ok(None));
    assert_eq!(Shred::parse(&code[..200]), Err(Status::CUT_OFF));
    assert_eq!(
        verdicts.reasons(),
        [
            Status::VALID,
            Status::VALID,
            Status::BAD_SIGNATURE,
            Status::NOT_A_SHRED
        ]
    );
    assert_eq!(
        verifier.verify([&data], |_| None::<&Key>)?.reasons(),
        [Status::NO_LEADER]
    );
    assert!(matches!(
        verifier.verify([&data], |_| Some("short")),
        Err(Error::Length { .. })
    ));
    Ok(())
}

#[test]
fn a_decoder_recovers_what_is_missing() -> Result<()> {
    let (leader, _, code) = smallest_set()?;
    let mut verifier = Verifier::new(context())?;
    let partial = verifier.assemble(SLOT, leader, [&code])?;
    let wrong = verifier.assemble_with(SLOT, leader, [&code], |_, _| ())?;
    let whole = verifier.assemble_with(SLOT, leader, [&code], |shards, needed| match shards {
        [Shard::Missing(data), Shard::Held(code)] if needed == 1 => data.copy_from_slice(code),
        other => panic!("{other:?}"),
    })?;

    assert!(partial
        .findings()
        .map(|finding| finding.missing)
        .eq([Some(0..=u32::MAX)]));
    assert!(!wrong.is_whole_and_sound() && payloads(&wrong).is_empty());
    assert!(whole.is_whole_and_sound() && whole.has_end());
    assert_eq!(
        (whole.parent(), payloads(&whole)),
        (SLOT - 1, vec![&b"hello"[..]])
    );
    Ok(())
}

#[test]
fn a_panic_in_a_callback_reaches_the_caller() -> Result<()> {
    let (leader, _, code) = smallest_set()?;
    let mut verifier = Verifier::new(context())?;
    let no_leader = |_| -> Option<&Key> { panic!("leader") };
    let first = catch_unwind(AssertUnwindSafe(|| verifier.verify([&code], no_leader)));
    let second = catch_unwind(AssertUnwindSafe(|| {
        verifier.assemble_with(SLOT, leader, [&code], |_, _| panic!("decoder"))
    }));

    assert_eq!(first.unwrap_err().downcast_ref(), Some(&"leader"));
    assert_eq!(second.unwrap_err().downcast_ref(), Some(&"decoder"));
    assert!(verifier.verify([&code], |_| Some(&leader))?.all_valid());
    Ok(())
}

fn key_from_base58(text: &str) -> Key {
    let digits = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";
    let mut key = [0; 32];

    for mut carry in text.chars().map(|digit| digits.find(digit).unwrap()) {
        for byte in key.iter_mut().rev() {
            carry += usize::from(*byte) * 58;
            (*byte, carry) = (carry as u8, carry >> 8);
        }
    }
    key
}

/// The UDP payloads of a pcap of IPv4 on Ethernet.
fn packets_of(pcap: &[u8]) -> Vec<&[u8]> {
    let (mut packets, mut rest) = (Vec::new(), &pcap[24..]);

    while !rest.is_empty() {
        let end = 16 + usize::from(u16::from_le_bytes([rest[8], rest[9]]));
        packets.push(&rest[16 + 42..end]);
        rest = &rest[end..];
    }
    packets
}

fn two_generated_slots(seed: u32) -> Result<[Slot; 2]> {
    let (pcap, schedule) = run_gen(&format!(
        "--format shreds --era late-2026 --slots 2 --skip-percent 0 --transactions 10 \
         --hashes-per-tick 1000 --seed {seed} --leaders /dev/stderr"
    ));
    let (packets, mut verifier) = (packets_of(&pcap), Verifier::new(context())?);
    let first = Shred::parse(packets[0]).unwrap().slot;
    let leader = key_from_base58(
        schedule
            .split_whitespace()
            .find(|word| word.len() > 40)
            .unwrap(),
    );

    Ok([
        verifier.assemble(first, leader, &packets)?,
        verifier.assemble(first + 1, leader, &packets)?,
    ])
}

#[test]
fn block_ids_tell_which_parent_a_slot_builds_on() -> Result<()> {
    let ([parent, child], [other_parent, _]) = (two_generated_slots(1)?, two_generated_slots(2)?);
    let builds_on = |slot: &Slot| child.parent_id().unwrap().check(&slot.id().unwrap());

    assert!(parent.is_whole_and_sound() && child.is_whole_and_sound());
    assert_eq!(builds_on(&parent), Status::VALID);
    assert_eq!(builds_on(&other_parent), Status::WRONG_PARENT);
    assert_eq!(builds_on(&child), Status::UNCHECKED);
    Ok(())
}

#[test]
#[ignore = "needs ACCEL_TEST_DATA"]
fn real_shreds_assemble_into_an_authentic_block() -> Result<()> {
    let (leader, shreds) = real_shreds();
    let slot = Verifier::new(context())?.assemble(REAL_SLOT, leader, shreds.iter().rev())?;
    let auditor = Auditor::new(context(), Cluster::Mainnet)?;

    assert!(slot.is_whole_and_sound());
    auditor.audit([&Block::from_batches(REAL_SLOT, slot.parent(), payloads(&slot)).signed()])?;
    let report = auditor.finish()?;
    assert!(report.is_authentic(), "{report:?}");
    assert_eq!(
        (report.counts.entries, report.counts.signatures),
        (881, 3195)
    );
    Ok(())
}
