// SPDX-License-Identifier: MIT

use libaccel::{Error, Fault, Reason, Result, Transaction, Version};

use crate::support::{context, generate, indexes, transactions_of};

#[test]
fn finds_exactly_the_spoiled_among_many() -> Result<()> {
    let (bytes, spoiled) = generate("--format entries --transactions 50000 --spoil 40");
    let transactions = transactions_of(&bytes);
    let verdicts = libaccel::verify_transactions(&transactions)?;

    assert_eq!((verdicts.len(), verdicts.invalid_count()), (50000, 40));
    assert_eq!(indexes(verdicts.invalid()), spoiled);
    Ok(())
}

#[test]
fn a_parsed_transaction_lists_its_signatures() -> Result<()> {
    let (bytes, _) = generate("--format entries --transactions 500");
    let parsed = transactions_of(&bytes).into_iter().map(Transaction::parse);
    let parsed = parsed.collect::<Result<Vec<_>>>()?;
    let entries = libaccel::parse_entries(&bytes)?;
    let items = || parsed.iter().flat_map(Transaction::signatures);

    assert!(libaccel::verify(items())?.all_valid());
    assert!(items()
        .map(|item| item.1)
        .eq(entries.iter().flat_map(|e| &e.signatures)));
    assert_eq!(
        items().next().map(|i| (i.1, i.2)),
        Some((parsed[0].id(), parsed[0].message()))
    );
    for version in [Version::Legacy, Version::Number(0), Version::Number(1)] {
        assert!(parsed.iter().any(|tx| tx.version() == version));
    }
    Ok(())
}

#[test]
fn details_say_what_is_wrong() -> Result<()> {
    let (bytes, _) = generate("--format entries --transactions 50");
    let good = transactions_of(&bytes)
        .into_iter()
        .find(|tx| tx[0] == 1)
        .unwrap();
    let (mut unsigned, padded) = (good.to_vec(), [good, &[0]].concat());
    unsigned[1..65].fill(0);
    let (verdicts, details) = context().explain_transactions([good, &unsigned, &padded, &[]])?;
    let details: Vec<_> = details
        .iter()
        .map(|d| (d.fault, d.failed, d.missing))
        .collect();
    let (trailing, cut_off) = (Some(Fault::TRAILING_BYTES), Some(Fault::CUT_OFF));

    assert_eq!(
        verdicts.reasons(),
        [
            Reason::VALID,
            Reason::NOT_SIGNED,
            Reason::MALFORMED,
            Reason::MALFORMED
        ]
    );
    assert_eq!(
        details,
        [
            (None, 0, 0),
            (None, 1, 1),
            (trailing, 0, 0),
            (cut_off, 0, 0)
        ]
    );
    assert!(matches!(
        Transaction::parse(&padded),
        Err(Error::Malformed {
            fault: Fault::TRAILING_BYTES,
            ..
        })
    ));
    Ok(())
}
