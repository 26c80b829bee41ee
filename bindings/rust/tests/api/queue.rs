// SPDX-License-Identifier: MIT

use std::os::unix::io::{AsFd, AsRawFd};
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::Arc;
use std::time::Duration;
use std::{mem, thread};

use libaccel::{Context, Error, Keys, Policy, Queue, Result, Signatures, Ticket, Transaction};

use crate::support::{context, generate, transactions_of};

#[allow(unsafe_code)]
fn is_readable(descriptor: &impl AsFd, timeout_ms: i32) -> bool {
    #[repr(C)]
    struct PollFd(i32, i16, i16);
    const POLLIN: i16 = 1;
    extern "C" {
        fn poll(descriptors: *mut PollFd, count: u64, timeout_ms: i32) -> i32;
    }
    let mut entry = PollFd(descriptor.as_fd().as_raw_fd(), POLLIN, 0);

    // SAFETY: it is given one entry.
    unsafe { poll(&mut entry, 1, timeout_ms) == 1 && entry.2 == POLLIN }
}

fn list_all<'a>(packets: &'a [Vec<u8>], list: &mut Signatures<'a>) -> Result<()> {
    for packet in packets {
        for (key, signature, message) in Transaction::parse(packet)?.signatures() {
            list.push(key, signature, message)?;
        }
    }
    Ok(())
}

/// A job that takes many seconds unless it is cancelled.
fn submit_long<B>(queue: &mut Queue<B>, batch: B) -> Result<Ticket> {
    let no_signatures: [&[u8]; 0] = [];

    Ok(queue.submit_entries(batch, [0; 32], |_, list| {
        list.push(1 << 28, [0; 32], no_signatures)
    })?)
}

fn own_pool() -> Result<Context> {
    Context::builder().backend("cpu").threads(2).build()
}

#[test]
fn the_descriptor_announces_each_completion() -> Result<()> {
    let (bytes, spoiled) = generate("--format entries --transactions 2000 --spoil 9");
    let packets: Vec<_> = transactions_of(&bytes).into_iter().map(Vec::from).collect();
    let mut queue = Queue::new(context())?;
    let mut tickets = Vec::new();

    assert!(!is_readable(&queue, 0));
    for batch in packets.chunks(100) {
        tickets.push(queue.submit_verify(batch.to_vec(), |b, list| list_all(b, list))?);
    }
    while !queue.is_empty() {
        assert!(is_readable(&queue, -1));
        let done = queue.poll().unwrap();
        let number = tickets.iter().position(|&t| t == done.ticket).unwrap();
        let expected = spoiled.iter().filter(|&i| i / 100 == number).count();

        assert_eq!(done.batch, packets[number * 100..][..100]);
        assert_eq!(done.result?.invalid_count(), expected);
    }
    assert!(!is_readable(&queue, 0) && queue.wait().is_none());
    Ok(())
}

#[test]
fn jobs_outlive_the_handles_and_the_thread_that_made_them() -> Result<()> {
    let (mut queue, key) = thread::spawn(|| -> Result<_> {
        let context = own_pool()?;
        let keys = Keys::from_seeds(&context, [&[3; 32]])?;
        let mut queue = Queue::new(&context)?;

        // An array lies in the batch itself, so it would move with it.
        queue.submit_sign([[5u8; 40]; 300], &keys, |b, list| {
            b.iter().for_each(|m| list.push(0, m))
        })?;
        Ok((queue, *keys.public(0).unwrap()))
    })
    .join()
    .unwrap()?;
    let done = queue.wait().unwrap();
    let signatures = done.result?;
    let verdicts = libaccel::verify(
        signatures
            .iter()
            .zip(&done.batch)
            .map(|(s, m)| (&key, s, m)),
    )?;

    assert_eq!((verdicts.len(), verdicts.invalid_count()), (300, 0));
    Ok(())
}

#[test]
fn entries_and_the_policy_reach_the_job() -> Result<()> {
    let (bytes, _) = generate("--format entries --transactions 100");
    let mut queue = Queue::new(&context().with_policy(Policy::Zip215))?;

    queue.submit_entries(bytes, [0; 32], |bytes, list| {
        let entries = libaccel::parse_entries(bytes)?;
        entries
            .iter()
            .try_for_each(|e| list.push(e.num_hashes, e.hash, &e.signatures))
    })?;
    let links = queue.wait().unwrap().result?;
    assert!(links.all_valid() && links.len() > 64);
    queue.submit_verify(vec![0; 64], |zeros, list| {
        list.push(&zeros[..32], zeros, "")
    })?;
    assert!(queue.wait().unwrap().result?.all_valid());
    Ok(())
}

#[test]
fn a_cancelled_or_refused_job_gives_its_batch_back() -> Result<()> {
    let mut queue = Queue::new(&own_pool()?)?;
    let refused = queue
        .submit_verify("short", |b, list| list.push(b, b, b))
        .unwrap_err();
    let panicked = catch_unwind(AssertUnwindSafe(|| {
        queue.submit_verify("", |_, _| panic!())
    }));

    assert!(matches!(
        (refused.batch, refused.error),
        ("short", Error::Length { .. })
    ));
    assert!(panicked.is_err() && queue.is_empty());
    let ticket = submit_long(&mut queue, "long")?;
    assert!(queue.wait_timeout(Duration::from_nanos(1)).is_none());
    assert!(queue.cancel(ticket));
    let done = queue.wait_timeout(Duration::MAX).unwrap();
    assert_eq!((done.batch, done.result), ("long", Err(Error::Cancelled)));
    assert!(!queue.cancel(ticket));
    Ok(())
}

#[test]
fn dropping_frees_the_batches_and_forgetting_does_not() -> Result<()> {
    let (context, batch) = (own_pool()?, Arc::new([0u8; 64]));
    let (mut dropped, mut forgotten) = (Queue::new(&context)?, Queue::new(&context)?);

    submit_long(&mut dropped, batch.clone())?;
    assert_eq!(Arc::strong_count(&batch), 2);
    drop(dropped);
    assert_eq!(Arc::strong_count(&batch), 1);
    forgotten.submit_verify(batch.clone(), |b, list| list.push(&b[..32], &b[..], ""))?;
    mem::forget(forgotten);
    drop(context);
    assert_eq!(Arc::strong_count(&batch), 2);
    Ok(())
}
