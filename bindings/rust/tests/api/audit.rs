// SPDX-License-Identifier: MIT

use std::thread;

use libaccel::audit::{self, Anchor, Auditor, Block, Cluster, FindingKind, Marker, Verdict};
use libaccel::{parse_entries, Entry, Error, Result};

use crate::support::{context, generate};

const THREE_SLOTS: &str = "--format entries --slots 3 --transactions 90 --hashes-per-tick 12500";

/// Slots from 1, each of 64 ticks.
fn blocks_of<'a>(entries: &'a [Entry]) -> Result<Vec<Block<'a>>> {
    let (mut blocks, mut ticks) = (Vec::new(), 0);

    for entry in entries {
        let parent = ticks / 64;

        if blocks.len() as u64 == parent {
            blocks.push(Block::new(parent + 1, parent).source(100 + parent));
        }
        blocks[parent as usize].push_entry(entry.num_hashes, &entry.hash, &entry.transactions)?;
        ticks += u64::from(entry.transactions.is_empty());
    }
    Ok(blocks)
}

fn new_auditor() -> Result<Auditor> {
    Auditor::new(context(), Cluster::Other)
}

fn trusting_both_ends(entries: &[Entry]) -> Result<Auditor> {
    let auditor = new_auditor()?;

    auditor.trust(Anchor::Start, [0; 32])?;
    auditor.trust(Anchor::End, entries.last().unwrap().hash)?;
    Ok(auditor)
}

#[test]
fn blocks_from_several_threads_are_authentic_only_if_tied() -> Result<()> {
    let (bytes, _) = generate(THREE_SLOTS);
    let entries = parse_entries(&bytes)?;
    let (blocks, tied, loose) = (
        blocks_of(&entries)?,
        trusting_both_ends(&entries)?,
        new_auditor()?,
    );

    thread::scope(|scope| {
        for block in blocks.iter().rev() {
            scope.spawn(|| tied.audit([&*block]).unwrap());
        }
    });
    loose.audit(&blocks)?;
    loose.audit([])?;
    let report = tied.finish()?;
    assert!(report.is_authentic(), "{report:?}");
    assert_eq!((report.counts.blocks, report.counts.transactions), (3, 90));
    assert_eq!(loose.finish()?.verdict, Verdict::Unproved);
    Ok(())
}

#[test]
fn a_finding_names_the_transaction_and_counts_once_taken() -> Result<()> {
    let (bytes, spoiled) = generate(&format!("{THREE_SLOTS} --spoil 1"));
    let entries = parse_entries(&bytes)?;
    let spoiled = entries
        .iter()
        .flat_map(|e| &e.transactions)
        .nth(spoiled[0])
        .unwrap();
    let auditor = trusting_both_ends(&entries)?;

    auditor.audit(&blocks_of(&entries)?)?;
    let findings: Vec<_> = std::iter::from_fn(|| auditor.next_finding().unwrap()).collect();
    let finding = findings
        .iter()
        .find(|f| f.kind == FindingKind::SIGNATURE)
        .unwrap();
    assert_eq!(
        finding.id.as_ref(),
        Some(libaccel::Transaction::parse(spoiled)?.id())
    );
    assert_eq!(finding.source, finding.slot.map(|slot| 99 + slot));
    assert_eq!(auditor.finish()?.verdict, Verdict::Invalid);
    Ok(())
}

#[test]
fn parts_join_by_range_and_by_merge() -> Result<()> {
    let (bytes, _) = generate(THREE_SLOTS);
    let entries = parse_entries(&bytes)?;
    let blocks = blocks_of(&entries)?;
    let (whole, middle, last) = (
        trusting_both_ends(&entries)?,
        new_auditor()?,
        new_auditor()?,
    );

    whole.audit(&blocks[..1])?;
    middle.audit(&blocks[1..2])?;
    last.audit(&blocks[2..])?;
    whole.add_range(&last.finish()?.ranges[0])?;
    whole.merge(middle)?;
    let report = whole.finish()?;
    assert!(report.is_authentic(), "{report:?}");
    assert_eq!(
        (report.ranges[0].first_slot, report.ranges[0].last_slot),
        (1, 3)
    );
    assert_eq!(report.counts.transactions, 90);
    Ok(())
}

#[test]
fn merging_keeps_what_the_other_auditor_trusts() -> Result<()> {
    let (bytes, _) = generate(THREE_SLOTS);
    let entries = parse_entries(&bytes)?;
    let blocks = blocks_of(&entries)?;
    let mut ticks = entries.iter().filter(|e| e.transactions.is_empty());
    let second = ticks.nth(127).unwrap().hash;
    let merged = |anchor, hash: [u8; 32]| {
        let (whole, part) = (trusting_both_ends(&entries)?, new_auditor()?);

        part.trust(anchor, hash)?;
        whole.audit(&blocks[..1])?;
        part.audit(&blocks[1..])?;
        whole.merge(part)?;
        whole.finish().map(|report| report.is_authentic())
    };

    assert_eq!(merged(Anchor::Slot(2), second), Ok(true));
    assert_eq!(merged(Anchor::End, entries.last().unwrap().hash), Ok(true));
    for slot in 0..5 {
        assert_eq!(merged(Anchor::Slot(slot), [9; 32]), Ok(false), "{slot}");
    }
    assert!(merged(Anchor::Start, [9; 32]).is_err() && merged(Anchor::End, [9; 32]).is_err());
    Ok(())
}

#[test]
fn what_a_block_states_is_checked() -> Result<()> {
    let (bytes, _) = generate(THREE_SLOTS);
    let entries = parse_entries(&bytes)?;
    let first = || blocks_of(&entries).unwrap().remove(0);
    let mut marked = first();
    marked.push_marker(Marker::Header(0));

    for (block, kind) in [
        (first().blockhash(&[1; 32])?, FindingKind::BLOCKHASH),
        (first().parent_hash(&[1; 32])?, FindingKind::LINK),
        (first().without_start(), FindingKind::PARTIAL),
        (first().without_end(), FindingKind::PARTIAL),
        (marked, FindingKind::MARKER),
        (Block::from_batches(1, 0, ["noise"]), FindingKind::BATCH),
    ] {
        let auditor = new_auditor()?;

        auditor.audit([&block])?;
        let findings = auditor.finish()?.findings;
        assert!(
            findings.iter().any(|f| f.kind == kind),
            "{kind}: {findings:?}"
        );
    }
    Ok(())
}

#[test]
fn contradictions_and_cancelling_are_errors() -> Result<()> {
    let cause = |result: Result<()>| result.unwrap_err().to_string();
    let auditor = new_auditor()?;

    auditor.trust(Anchor::Slot(5), audit::mainnet_genesis())?;
    assert!(cause(auditor.trust_skipped(5)).contains("contradicts"));
    for slot in u64::MAX - 3..=u64::MAX {
        assert!(cause(auditor.trust(Anchor::Slot(slot), [0; 32])).contains("over 2^48"));
    }
    let mut both = Block::from_batches(1, 0, ["batch"]);
    both.push_marker(Marker::Footer);
    assert!(cause(auditor.audit([&both])).contains("batches as well as"));
    assert!(matches!(
        auditor.trust(Anchor::End, "short"),
        Err(Error::Length { .. })
    ));
    auditor.cancel();
    assert_eq!(auditor.audit([&Block::new(1, 0)]), Err(Error::Cancelled));
    Ok(())
}
