// SPDX-License-Identifier: MIT

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use libaccel::{audit, shred, Context, Error, Keys, LogLevel, Queue, Result, Verdicts};

use crate::support::{generate, indexes, transactions_of};

fn counter(context: &Context, name: &str) -> u64 {
    context
        .counters()
        .find(|counter| counter.0 == name)
        .expect(name)
        .1
}

#[test]
fn handles_cross_threads() {
    fn shareable<T: Send + Sync>() {}

    shareable::<(Context, Keys, Queue<Vec<u8>>, Verdicts, Error)>();
    shareable::<(shred::Verifier, shred::Slot, audit::Auditor, audit::Block)>();
}

#[test]
fn the_crate_has_the_version_of_the_library() {
    assert_eq!(libaccel::version(), env!("CARGO_PKG_VERSION"));
}

#[test]
fn options_take_effect() -> Result<()> {
    let builder = Context::builder()
        .backend("portable")
        .threads(3)
        .known_keys(0);
    let context = builder
        .device_timeout(Duration::MAX)
        .device_memory(1 << 24)
        .build()?;

    assert_eq!((context.cpu_backend(), context.threads()), ("portable", 3));
    assert!(context
        .components()
        .any(|part| part.name == "portable" && part.in_use));
    assert_eq!(
        context
            .verify([(&[0; 32], &[0; 64], ""); 3])?
            .invalid_count(),
        3
    );
    assert_eq!(counter(&context, "verify_signatures"), 3);
    assert_eq!(
        Context::builder().no_counters().build()?.counters().count(),
        0
    );
    Ok(())
}

#[test]
fn an_error_names_its_own_cause() {
    let error = |builder: libaccel::ContextBuilder| builder.build().unwrap_err().to_string();

    assert!(error(Context::builder().backend("abacus")).contains("back end"));
    assert!(error(Context::builder().backend("cpu\0")).contains("NUL"));
    assert!(error(Context::builder().device_memory(1)).starts_with("device_memory"));
    assert!(error(Context::builder().threads(5000)).starts_with("5000 threads"));
}

#[test]
fn a_logger_may_panic_and_is_dropped_with_its_context() -> Result<()> {
    let lines = Arc::new(Mutex::new(Vec::new()));
    let sink = lines.clone();
    let builder = Context::builder().backend("cpu").log(move |level, line| {
        sink.lock().unwrap().push((level, line.to_owned()));
        panic!("the logger fails");
    });
    let context = builder.build()?;
    let cause = context
        .hash_chains([([0; 32], u64::MAX)])
        .unwrap_err()
        .to_string();

    assert_eq!(
        lines.lock().unwrap().last(),
        Some(&(LogLevel::Error, cause))
    );
    assert_eq!(context.hash_chains([([9; 32], 0)])?, [[9; 32]]);
    drop(context);
    assert_eq!(Arc::strong_count(&lines), 1);
    Ok(())
}

#[test]
fn many_small_threads_share_one_context() -> Result<()> {
    let (bytes, spoiled) = generate("--format entries --transactions 600 --spoil 5");
    let transactions = transactions_of(&bytes);

    for context in [Context::new()?, Context::builder().no_threads().build()?] {
        let check = || {
            let verdicts = context.verify_transactions(&transactions).unwrap();
            assert_eq!(indexes(verdicts.invalid()), spoiled);
        };

        thread::scope(|scope| {
            for _ in 0..4 {
                thread::Builder::new()
                    .stack_size(64 << 10)
                    .spawn_scoped(scope, check)
                    .unwrap();
            }
        });
    }
    Ok(())
}

#[test]
#[ignore = "needs a CUDA driver"]
fn the_gpu_gives_the_same_verdicts() -> Result<()> {
    let (bytes, spoiled) = generate("--format entries --transactions 300 --spoil 5");
    let context = Context::builder().backend("cuda").build()?;
    let verdicts = context.verify_transactions(transactions_of(&bytes))?;

    assert!(context.start_gpus()? > 0);
    assert_eq!(indexes(verdicts.invalid()), spoiled);
    Ok(())
}
