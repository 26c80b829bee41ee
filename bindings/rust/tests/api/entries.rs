// SPDX-License-Identifier: MIT

use libaccel::{parse_entries, verify_entries, Error, Fault, Reason, Result};

use crate::support::{context, generate, hex};

#[test]
fn a_changed_signature_breaks_one_link() -> Result<()> {
    let (bytes, _) = generate("--format entries --transactions 200");
    let mut entries = parse_entries(&bytes)?;
    let changed = entries
        .iter()
        .rposition(|e| !e.signatures.is_empty())
        .unwrap();
    entries[changed].signatures[0][5] ^= 1;
    let links = || {
        entries
            .iter()
            .map(|e| (e.num_hashes, &e.hash, &e.signatures))
    };
    let invalid: Vec<_> = verify_entries([0; 32], links())?.invalid().collect();

    assert_eq!(invalid, [(changed, Reason::HASH_MISMATCH)]);
    assert!(!verify_entries([1; 32], links().take(1))?.all_valid());
    Ok(())
}

#[test]
fn wrong_lengths_are_errors() {
    let bytes = [0; 64];
    let error = |start, hash, signature| {
        let links = [(1, &bytes[..hash], [&bytes[..signature]])];
        verify_entries(&bytes[..start], links)
            .unwrap_err()
            .to_string()
    };

    assert_eq!(error(0, 32, 64), "the start hash has 0 bytes, not 32");
    assert_eq!(error(32, 33, 64), "item 0: the hash has 33 bytes, not 32");
    assert_eq!(
        error(32, 32, 63),
        "item 0: the signature has 63 bytes, not 64"
    );
}

#[test]
fn a_batch_that_is_cut_anywhere_is_an_error() -> Result<()> {
    let (bytes, _) = generate("--format entries --transactions 200");
    let first_end = (1..bytes.len())
        .find(|&n| parse_entries(&bytes[..n]).is_ok())
        .unwrap();
    let stated_count = u64::from_le_bytes(bytes[..8].try_into().unwrap());

    assert_eq!(
        parse_entries(&bytes[..first_end])?.len() as u64,
        stated_count
    );
    for cut in 1..first_end {
        let error = parse_entries(&bytes[..cut]).unwrap_err();
        assert!(
            matches!(error, Error::Malformed { fault: Fault::CUT_OFF, offset } if offset <= cut)
        );
    }
    assert!(matches!(
        parse_entries(&[0xff; 100]),
        Err(Error::Malformed {
            fault: Fault::TOO_MANY_ENTRIES,
            offset: 0
        })
    ));
    Ok(())
}

#[test]
fn chains_are_repeated_sha256() -> Result<()> {
    let once = hex("66687aadf862bd776c8fc18b8e9f8e20089714856ee233b3902a591d0d5f2925");
    let twice = hex("2b32db6c2c0a6235fb1397e8225ea85e0f0e6e8c7b126d0016ccbde0e667151e");
    let hashes = context().hash_chains([([0; 32], 2), ([0; 32], 1)])?;

    assert_eq!(hashes.concat(), [twice, once].concat());
    Ok(())
}
