//! Makes, moves and removes names in writable folders on a job's behalf, if the guard permits.
//!
//! Landlock denies the job all of these there, so a call that is misread or let through can only fail. That
//! is how a name stays protected while it is absent, with no placeholder in the user's folder.

use std::fs::File;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use super::connect;
use super::landlock::UnixSockets;
use super::layout::{Layer, Layout, c_string};
use super::place::Place;
use super::request::{Answer, Call, Node, Request};
use super::sys::{self, syscall};
use super::tracked::Tracked;
use crate::blame::{self, Seen};
use crate::view::guard::Change;
use crate::view::route::Route;
use crate::view::{self, View};
use crate::{Blocked, git_config, watch};

const PERMISSION_BITS: u32 = 0o1777;
const KEPT_OPEN_FLAGS: i32 =
    libc::O_ACCMODE | libc::O_APPEND | libc::O_NONBLOCK | libc::O_SYNC | libc::O_DIRECT | libc::O_NOATIME;
const DNS_PORT: u16 = 53;
/// `SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP`: hand the processor straight over, in both directions.
const WAKE_ON_THIS_PROCESSOR: u32 = 1;

/// An error is the answer too, given early.
type Verdict = Result<Answer, Answer>;

pub(super) struct Broker<'a> {
    root: &'a OwnedFd,
    view: &'a View,
    layout: &'a Layout,
    tracked: &'a Tracked,
    seen: Seen,
    unix_sockets: UnixSockets,
    has_own_server: bool,
}

impl<'a> Broker<'a> {
    pub(super) fn new(
        root: &'a OwnedFd,
        view: &'a View,
        layout: &'a Layout,
        tracked: &'a Tracked,
        unix_sockets: UnixSockets,
    ) -> Self {
        Self { root, view, layout, tracked, unix_sockets, seen: Seen::default(), has_own_server: false }
    }

    /// Answers until the job is gone, and returns what it was refused. It needs a thread of its own, whose
    /// capabilities and umask it changes. If it cannot, the listener closes and every such call fails.
    pub(super) fn serve(mut self, listener: &OwnedFd) -> Seen {
        let all_signals = u64::MAX;
        // SAFETY: the only pointer is to a mask of the kernel's 8 bytes.
        let detached = unsafe {
            _ = syscall!(SYS_rt_sigprocmask, libc::SIG_BLOCK, &raw const all_signals, 0, 8);
            _ = syscall!(SYS_ioctl, listener, libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, WAKE_ON_THIS_PROCESSOR);
            syscall!(SYS_unshare, libc::CLONE_FS)
        };
        if detached.and(sys::drop_capabilities()).is_ok() {
            while watch::poll([(listener.as_raw_fd(), libc::POLLIN)], None)[0] & !libc::POLLIN == 0 {
                if let Ok(request) = Request::receive(listener) {
                    let verdict =
                        request.call().map_or(Ok(Answer::Proceed), |call| self.judge(&request, call));
                    request.answer(if self.unix_sockets == UnixSockets::Brokered && request.is_connect() {
                        connect::on_behalf(&request, self.root, self.layout).into()
                    } else {
                        verdict.unwrap_or_else(|answer| answer)
                    });
                }
            }
        }
        self.seen
    }

    fn judge(&mut self, request: &Request, call: Call) -> Verdict {
        match call {
            Call::Open { path, flags, mode } => self.open(request, &path, flags, mode),
            Call::Make { path, node } => self.make(request, &path, &node),
            Call::HardLink { from, to, follows } => self.hard_link(&from, &to, follows),
            Call::Rename { from, to, flags } => self.rename(&from, &to, flags),
            Call::Remove { path, flags } => {
                let place = self.existing(&path)?;
                self.check(Change::Remove, &place)?;
                Ok(place.remove(flags).into())
            }
            Call::Lstat { path, result } => {
                self.describe_masked(request, &path, result).ok_or(Answer::Proceed)
            }
            Call::Setgid { path, mode } => Ok(self.setgid_folder(path.as_deref(), mode)),
            Call::Bind => {
                self.has_own_server = true;
                Ok(Answer::Proceed)
            }
            Call::Reach(address) => {
                self.note_reach(request, address);
                Ok(Answer::Proceed)
            }
        }
    }

    fn note(&mut self, blocked: Option<Blocked>) {
        if self.seen.blocked.len() < blame::MOST_REPORTED {
            self.seen.blocked.extend(blocked);
        }
    }

    fn note_reach(&mut self, request: &Request, address: SocketAddr) {
        let is_local = address.ip().is_loopback() || address.ip().is_unspecified();
        // The C library connects to port 0 only to sort addresses.
        if address.port() != 0 && (!is_local || !self.has_own_server || address.port() == DNS_PORT) {
            self.seen.blocked.insert(Blocked::Network);
            let program = request.program_name();
            // Git's transports are called `git-remote-…`.
            let family = program.trim_end().split('-').next().unwrap_or_default();
            self.seen.has_network_client |= blame::NETWORK_CLIENTS.contains(&family);
        }
    }

    /// Notes a write in a folder that only the host has.
    fn unseen(&mut self, path: &Path) -> Answer {
        if !view::is_reserved(path) {
            let path = Route::to(path).target;
            if !self.view.can_read(&path) {
                self.note(blame::refused_write(self.view, &path, false));
            }
        }
        Answer::Proceed
    }

    fn find(&mut self, path: &Path) -> Result<Place, Answer> {
        Place::find(self.root, path).ok_or_else(|| self.unseen(path))
    }

    fn existing(&mut self, path: &Path) -> Result<Place, Answer> {
        let place = self.find(path)?;
        if place.kind().is_some() {
            return Ok(place);
        }
        let is_only_outside = self.layout.layer_of(&place.path) == Layer::Empty && place.path.exists();
        Err(if is_only_outside { self.unseen(path) } else { Answer::Proceed })
    }

    fn absent(&mut self, path: &Path) -> Result<Place, Answer> {
        Some(self.find(path)?).filter(|place| place.kind().is_none()).ok_or(Answer::Proceed)
    }

    /// Succeeds if the change is ours to make.
    fn check(&mut self, change: Change, place: &Place) -> Result<(), Answer> {
        self.check_as(change, place, false)
    }

    fn check_as(&mut self, change: Change, place: &Place, is_folder: bool) -> Result<(), Answer> {
        match self.layout.layer_of(place.path.parent().unwrap_or(&place.path)) {
            Layer::Private => Err(Answer::Proceed),
            Layer::Empty | Layer::Readable => {
                self.note(blame::refused_write(self.view, &place.path, is_folder));
                if is_folder && self.seen.blocked.contains(&Blocked::Write(place.path.clone())) {
                    self.seen.folders.insert(place.path.clone());
                }
                Err(Answer::Proceed)
            }
            Layer::Writable if !self.view.guard.permits(change, &place.path) => Err(self.refuse(place)),
            _ if change != Change::Make && place.is_mount_point() => Err(self.refuse(place)),
            Layer::Writable | Layer::Shared => Ok(()),
        }
    }

    fn refuse(&mut self, place: &Place) -> Answer {
        let path = place.path.clone();
        let is_openable = self.view.masked.contains(&path) && !view::is_within(&self.view.hidden, &path);
        self.note(Some(if is_openable { Blocked::Read(path) } else { blame::protected(&path) }));
        Answer::Failed(libc::EACCES)
    }

    fn open(&mut self, request: &Request, path: &Path, flags: i32, mode: u32) -> Verdict {
        if flags & (libc::O_PATH | libc::O_DIRECTORY) != 0 {
            return Ok(Answer::Proceed);
        }
        if flags & (libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC) == 0 {
            let file = self.tracked.amended_index(self.root, path).ok_or(Answer::Proceed)?;
            return Ok(Answer::Opened { file, closes_on_exec: flags & libc::O_CLOEXEC != 0 });
        }
        let find = if flags & (libc::O_EXCL | libc::O_NOFOLLOW) == 0 { Place::follow } else { Place::find };
        let place = find(self.root, path).ok_or_else(|| self.unseen(path))?;
        if place.kind().is_some() {
            let is_writing = flags & (libc::O_ACCMODE | libc::O_TRUNC) != 0 && flags & libc::O_EXCL == 0;
            return Ok(if is_writing { self.open_existing(&place) } else { Answer::Proceed });
        }
        if flags & libc::O_CREAT == 0 {
            return self.existing(path).map(|_| Answer::Proceed);
        }
        self.check(Change::Make, &place)?;
        adopt_umask(request);
        Ok(match place.open(flags & KEPT_OPEN_FLAGS | libc::O_CREAT | libc::O_EXCL, mode & PERMISSION_BITS) {
            Ok(file) => Answer::Opened { file, closes_on_exec: flags & libc::O_CLOEXEC != 0 },
            Err(error) if sys::errno(&error) == libc::EEXIST => Answer::Proceed,
            Err(error) => Answer::Failed(sys::errno(&error)),
        })
    }

    /// The mounts decide this. Refusing here as well covers a file that the user has made since the start.
    fn open_existing(&mut self, place: &Place) -> Answer {
        let is_covered = || self.view.guard.is_sealed(&place.path) || self.view.masked.contains(&place.path);
        match self.layout.layer_of(&place.path) {
            Layer::Writable if is_covered() => return self.refuse(place),
            Layer::Readable => self.note(blame::refused_write(self.view, &place.path, false)),
            _ => {}
        }
        Answer::Proceed
    }

    fn make(&mut self, request: &Request, path: &Path, node: &Node) -> Verdict {
        let place = self.absent(path)?;
        let is_link = matches!(node, Node::Link(_));
        self.check_as(
            if is_link { Change::MoveTo } else { Change::Make },
            &place,
            matches!(node, Node::Folder(_)),
        )?;
        if is_link && self.view.guard.git_dir_of(&place.path).is_some() {
            return Err(self.refuse(&place));
        }
        adopt_umask(request);
        let (folder, name) = (&place.folder, &*place.name);
        // SAFETY: every pointer is to a C string.
        let result = unsafe {
            match node {
                Node::Folder(mode) => syscall!(SYS_mkdirat, folder, name, mode & PERMISSION_BITS),
                Node::Link(text) => syscall!(SYS_symlinkat, &*c_string(text), folder, name),
                Node::Special(mode) if [0, libc::S_IFREG, libc::S_IFIFO].contains(&(mode & libc::S_IFMT)) => {
                    syscall!(SYS_mknodat, folder, name, mode & (libc::S_IFMT | PERMISSION_BITS), 0)
                }
                Node::Special(_) => return Ok(Answer::Failed(libc::EPERM)),
            }
        };
        Ok(result.into())
    }

    /// A setgid program would lend the user's group to whoever runs it later. The job's mounts apply here too.
    fn setgid_folder(&self, path: Option<&Path>, mode: u32) -> Answer {
        let (flags, resolve) =
            (libc::O_PATH | libc::O_DIRECTORY, libc::RESOLVE_IN_ROOT | libc::RESOLVE_NO_MAGICLINKS);
        let open = |path| sys::open(self.root.as_raw_fd(), &c_string(path), flags, 0, resolve).ok();
        let Some(folder) = path.and_then(open) else { return Answer::Failed(libc::EPERM) };
        let name = c_string(format!("/proc/thread-self/fd/{}", folder.as_raw_fd()));
        // SAFETY: the name is a C string.
        unsafe { syscall!(SYS_fchmodat, libc::AT_FDCWD, &*name, mode & (PERMISSION_BITS | libc::S_ISGID)) }
            .into()
    }

    /// The kernel refuses a link between mounts, so nothing read-only or masked gets a writable name.
    fn hard_link(&mut self, from: &Path, to: &Path, follows: bool) -> Verdict {
        let from =
            if follows { Place::follow } else { Place::find }(self.root, from).ok_or(Answer::Proceed)?;
        let to = self.absent(to)?;
        self.check(Change::MoveTo, &to)?;
        self.check_crossing(&from, &to)?;
        if self.view.guard.is_sealed(&from.path) {
            return Ok(Answer::Failed(libc::EXDEV));
        }
        // SAFETY: both names are C strings.
        Ok(unsafe { syscall!(SYS_linkat, &from.folder, &*from.name, &to.folder, &*to.name, 0) }.into())
    }

    fn rename(&mut self, from: &Path, to: &Path, flags: i32) -> Verdict {
        let (from, to) = (self.existing(from)?, self.find(to)?);
        if flags.cast_unsigned() & !(libc::RENAME_NOREPLACE | libc::RENAME_EXCHANGE) != 0 {
            return Ok(Answer::Failed(libc::EINVAL));
        }
        self.check(Change::MoveFrom, &from)?;
        if self.record_upstream(&from, &to).is_some() {
            return Ok(from.remove(0).into());
        }
        self.check(Change::MoveTo, &to)?;
        self.check_crossing(&from, &to)?;
        if flags.cast_unsigned() & libc::RENAME_EXCHANGE != 0 {
            self.check(Change::MoveFrom, &to)?;
            self.check(Change::MoveTo, &from)?;
            self.check_crossing(&to, &from)?;
        }
        // SAFETY: both names are C strings.
        Ok(unsafe { syscall!(SYS_renameat2, &from.folder, &*from.name, &to.folder, &*to.name, flags) }.into())
    }

    /// A folder that left a git folder could carry a `HEAD` out, and a link that entered one could lead
    /// git's own writes anywhere. Told that they are different devices, programs copy instead.
    fn check_crossing(&self, from: &Place, to: &Place) -> Result<(), Answer> {
        let crosses = self.view.guard.git_dir_of(&from.path) != self.view.guard.git_dir_of(&to.path);
        if crosses && from.kind() != Some(libc::S_IFREG) { Err(Answer::Failed(libc::EXDEV)) } else { Ok(()) }
    }

    /// Lets `git push -u` work. The file is extended in place, since replacing it would lift every job's mount.
    fn record_upstream(&self, lock: &Place, config: &Place) -> Option<()> {
        let git_dir = self.view.guard.git_dir_of(&config.path)?;
        let is_config = git_dir.join("config").as_os_str().eq_ignore_ascii_case(&config.path);
        let is_writable =
            self.layout.layer_of(&config.path) == Layer::Writable && self.view.can_read(&config.path);
        if !is_config || !is_writable || lock.path != config.path.with_extension("lock") {
            return None;
        }
        let new = view::text_of(File::from(lock.open(libc::O_RDONLY | libc::O_NONBLOCK, 0).ok()?)).ok()?;
        let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
        let mut file = File::options().read(true).append(true).custom_flags(flags).open(&config.path).ok()?;
        let addition = git_config::upstream_addition(&view::text_of(&file).ok()?, &new)?;
        file.write_all(addition.as_bytes()).ok()
    }

    /// Gives a masked file's size and times, so that git finds a tracked one unchanged without reading it.
    fn describe_masked(&self, request: &Request, path: &Path, result: u64) -> Option<Answer> {
        self.view.masked.iter().find(|masked| masked.file_name() == path.file_name())?;
        let place = Place::find(self.root, path).filter(|place| place.kind() == Some(libc::S_IFREG))?;
        let path = self.view.masked.get(&place.path)?;
        request.write_status(result, &self.tracked.status(path)?)?;
        Some(Answer::Done)
    }
}

fn adopt_umask(request: &Request) {
    // SAFETY: the call takes no pointer, and this thread shares its umask with no other.
    unsafe { libc::umask(request.umask()) };
}

impl From<io::Result<i32>> for Answer {
    fn from(result: io::Result<i32>) -> Self {
        result.map_or_else(|error| Self::Failed(sys::errno(&error)), |_| Self::Done)
    }
}
