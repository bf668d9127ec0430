//! Measures a job's processes through a `/proc` folder.

use std::fs;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub(crate) struct Usage {
    pub(crate) memory_bytes: u64,
    pub(crate) tasks: u64,
}

/// The folder of each process that `proc` lists.
pub(crate) fn processes(proc: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(proc).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name().as_encoded_bytes()[0].is_ascii_digit()).map(|entry| entry.path())
}

/// Counts memory in use, not address space, which Node and the JVM reserve by the gigabyte.
pub(crate) fn measure(processes: impl Iterator<Item = PathBuf>, memory_limit: u64) -> Usage {
    let mut usage = Usage::default();
    let mut sizes = Vec::new();
    for process in processes {
        usage.tasks += total(&process.join("status"), &["Threads:"]).unwrap_or(0);
        // Once the main thread has ended, only the other threads report the memory.
        let threads = std::iter::once_with(|| self::processes(&process.join("task"))).flatten();
        sizes.extend(std::iter::once(process.clone()).chain(threads).find_map(|task| {
            total(&task.join("status"), &["RssAnon:", "RssShmem:", "VmSwap:"]).map(|size| (task, size * 1024))
        }));
    }
    usage.memory_bytes = sizes.iter().map(|(_, size)| size).sum();
    if usage.memory_bytes > memory_limit {
        // That counted pages shared after a fork many times. The exact figure is slower to read.
        let exact = |(task, size): &(PathBuf, u64)| {
            let share = total(&task.join("smaps_rollup"), &["Pss_Anon:", "Pss_Shmem:", "SwapPss:"]);
            share.map_or(*size, |share| share * 1024)
        };
        usage.memory_bytes = sizes.iter().map(exact).sum();
    }
    usage
}

/// The sum of the numbers that follow `labels` in a file of `/proc`.
pub(crate) fn total(file: &Path, labels: &[&str]) -> Option<u64> {
    let bytes = fs::read(file).ok()?;
    let number = |line: &str| {
        labels.iter().find_map(|label| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
    };
    String::from_utf8_lossy(&bytes).lines().filter_map(number).reduce(|sum: u64, next| sum + next)
}
