//! Lays a view out as mounts on an empty root.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, CString, OsStr};
use std::path::{Path, PathBuf};

use super::landlock::Right;
use super::step::Step;
use crate::Policy;
use crate::line_endings::CleanCopies;
use crate::view::{View, is_within};

/// Apart from `/tmp`, where a project may lie: Landlock's rights on a folder extend to mounts inside it.
const PRIVATE: &str = "/.sandbox";
pub(super) const HOME: &str = "/.sandbox/home";
pub(super) const TEMPORARY: &str = "/.sandbox/tmp";
/// Usual places for temporary files, and the private folder that stands in for each.
const SCRATCH: [(&str, &str); 2] = [("/tmp", "/.sandbox/shared"), ("/dev/shm", "/.sandbox/shm")];
const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/ptmx", "pts/ptmx"),
];
const MOST_TEMPORARY_FILES: u32 = 500_000;

const WRITABLE: u64 = libc::MOUNT_ATTR_NOSUID | libc::MOUNT_ATTR_NODEV;
const READ_ONLY: u64 = WRITABLE | libc::MOUNT_ATTR_RDONLY;

/// What a path is part of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layer {
    /// Read-only, and holds only the way to other layers.
    Empty,
    Readable,
    Writable,
    /// Temporary space, in which the job changes names by itself.
    Private,
    /// Temporary space with other layers inside it, in which the broker changes names.
    Shared,
}

pub(super) struct Layout {
    layers: BTreeMap<PathBuf, Layer>,
    copies: CleanCopies,
}

impl Layout {
    pub(super) fn of(view: &View, copies: CleanCopies) -> Self {
        let layers = [("/".into(), Layer::Empty), (PRIVATE.into(), Layer::Private)];
        let mut layout = Self { layers: layers.into(), copies };
        layout.layers.extend(view.covered_home.clone().map(|home| (home, Layer::Empty)));
        for path in &view.readable {
            let layer = if view.writable.contains(path) { Layer::Writable } else { Layer::Readable };
            if ![layer, Layer::Writable].contains(&layout.layer_of(path)) {
                layout.layers.insert(path.clone(), layer);
            }
        }
        for (folder, _) in SCRATCH.map(|(folder, private)| (Path::new(folder), private)) {
            if layout.layer_of(folder) != Layer::Empty {
                continue;
            }
            let inner = layout.layers.keys().chain([&view.working_dir]);
            let tops =
                inner.filter_map(|path| Some(folder.join(path.strip_prefix(folder).ok()?.iter().next()?)));
            let tops: Vec<PathBuf> = tops.collect();
            layout.layers.insert(folder.into(), if tops.is_empty() { Layer::Private } else { Layer::Shared });
            // Otherwise a write beside the project would seem to work, and be lost.
            for top in tops {
                layout.layers.entry(top).or_insert(Layer::Empty);
            }
        }
        layout
    }

    pub(super) fn layer_of(&self, path: &Path) -> Layer {
        path.ancestors().find_map(|folder| self.layers.get(folder).copied()).unwrap_or(Layer::Empty)
    }

    fn shows_host(&self, path: &Path) -> bool {
        matches!(self.layer_of(path), Layer::Readable | Layer::Writable)
    }

    pub(super) fn rules(&self) -> Vec<(CString, Right)> {
        let rules = self.layers.iter().filter_map(|(path, layer)| match layer {
            Layer::Empty | Layer::Readable => None,
            Layer::Writable | Layer::Shared => Some((c_string(path), Right::Contents)),
            Layer::Private => Some((c_string(path), Right::Everything)),
        });
        let devices = DEVICES.into_iter().chain(["/dev/pts"]);
        rules.chain(devices.map(|device| (c_string(device), Right::Contents))).collect()
    }

    /// The child builds the new root at `/new` of a staging folder, with the host's at `/old`.
    pub(super) fn steps(&self, view: &View, policy: &Policy) -> Vec<Step> {
        let mut plan = Plan { layout: self, steps: vec![Step::Detach], made: BTreeSet::from(["/".into()]) };
        plan.steps.extend([
            mount(c"tmpfs", c"/dev".into(), libc::MS_NODEV, ""),
            Step::Folder(c"/dev/old".into(), 0o755),
            Step::Pivot { root: c"/dev".into(), old: Some(c"old") },
            Step::Folder(c"/new".into(), 0o755),
            Step::Folder(c"/mask-folder".into(), 0),
            Step::File(c"/mask-file".into(), 0, Vec::new()),
            mount(c"tmpfs", c"/new".into(), libc::MS_NODEV, "mode=755"),
        ]);
        plan.add_private_space(view, policy.limits.memory_bytes);
        plan.add_kernel_folders();
        for (path, layer) in &self.layers {
            plan.add_layer(path, *layer);
        }
        plan.make_folder(&view.working_dir);
        for (path, text) in view.links.iter().filter(|(path, _)| !crate::view::is_reserved(path)) {
            plan.make_link(path, text);
        }
        plan.add_copies();
        plan.add_covers(view);
        let empty = self.layers.iter().filter(|(_, layer)| **layer == Layer::Empty);
        plan.steps.extend(empty.map(|(path, _)| Step::ReadOnly(new(path))));
        plan.steps.extend([
            Step::Pivot { root: c"/new".into(), old: None },
            Step::Enter(c_string(&view.working_dir)),
        ]);
        plan.steps
    }
}

struct Plan<'a> {
    layout: &'a Layout,
    steps: Vec<Step>,
    made: BTreeSet<PathBuf>,
}

impl Plan<'_> {
    /// Whether `path` is still to be made: never inside one of the host's folders, where it exists already.
    fn prepare(&mut self, path: &Path) -> bool {
        let Some(parent) = path.parent().filter(|parent| !self.layout.shows_host(parent)) else {
            return false;
        };
        if !self.made.insert(path.into()) {
            return false;
        }
        self.make_folder(parent);
        true
    }

    fn make_folder(&mut self, path: &Path) {
        if self.prepare(path) {
            self.steps.push(Step::Folder(new(path), 0o755));
        }
    }

    fn make_file(&mut self, path: &Path, text: &str) {
        if self.prepare(path) {
            self.steps.push(Step::File(new(path), 0o644, text.into()));
        }
    }

    fn make_link(&mut self, path: &Path, text: &Path) {
        if self.prepare(path) {
            self.steps.push(Step::Link { path: new(path), text: c_string(text) });
        }
    }

    fn bind_host(&mut self, path: &Path, attributes: u64) {
        if path.is_dir() {
            self.make_folder(path);
        } else {
            self.make_file(path, "");
        }
        let source = c_string(Path::new("/old").join(path.strip_prefix("/").unwrap_or(path)));
        self.steps.push(Step::Bind { source, target: new(path), attributes, is_optional: false });
    }

    fn add_private_space(&mut self, view: &View, bytes: u64) {
        // A size of zero would mean no limit.
        let options =
            format!("mode=700,size={},nr_inodes={MOST_TEMPORARY_FILES}", bytes.clamp(1 << 20, 1 << 50));
        self.make_folder(PRIVATE.as_ref());
        self.steps.push(mount(c"tmpfs", new(PRIVATE), libc::MS_NODEV, &options));
        for folder in [HOME, TEMPORARY].into_iter().chain(SCRATCH.map(|(_, private)| private)) {
            self.make_folder(folder.as_ref());
        }
        for (name, text) in &view.home_files {
            self.make_file(&Path::new(HOME).join(name), text);
        }
        let mut linked = BTreeSet::new();
        for (name, target) in &view.home_links {
            let path = Path::new(HOME).join(name);
            if !is_within(&linked, &path) && !self.made.contains(&path) {
                self.make_link(&path, target);
                linked.insert(path);
            }
        }
    }

    fn add_kernel_folders(&mut self) {
        self.make_folder("/proc".as_ref());
        // The first process is a copy of the caller, whose command line is no business of the job's.
        self.steps.push(mount(c"proc", new("/proc"), libc::MS_NODEV | libc::MS_NOEXEC, "hidepid=ptraceable"));
        self.steps.push(Step::ReadOnly(new("/proc")));
        for device in DEVICES {
            self.bind_host(device.as_ref(), READ_ONLY & !libc::MOUNT_ATTR_NODEV);
        }
        self.make_folder("/dev/pts".as_ref());
        self.steps.push(mount(c"devpts", new("/dev/pts"), libc::MS_NOEXEC, "ptmxmode=0666,max=64"));
        for (path, text) in DEVICE_LINKS {
            self.make_link(path.as_ref(), text.as_ref());
        }
    }

    fn add_layer(&mut self, path: &Path, layer: Layer) {
        match layer {
            Layer::Readable => self.bind_host(path, READ_ONLY),
            Layer::Writable => self.bind_host(path, WRITABLE),
            Layer::Empty if path.parent().is_none() => {}
            Layer::Empty => {
                self.make_folder(path);
                self.steps.push(mount(c"tmpfs", new(path), libc::MS_NODEV, "mode=755"));
            }
            Layer::Private | Layer::Shared => {
                if let Some((_, private)) = SCRATCH.iter().find(|(folder, _)| path == Path::new(folder)) {
                    self.make_folder(path);
                    let (source, target) = (new(private), new(path));
                    self.steps.push(Step::Bind { source, target, attributes: WRITABLE, is_optional: false });
                }
            }
        }
    }

    fn add_copies(&mut self) {
        for (number, (path, (mode, text))) in self.layout.copies.iter().enumerate() {
            let source = c_string(format!("/copy-{number}"));
            self.steps.extend([
                Step::File(source.clone(), *mode, text.clone()),
                Step::Bind { source, target: new(path), attributes: READ_ONLY, is_optional: true },
            ]);
        }
    }

    /// Makes what is sealed read-only, then puts something unreadable over what is masked.
    fn add_covers(&mut self, view: &View) {
        let mut cover = |source, path: &Path| {
            self.steps.push(Step::Bind {
                source,
                target: new(path),
                attributes: READ_ONLY,
                is_optional: true,
            });
        };
        let is_outermost = |paths, path: &Path| !path.parent().is_some_and(|parent| is_within(paths, parent));
        for path in view.guard.sealed.iter().filter(|path| self.layout.layer_of(path) == Layer::Writable) {
            if is_outermost(&view.guard.sealed, path) && path.exists() {
                cover(new(path), path);
            }
        }
        for path in view.masked.iter().filter(|path| self.layout.shows_host(path)) {
            if is_outermost(&view.masked, path) && path.exists() {
                cover(if path.is_dir() { c"/mask-folder" } else { c"/mask-file" }.into(), path);
            }
        }
    }
}

fn mount(kind: &'static CStr, path: CString, flags: u64, options: &str) -> Step {
    Step::Mount { kind, path, flags: flags | libc::MS_NOSUID, options: c_string(options) }
}

/// Where a path of the job's is while its root is being built.
fn new(path: impl AsRef<Path>) -> CString {
    c_string([OsStr::new("/new"), path.as_ref().as_os_str()].join(OsStr::new("")))
}

/// A text with a null byte names no file, and neither does the empty one that it becomes.
pub(super) fn c_string(text: impl AsRef<OsStr>) -> CString {
    CString::new(text.as_ref().as_encoded_bytes()).unwrap_or_default()
}
