// SPDX-License-Identifier: MIT
//! Verifies the transactions in a file of entry batches, and the links between its entries:
//!
//! ```sh
//! accel gen --format entries --spoil 2 >slot.bin
//! cargo run --release --example verify_entries slot.bin
//! ```

use std::error::Error;
use std::process::ExitCode;
use std::{env, fs};

fn all_valid() -> Result<bool, Box<dyn Error>> {
    let bytes = fs::read(
        env::args_os()
            .nth(1)
            .ok_or("name a file of entry batches")?,
    )?;
    let entries = libaccel::parse_entries(&bytes)?;
    let (first, rest) = entries.split_first().ok_or("the file has no entries")?;
    let transactions = libaccel::verify_transactions(entries.iter().flat_map(|e| &e.transactions))?;
    let links = rest.iter().map(|e| (e.num_hashes, &e.hash, &e.signatures));
    let links = libaccel::verify_entries(first.hash, links)?;

    for (index, reason) in transactions.invalid() {
        println!("transaction {index}: {reason}");
    }
    for (index, reason) in links.invalid() {
        println!("entry {}: {reason}", index + 1);
    }
    println!(
        "checked {} transactions and {} links; the hash before the first entry is not known",
        transactions.len(),
        links.len()
    );
    Ok(transactions.all_valid() && links.all_valid())
}

fn main() -> ExitCode {
    match all_valid() {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            eprintln!("verify_entries: {error}");
            ExitCode::from(2)
        }
    }
}
