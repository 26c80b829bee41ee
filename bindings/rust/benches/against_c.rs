// SPDX-License-Identifier: MIT
//! Times each call through the crate, beside the same call in C with its arrays made beforehand,
//! and checks that the two give the same results.
//!
//! Usage: `against_c [THREADS]`, where 0, the default, is the caller's thread alone. It times a
//! million generated transactions and, if `$ACCEL_TEST_DATA` is set, a real slot.

use std::fmt::Debug;
use std::time::Instant;
use std::{env, mem, ptr};

use libaccel::{
    shred, Context, Entry, Key, Keys, Outcome, Result, Signature, Transaction, Verdicts,
};

#[allow(dead_code)]
#[path = "../tests/api/support.rs"]
mod support;
#[rustfmt::skip]
#[allow(dead_code, non_camel_case_types, clippy::all)]
#[path = "../src/sys.rs"]
mod sys;

/// A context for each side, so that neither gains from the other's key tables.
struct Sides {
    rust: Context,
    c: *mut sys::accel_ctx,
}

/// The seconds of one call through C and one through Rust.
type Times = (f64, f64);

fn timed<T>(call: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = call();

    (start.elapsed().as_secs_f64(), result)
}

/// The second to run finds the input in the cache, so they take turns at being first.
fn both<C, R>(round: usize, c: impl FnOnce() -> C, rust: impl FnOnce() -> R) -> (Times, C, R) {
    let (c, rust) = if round & 1 == 0 {
        (timed(c), timed(rust))
    } else {
        let rust = timed(rust);
        (timed(c), rust)
    };

    ((c.0, rust.0), c.1, rust.1)
}

/// `c` runs the job with the verdicts that it is given.
fn judged<R: Outcome + Debug>(
    round: usize,
    count: usize,
    c: impl FnOnce(*mut u8) -> i32,
    rust: impl FnOnce() -> Result<Verdicts<R>>,
) -> Times {
    let mut expected = vec![2; count];
    let (times, invalid, verdicts) = both(round, || c(expected.as_mut_ptr()), rust);
    let verdicts = verdicts.unwrap();

    assert_eq!(verdicts.invalid_count() as i32, invalid);
    assert!(verdicts.iter().map(u8::from).eq(expected));
    times
}

macro_rules! job {
    ($name:ident { $($member:ident: $value:expr),* }) => {
        &sys::$name { size: mem::size_of::<sys::$name>(), $($member: $value,)* ..Default::default() }
    };
}

// SAFETY, throughout: each job points to arrays of its count, which outlive the call.
impl Sides {
    fn new(threads: u32) -> Result<Self> {
        let (builder, flags) = match threads {
            0 => (Context::builder().no_threads(), sys::ACCEL_CTX_NO_THREADS),
            _ => (Context::builder().threads(threads), 0),
        };
        let (rust, mut c) = (builder.build()?, ptr::null_mut());
        let options = job!(accel_ctx_opts {
            threads: threads,
            flags: flags.into()
        });

        assert_eq!(unsafe { sys::accel_ctx_create(options, &mut c) }, 0);
        assert_eq!(
            unsafe { sys::accel_ctx_start_gpus(c) } as usize,
            rust.start_gpus()?
        );
        Ok(Self { rust, c })
    }

    fn transactions(&self, round: usize, items: &[&[u8]]) -> Times {
        let raw = items.iter().map(|tx| sys::accel_tx_bytes {
            data: tx.as_ptr(),
            length: tx.len(),
        });
        let raw: Vec<_> = raw.collect();
        let c = |verdicts| unsafe {
            let job = job!(accel_transactions_job {
                count: raw.len(),
                transactions: raw.as_ptr(),
                verdicts: verdicts
            });
            sys::accel_verify_transactions(self.c, job)
        };

        judged(round, items.len(), c, || {
            self.rust.verify_transactions(items)
        })
    }

    fn signatures(&self, round: usize, items: &[(&Key, &Signature, &[u8])]) -> Times {
        let raw = items
            .iter()
            .map(|(key, signature, message)| sys::accel_sig {
                key: key.as_ptr(),
                signature: signature.as_ptr(),
                message: message.as_ptr(),
                message_length: message.len(),
            });
        let raw: Vec<_> = raw.collect();
        let c = |verdicts| unsafe {
            let job = job!(accel_verify_job {
                count: raw.len(),
                sigs: raw.as_ptr(),
                verdicts: verdicts
            });
            sys::accel_verify(self.c, job)
        };

        judged(round, items.len(), c, || {
            self.rust.verify(items.iter().copied())
        })
    }

    fn links(&self, round: usize, entries: &[Entry]) -> Times {
        let (start, rest) = (&entries[0].hash, &entries[1..]);
        let raw = rest.iter().map(|entry| sys::accel_entry {
            num_hashes: entry.num_hashes,
            hash: entry.hash,
            signatures: entry.signatures.as_ptr().cast(),
            signature_count: entry.signatures.len(),
        });
        let raw: Vec<_> = raw.collect();
        let links = rest.iter().map(|e| (e.num_hashes, &e.hash, &e.signatures));
        let c = |verdicts| unsafe {
            let job = job!(accel_entries_job {
                count: raw.len(),
                start: start.as_ptr(),
                entries: raw.as_ptr(),
                verdicts: verdicts
            });
            sys::accel_poh_entries(self.c, job)
        };

        judged(round, rest.len(), c, || {
            self.rust.verify_entries(start, links)
        })
    }

    /// With new verifiers, which remember no signature.
    fn shreds(&self, round: usize, leader: &Key, packets: &[Vec<u8>]) -> Times {
        let raw = packets.iter().map(|p| sys::accel_shred_packet {
            bytes: p.as_ptr(),
            length: p.len(),
        });
        let raw: Vec<_> = raw.collect();
        let (mut in_rust, mut in_c) = (shred::Verifier::new(&self.rust).unwrap(), ptr::null_mut());
        assert_eq!(
            unsafe { sys::accel_shred_verifier_create(self.c, &mut in_c) },
            0
        );
        let c = |verdicts| unsafe {
            let job = job!(accel_shreds_job {
                count: raw.len(),
                packets: raw.as_ptr(),
                verdicts: verdicts,
                leaders: leader.as_ptr(),
                leader_count: 1,
                first_slot: support::REAL_SLOT
            });
            sys::accel_verify_shreds(in_c, job)
        };
        let times = judged(round, raw.len(), c, || {
            in_rust.verify(packets, |_| Some(leader))
        });

        unsafe { sys::accel_shred_verifier_destroy(in_c) };
        times
    }

    fn sign(&self, round: usize, messages: &[&[u8]]) -> Times {
        let raw = messages.iter().map(|message| sys::accel_sign_item {
            message: message.as_ptr(),
            message_length: message.len(),
            key: 0,
        });
        let raw: Vec<_> = raw.collect();
        let (seed, mut c_keys, mut expected) = ([1; 32], ptr::null_mut(), vec![1; 64 * raw.len()]);
        let keys = Keys::from_seeds(&self.rust, [&seed]).unwrap();
        let format = sys::ACCEL_SECRET_SEED;
        assert_eq!(
            unsafe { sys::accel_keys_create(self.c, format, &seed.as_ptr(), 1, &mut c_keys) },
            0
        );
        let c = || unsafe {
            let job = job!(accel_sign_job {
                count: raw.len(),
                keys: c_keys,
                items: raw.as_ptr(),
                signatures: expected.as_mut_ptr()
            });
            sys::accel_sign(self.c, job)
        };
        let rust = || {
            self.rust
                .sign(&keys, messages.iter().map(|message| (0, message)))
        };
        let (times, unsigned, signatures) = both(round, c, rust);

        assert!(unsigned == 0 && signatures.unwrap().concat() == expected);
        unsafe { sys::accel_keys_destroy(c_keys) };
        times
    }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();

    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// Each round takes the next `size` items, and starts again when they run out.
fn report<T>(name: &str, all: &[T], size: usize, run: impl Fn(usize, &[T]) -> Times) {
    let rounds = (200_000 / size).clamp(2, 2000) & !1;
    let inputs = all.chunks_exact(size).cycle().take(rounds).enumerate();
    let times: Vec<_> = inputs.map(|(round, items)| run(round, items)).collect();
    // A pair of rounds has each side first once.
    let pairs = || {
        times
            .chunks(2)
            .map(|pair| (pair[0].0 + pair[1].0, pair[0].1 + pair[1].1))
    };

    println!(
        "{name:<24} {size:>8} {:>12.1} {:>12.1} {:>10.1}% {:>12.2}",
        median(pairs().map(|(c, _)| c)) * 5e5,
        median(pairs().map(|(_, rust)| rust)) * 5e5,
        median(pairs().map(|(c, rust)| c / rust)) * 100.0,
        median(pairs().map(|(c, rust)| rust - c)) * 5e5,
    );
}

fn signatures_of<'a>(transactions: &[&'a [u8]]) -> Vec<(&'a Key, &'a Signature, &'a [u8])> {
    let parsed = transactions
        .iter()
        .map(|&tx| Transaction::parse(tx).unwrap());

    parsed.flat_map(|tx| tx.signatures()).collect()
}

fn generated(sides: &Sides) -> Result<()> {
    let (bytes, spoiled) =
        support::generate("--format entries --slots 100 --transactions 1000000 --spoil 10");
    let transactions = support::transactions_of(&bytes);
    let signatures = signatures_of(&transactions);

    for size in [1, 64, 4096, 1_000_000] {
        report("transactions", &transactions, size, |r, items| {
            sides.transactions(r, items)
        });
        report("signatures", &signatures, size, |r, items| {
            sides.signatures(r, items)
        });
    }
    for size in [1, 4096] {
        report("signing", &transactions, size, |r, items| {
            sides.sign(r, items)
        });
    }
    assert_eq!(
        support::indexes(sides.rust.verify_transactions(transactions)?.invalid()),
        spoiled
    );
    Ok(())
}

fn real(sides: &Sides) -> Result<()> {
    let (bytes, (leader, shreds)) = (support::real_entries(), support::real_shreds());
    let (entries, transactions) = (
        libaccel::parse_entries(&bytes)?,
        support::transactions_of(&bytes),
    );
    let signatures = signatures_of(&transactions);

    report(
        "real slot: transactions",
        &transactions,
        3177,
        |r, items| sides.transactions(r, items),
    );
    report("real slot: signatures", &signatures, 3195, |r, items| {
        sides.signatures(r, items)
    });
    report("real slot: entries", &entries, 881, |r, items| {
        sides.links(r, items)
    });
    report("real slot: shreds", &shreds, 2047, |r, items| {
        sides.shreds(r, &leader, items)
    });
    Ok(())
}

fn main() -> Result<()> {
    let threads = env::args().skip(1).find(|argument| argument != "--bench");
    let sides = Sides::new(threads.map_or(0, |text| text.parse().expect("a number of threads")))?;

    println!(
        "call                        items        C, us     Rust, us  of C's rate    added, us"
    );
    if env::var_os("ACCEL_TEST_DATA").is_some() {
        real(&sides)?;
    }
    generated(&sides)
}
