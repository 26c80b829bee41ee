// SPDX-License-Identifier: MIT
//! A program of its own, since it counts the threads of the process and sets the global context.

use libaccel::{Context, Keys, Queue, Result};

fn thread_count() -> usize {
    std::fs::read_dir("/proc/self/task").unwrap().count()
}

#[test]
fn a_global_context_without_threads_starts_none() -> Result<()> {
    let before = thread_count();
    Context::builder()
        .no_threads()
        .build()?
        .set_global()
        .unwrap();
    let context = Context::global()?;
    let keys = Keys::from_seeds(context, [&[1; 32]])?;
    let key = *keys.public(0).unwrap();
    let messages: Vec<_> = (0..5000u32).map(u32::to_le_bytes).collect();
    let signatures = context.sign(&keys, messages.iter().map(|message| (0, message)))?;
    let items = || signatures.iter().zip(&messages).map(|(s, m)| (&key, s, m));
    let mut queue = Queue::new(context)?;

    assert!(libaccel::verify(items())?.all_valid());
    queue.submit_verify((key, signatures[0]), |b, list| {
        list.push(&b.0, &b.1, &[0; 4])
    })?;
    assert!(queue
        .poll()
        .expect("submitting does the work")
        .result?
        .all_valid());
    assert_eq!(context.start_gpus()?, 0);
    assert_eq!(thread_count(), before);
    assert!(context.clone().set_global().is_err());

    let pooled = Context::builder().backend("cpu").threads(2).build()?;
    assert!(pooled.verify(items())?.all_valid());
    assert!(thread_count() > before, "the count does show a pool");
    Ok(())
}
