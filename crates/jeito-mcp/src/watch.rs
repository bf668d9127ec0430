//! Keeps the shelf current.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant, SystemTime};

use jeito_core::{DEBRIS, Reason, Rule};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use crate::shelf::Shelf;
use crate::snapshot::{Snapshot, handle, outline};
use crate::stamp::hash;
use crate::survey::{self, Survey};

/// The first answers go before the watches, which have to visit every folder.
const HEAD_START: Duration = Duration::from_millis(200);
/// An editor saves in a burst of events, which is over after this much silence.
const QUIET: Duration = Duration::from_millis(50);
const LONGEST_BURST: Duration = Duration::from_millis(500);
/// Some file systems, such as NFS, report no events.
const RESCAN: Duration = Duration::from_secs(30);
const RESCAN_WITHOUT_WATCHES: Duration = Duration::from_secs(2);
/// However large the library, idle rescans take at most one part in this many of the time.
const IDLE_SHARE: u32 = 50;

/// Follows the files on a thread of its own, which ends some time after the shelf is dropped.
pub(crate) fn start(shelf: &Arc<Shelf>) -> std::io::Result<()> {
    let (shelf, first) = (Arc::downgrade(shelf), shelf.newest());
    survey::library(&first);
    std::thread::Builder::new().name("watch".to_owned()).spawn(move || follow(&shelf, first)).map(drop)
}

fn follow(shelf: &Weak<Shelf>, first: Arc<Snapshot>) {
    std::thread::sleep(HEAD_START);
    let (wake, woken) = mpsc::sync_channel(1);
    let (mut lists, mut plan, mut survey) = (Lists::of(&first), Plan::of(&first), Survey::default());
    let mut watcher = plan.watch(&first, &wake);
    drop(first);
    let mut was_woken = false;
    while let Some(shelf) = shelf.upgrade() {
        let start = Instant::now();
        let Ok(snapshot) = shelf.fresh().inspect_err(|reason| shelf.log.say(None, reason)) else { return };
        let cost = start.elapsed();
        let last = std::mem::replace(&mut lists, Lists::of(&snapshot));
        shelf.versions.send_modify(|versions| {
            versions.tools += u64::from(lists.catalog != last.catalog);
            versions.prompts += u64::from(lists.prompts != last.prompts);
            // Any bundled file is a part of its skill's entry.
            versions.resources += u64::from(was_woken || lists.resources != last.resources);
        });
        let next = Plan::of(&snapshot);
        if next != plan {
            // What changed before the new watches were in place shows in the next snapshot.
            (watcher, plan, was_woken) = (next.watch(&snapshot, &wake), next, false);
            continue;
        }
        survey.update(&snapshot);
        drop((snapshot, shelf));
        let rescan = if watcher.is_some() { RESCAN } else { RESCAN_WITHOUT_WATCHES };
        was_woken = wait(&woken, rescan.max(cost * IDLE_SHARE));
    }
}

/// Whether there was an edit.
fn wait(woken: &Receiver<()>, longest: Duration) -> bool {
    let is_woken = woken.recv_timeout(longest).is_ok();
    let start = Instant::now();
    while is_woken && start.elapsed() < LONGEST_BURST && woken.recv_timeout(QUIET).is_ok() {}
    is_woken
}

/// A hash of each list. A needless notice about the tools would cost a client its prompt cache.
struct Lists {
    catalog: u64,
    prompts: u64,
    resources: u64,
}

impl Lists {
    fn of(snapshot: &Snapshot) -> Self {
        let closed =
            snapshot.after(None).filter(|skill| snapshot.was_closed(skill) && skill.standing.is_offered());
        let closed = hash((closed.map(handle).collect::<Vec<_>>(), snapshot.permissions.fault.is_some()));
        let prompts = snapshot.after(None).filter(|skill| !skill.fields.model_only).fold(0, |sum, skill| {
            hash((
                sum,
                handle(skill),
                &skill.description,
                &skill.fields.arguments,
                &skill.fields.argument_hint,
            ))
        });
        Self {
            catalog: hash((snapshot.library.catalog().text, closed)),
            prompts,
            resources: hash((outline(&snapshot.library), closed)),
        }
    }
}

/// What to watch.
#[derive(PartialEq, Eq)]
struct Plan {
    /// The real paths that matter, whether or not they exist.
    targets: Vec<PathBuf>,
    /// For each folder to watch: whether at any depth, and when it was made, since a watch dies with its folder.
    folders: BTreeMap<PathBuf, (bool, Option<SystemTime>)>,
}

impl Plan {
    fn of(snapshot: &Snapshot) -> Self {
        let inputs = &snapshot.inputs;
        let skills = snapshot.after(None).flat_map(|skill| skill.dir().into_iter().chain([&*skill.path]));
        let mut trees: Vec<PathBuf> = inputs
            .folders
            .iter()
            .map(PathBuf::as_path)
            .chain(skills)
            .filter_map(|path| path.canonicalize().ok())
            .collect();
        trees.sort();
        trees.dedup_by(|inner, outer| inner.starts_with(outer));
        let mut targets: Vec<PathBuf> = inputs
            .folders
            .iter()
            .chain(&inputs.settings)
            .flat_map(|path| [Some(located(path)), path.canonicalize().ok()])
            .flatten()
            .collect();
        targets.extend(trees.iter().cloned());
        targets.sort();
        targets.dedup();
        trees.retain(|tree| tree.is_dir());
        // The folder above a target sees it come and go.
        let above = targets.iter().filter_map(|target| target.ancestors().skip(1).find(|dir| dir.is_dir()));
        let above =
            above.filter(|dir| trees.iter().all(|tree| !dir.starts_with(tree))).map(|dir| (dir, false));
        let folders = above.chain(trees.iter().map(|tree| (tree.as_path(), true)));
        let folders = folders
            .map(|(dir, is_deep)| {
                (dir.to_owned(), (is_deep, dir.metadata().and_then(|it| it.created()).ok()))
            })
            .collect();
        Self { targets, folders }
    }

    fn watch(&self, snapshot: &Snapshot, wake: &SyncSender<()>) -> Option<RecommendedWatcher> {
        let (targets, wake) = (self.targets.clone(), wake.clone());
        let on_event = move |event: notify::Result<Event>| {
            let is_idle = |event: &Event| {
                matches!(event.kind, EventKind::Access(_))
                    || !(event.need_rescan() || event.paths.iter().any(|path| matters(path, &targets)))
            };
            if !event.as_ref().is_ok_and(is_idle) {
                _ = wake.try_send(());
            }
        };
        let config = notify::Config::default()
            .with_follow_symlinks(false)
            .with_event_kinds(notify::EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(on_event, config).and_then(|mut watcher| {
            for (dir, (is_deep, _)) in &self.folders {
                watcher.watch(
                    dir,
                    if *is_deep { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive },
                )?;
            }
            Ok(watcher)
        });
        watcher
            .inspect_err(|error| {
                let message =
                    format!("the files cannot be watched, so they are searched every few seconds: {error}");
                snapshot.log.say(
                    None,
                    &Reason::new(
                        Rule::UnreadableFile,
                        message,
                        "check the folder's mode, or raise fs.inotify.max_user_watches",
                    ),
                );
            })
            .ok()
    }
}

/// `path` as events name it: with the links resolved in the part above it that exists.
fn located(path: &Path) -> PathBuf {
    let real = |dir: &Path| Some(dir.canonicalize().ok()?.join(path.strip_prefix(dir).ok()?));
    path.ancestors().skip(1).find_map(real).unwrap_or_else(|| path.to_owned())
}

fn matters(path: &Path, targets: &[PathBuf]) -> bool {
    let is_debris = |within: &Path| within.iter().any(|part| DEBRIS.iter().any(|name| part == *name));
    targets.iter().any(|target| {
        target.starts_with(path) || path.strip_prefix(target).is_ok_and(|within| !is_debris(within))
    })
}
