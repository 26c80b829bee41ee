// SPDX-License-Identifier: MIT

use libaccel::{key_is_valid, Error, Keys, Policy, Reason, Result};

use crate::support::{context, data, hex};

// RFC 8032, 7.1, test 2.
const SEED: &str = "4ccd089b28ff96da9db6c346ec114e0f5b8a319f35aba624da8cf6ed4fb8a6fb";
const KEY: &str = "3d4017c3e843895a92b70aa74d1b7ebc9c982ccf2ec4968cc0cd55f12af4660c";
const SIGNATURE: &str = "92a009a9f0d4cab8720e820b5f642540a2b27b5416503f8fb3762223ebdb69da\
                         085ac1e43e15996e458f3613d0f11d8c387b2eaeb4302aeeb00d291612bb0c00";

#[test]
fn signs_and_verifies_as_the_rfc_does() -> Result<()> {
    let keys = Keys::from_seeds(context(), [&vec![0; 32], &hex(SEED)])?;
    let (key, signature) = (hex(KEY), hex(SIGNATURE));
    let verdicts = libaccel::verify([(&key, &signature, "r"), (&key, &signature, "")])?;

    assert_eq!((keys.len(), keys.public(2)), (2, None));
    assert_eq!(keys.public(1).unwrap()[..], key);
    assert_eq!(context().sign(&keys, [(1, "r")])?[0][..], signature);
    assert_eq!(
        verdicts.reasons(),
        [Reason::VALID, Reason::SIGNATURE_MISMATCH]
    );
    assert_eq!(
        [0, 1, 2].map(|i| verdicts.is_valid(i)),
        [true, false, false]
    );
    assert!(!verdicts.all_valid());
    assert_eq!(format!("{keys:?}"), "Keys { .. }");
    Ok(())
}

#[test]
fn an_expanded_secret_is_taken_as_it_is() -> Result<()> {
    let mut one = [0; 64];
    one[0] = 1;
    let keys = Keys::from_expanded(context(), [&one])?;
    let base_point = hex(&format!("58{}", "66".repeat(31)));
    let signatures = context().sign(&keys, [(0, "")])?;

    assert!(libaccel::verify([(&base_point, &signatures[0], "")])?.all_valid());
    Ok(())
}

#[test]
fn wrong_lengths_and_missing_keys_are_errors() -> Result<()> {
    let bytes = [0; 65];
    let verify = |key, signature| {
        let items = [
            (&bytes[..32], &bytes[..64], ""),
            (&bytes[..key], &bytes[..signature], ""),
        ];
        libaccel::verify(items).unwrap_err().to_string()
    };
    let keys = Keys::from_seeds(context(), [&bytes[..32]])?;

    assert_eq!(verify(31, 64), "item 1: the key has 31 bytes, not 32");
    assert_eq!(verify(32, 65), "item 1: the signature has 65 bytes, not 64");
    assert!(matches!(
        Keys::from_seeds(context(), [&bytes[..64]]),
        Err(Error::Length { .. })
    ));
    assert!(matches!(
        Keys::from_expanded(context(), [&bytes[..32]]),
        Err(Error::Length { .. })
    ));
    assert_eq!(
        context().sign(&keys, [(0, ""), (1, "")]),
        Err(Error::NotSigned { index: 1 })
    );
    Ok(())
}

#[test]
fn empty_jobs_work() -> Result<()> {
    let none: [&[u8]; 0] = [];
    let keys = Keys::from_seeds(context(), none)?;

    assert!(libaccel::verify(none.map(|b| (b, b, b)))?.is_empty());
    assert!(libaccel::verify_transactions(none)?.is_empty());
    assert!(libaccel::verify_entries([0; 32], none.map(|b| (0, b, none)))?.is_empty());
    assert!(context().hash_chains(none.map(|b| (b, 0)))?.is_empty());
    assert!(context().sign(&keys, none.map(|b| (0, b)))?.is_empty());
    Ok(())
}

#[test]
fn each_handle_has_its_own_policy() -> Result<()> {
    let reason = |policy| -> Result<Reason> {
        Ok(context()
            .with_policy(policy)
            .verify([(&[0; 32], &[0; 64], "")])?
            .reasons()[0])
    };

    assert_eq!(reason(Policy::Zip215)?, Reason::VALID);
    assert_eq!(reason(Policy::Simd0376)?, Reason::KEY_SMALL_ORDER);
    assert_eq!(reason(context().policy())?, Reason::KEY_SMALL_ORDER);
    assert!(key_is_valid(hex(KEY)) && !key_is_valid([0; 32]) && !key_is_valid(&hex(KEY)[1..]));
    Ok(())
}

#[test]
#[ignore = "needs ACCEL_TEST_DATA"]
fn real_edge_cases_get_the_published_verdicts() -> Result<()> {
    let text = String::from_utf8(data("vectors/ed25519_edge.tsv")).unwrap();
    let rows: Vec<Vec<_>> = text
        .lines()
        .skip(1)
        .map(|row| row.split('\t').collect())
        .collect();
    let items: Vec<_> = rows
        .iter()
        .map(|row| [1, 2, 3].map(|i| hex(row[i])))
        .collect();

    assert_eq!(rows.len(), 1110);
    for (policy, column) in [(Policy::Strict, 4), (Policy::Zip215, 5)] {
        let items = items
            .iter()
            .map(|[key, signature, message]| (key, signature, message));
        let verdicts = context().with_policy(policy).verify(items)?;

        assert!(verdicts
            .iter()
            .eq(rows.iter().map(|row| row[column] == "1")));
    }
    Ok(())
}
