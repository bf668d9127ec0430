//! A system call that a job is waiting on, and the means to read its arguments and answer it.

use std::ffi::{OsString, c_long};
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use super::sys::{self, Word, syscall};

/// The C library's list for aarch64 lacks it, though the kernel has it.
const RENAMEAT: c_long = if cfg!(target_arch = "x86_64") { 264 } else { 38 };
pub(super) const FCHMODAT2: c_long = 452;
const SMALLEST_PAGE: usize = 4096;

/// The calls, apart from opening, that change names.
pub(super) const NAME_CALLS: &[c_long] = &[
    libc::SYS_mkdirat,
    libc::SYS_mknodat,
    libc::SYS_symlinkat,
    libc::SYS_linkat,
    libc::SYS_unlinkat,
    libc::SYS_renameat2,
    RENAMEAT,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_creat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_mkdir,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_mknod,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_symlink,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_link,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_unlink,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_rmdir,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_rename,
];

/// A call with its arguments copied, so that the job can no longer change them. Paths are absolute.
pub(super) enum Call {
    Open {
        path: PathBuf,
        flags: i32,
        mode: u32,
    },
    Make {
        path: PathBuf,
        node: Node,
    },
    HardLink {
        from: PathBuf,
        to: PathBuf,
        follows: bool,
    },
    Rename {
        from: PathBuf,
        to: PathBuf,
        flags: i32,
    },
    Remove {
        path: PathBuf,
        flags: i32,
    },
    Lstat {
        path: PathBuf,
        result: u64,
    },
    /// A `chmod` with the setgid bit. It is a call even if its path is unknown, since it must not proceed.
    Setgid {
        path: Option<PathBuf>,
        mode: u32,
    },
    Bind,
    Reach(SocketAddr),
}

pub(super) enum Node {
    Folder(u32),
    Special(u32),
    Link(PathBuf),
}

pub(super) enum Answer {
    /// The kernel makes the call as the job. That is always safe, since Landlock and the mounts then apply.
    Proceed,
    Done,
    Failed(i32),
    Opened {
        file: OwnedFd,
        closes_on_exec: bool,
    },
}

pub(super) struct Request<'a> {
    listener: &'a OwnedFd,
    notice: libc::seccomp_notif,
}

impl<'a> Request<'a> {
    pub(super) fn receive(listener: &'a OwnedFd) -> io::Result<Self> {
        // SAFETY: the notice is plain numbers, which the kernel wants zeroed and then fills.
        unsafe {
            let mut notice: libc::seccomp_notif = std::mem::zeroed();
            syscall!(SYS_ioctl, listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut notice)?;
            Ok(Self { listener, notice })
        }
    }

    /// Whether the thread is still waiting, and so its id has not passed to another.
    fn is_live(&self) -> bool {
        // SAFETY: the call reads one `u64`.
        unsafe {
            syscall!(SYS_ioctl, self.listener, libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &raw const self.notice.id)
        }
        .is_ok()
    }

    pub(super) fn call(&self) -> Option<Call> {
        let arguments = self.notice.data.args;
        #[expect(clippy::cast_possible_truncation, reason = "the kernel too reads only the low half")]
        let (unsigned, signed) = (arguments.map(|word| word as u32), arguments.map(|word| word as i32));
        let at = |index: usize| self.path(signed[index], arguments[index + 1]);
        let link = || self.text(arguments[0]).map(Node::Link);
        let setgid = |path: Option<PathBuf>, mode| Call::Setgid {
            path: path.and_then(|path| self.through_proc(path)),
            mode,
        };
        let call = match c_long::from(self.notice.data.nr) {
            libc::SYS_fchmod => setgid(self.absolute(signed[0], ".".into()), unsigned[1]),
            libc::SYS_fchmodat | FCHMODAT2 => setgid(at(0), unsigned[2]),
            libc::SYS_openat => Call::Open { path: at(0)?, flags: signed[2], mode: unsigned[3] },
            libc::SYS_mkdirat => Call::Make { path: at(0)?, node: Node::Folder(unsigned[2]) },
            libc::SYS_mknodat => Call::Make { path: at(0)?, node: Node::Special(unsigned[2]) },
            libc::SYS_symlinkat => Call::Make { path: at(1)?, node: link()? },
            libc::SYS_linkat => {
                Call::HardLink { from: at(0)?, to: at(2)?, follows: signed[4] & libc::AT_SYMLINK_FOLLOW != 0 }
            }
            libc::SYS_unlinkat => Call::Remove { path: at(0)?, flags: signed[2] },
            libc::SYS_renameat2 => Call::Rename { from: at(0)?, to: at(2)?, flags: signed[4] },
            RENAMEAT => Call::Rename { from: at(0)?, to: at(2)?, flags: 0 },
            libc::SYS_newfstatat => Call::Lstat { path: at(0)?, result: arguments[2] },
            libc::SYS_bind => self.address(arguments[1]).map(|_| Call::Bind)?,
            libc::SYS_connect => Call::Reach(self.address(arguments[1])?),
            libc::SYS_sendto => Call::Reach(self.address(arguments[4])?),
            #[cfg(target_arch = "x86_64")]
            older => {
                let here = |index: usize| self.path(libc::AT_FDCWD, arguments[index]);
                let creating = libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC;
                match older {
                    libc::SYS_open => Call::Open { path: here(0)?, flags: signed[1], mode: unsigned[2] },
                    libc::SYS_lstat => Call::Lstat { path: here(0)?, result: arguments[1] },
                    libc::SYS_chmod => setgid(here(0), unsigned[1]),
                    libc::SYS_creat => Call::Open { path: here(0)?, flags: creating, mode: unsigned[1] },
                    libc::SYS_mkdir => Call::Make { path: here(0)?, node: Node::Folder(unsigned[1]) },
                    libc::SYS_mknod => Call::Make { path: here(0)?, node: Node::Special(unsigned[1]) },
                    libc::SYS_symlink => Call::Make { path: here(1)?, node: link()? },
                    libc::SYS_link => Call::HardLink { from: here(0)?, to: here(1)?, follows: false },
                    libc::SYS_unlink => Call::Remove { path: here(0)?, flags: 0 },
                    libc::SYS_rmdir => Call::Remove { path: here(0)?, flags: libc::AT_REMOVEDIR },
                    libc::SYS_rename => Call::Rename { from: here(0)?, to: here(1)?, flags: 0 },
                    _ => return None,
                }
            }
            #[cfg(not(target_arch = "x86_64"))]
            _ => return None,
        };
        self.is_live().then_some(call)
    }

    fn read(&self, address: u64, buffer: &mut [u8]) -> Option<()> {
        let (ours, theirs) = ([buffer.as_mut_ptr().word(), buffer.len()], [address.word(), buffer.len()]);
        // SAFETY: each array has the layout of an `iovec`, and ours covers exactly the buffer.
        let count = unsafe {
            syscall!(SYS_process_vm_readv, self.notice.pid, ours.as_ptr(), 1, theirs.as_ptr(), 1, 0)
        };
        (count.ok()?.word() == buffer.len()).then_some(())
    }

    /// Fills the job's `struct stat` at `address`.
    pub(super) fn write_status(&self, address: u64, status: &libc::stat) -> Option<()> {
        let size = size_of_val(status);
        let (ours, theirs) = ([std::ptr::from_ref(status).word(), size], [address.word(), size]);
        // SAFETY: each array has the layout of an `iovec`, and ours covers exactly `status`.
        unsafe { syscall!(SYS_process_vm_writev, self.notice.pid, ours.as_ptr(), 1, theirs.as_ptr(), 1, 0) }
            .ok()?;
        Some(())
    }

    /// Reads a page at a time, since the one after the text may not be mapped.
    fn text(&self, mut address: u64) -> Option<PathBuf> {
        let (mut text, mut page) = (Vec::new(), [0; SMALLEST_PAGE]);
        while text.len() < libc::PATH_MAX.word() {
            let part = &mut page[address.word() % SMALLEST_PAGE..];
            self.read(address, part)?;
            if let Some(end) = part.iter().position(|byte| *byte == 0) {
                text.extend(&part[..end]);
                return (!text.is_empty()).then(|| OsString::from_vec(text).into());
            }
            text.extend(&*part);
            address += part.len() as u64;
        }
        None
    }

    fn path(&self, folder: i32, address: u64) -> Option<PathBuf> {
        self.absolute(folder, self.text(address)?)
    }

    pub(super) fn absolute(&self, folder: i32, path: PathBuf) -> Option<PathBuf> {
        if path.is_absolute() {
            return Some(path);
        }
        let link = if folder == libc::AT_FDCWD { "cwd".into() } else { format!("fd/{folder}") };
        let base = std::fs::read_link(format!("/proc/{}/{link}", self.notice.pid)).ok()?;
        base.is_absolute().then(|| base.join(path))
    }

    /// The C library names an open file in this way.
    fn through_proc(&self, path: PathBuf) -> Option<PathBuf> {
        let Ok(descriptor) = path.strip_prefix("/proc/self/fd") else { return Some(path) };
        self.absolute(descriptor.to_str()?.parse().ok()?, ".".into())
    }

    fn address(&self, address: u64) -> Option<SocketAddr> {
        let (mut start, mut long) = ([0; 8], [0; 16]);
        self.read(address, &mut start)?;
        let [family_low, family_high, port_high, port_low, short @ ..] = start;
        let host = match i32::from(u16::from_ne_bytes([family_low, family_high])) {
            libc::AF_INET => IpAddr::from(short),
            libc::AF_INET6 => {
                self.read(address + 8, &mut long).map(|()| IpAddr::from(long).to_canonical())?
            }
            _ => return None,
        };
        Some(SocketAddr::new(host, u16::from_be_bytes([port_high, port_low])))
    }

    pub(super) fn is_connect(&self) -> bool {
        c_long::from(self.notice.data.nr) == libc::SYS_connect
    }

    /// Copies of the arguments of `connect`.
    pub(super) fn socket_and_address(&self) -> io::Result<(OwnedFd, Vec<u8>)> {
        let [socket, address, length, ..] = self.notice.data.args;
        let mut bytes =
            vec![0; (length & u64::from(u32::MAX)).word().min(size_of::<libc::sockaddr_storage>())];
        let process = crate::usage::total(format!("/proc/{}/status", self.notice.pid).as_ref(), &["Tgid:"]);
        // SAFETY: the calls take no pointer, and each new descriptor is ours alone.
        let socket = unsafe {
            let process = OwnedFd::from_raw_fd(syscall!(SYS_pidfd_open, process.unwrap_or(0), 0)?);
            OwnedFd::from_raw_fd(syscall!(SYS_pidfd_getfd, &process, socket, 0)?)
        };
        self.read(address, &mut bytes)
            .filter(|()| self.is_live())
            .ok_or(io::Error::from_raw_os_error(libc::EFAULT))?;
        Ok((socket, bytes))
    }

    pub(super) fn program_name(&self) -> String {
        std::fs::read_to_string(format!("/proc/{}/comm", self.notice.pid)).unwrap_or_default()
    }

    pub(super) fn umask(&self) -> u32 {
        let status = std::fs::read(format!("/proc/{}/status", self.notice.pid)).unwrap_or_default();
        let status = String::from_utf8_lossy(&status);
        let digits = status.lines().find_map(|line| line.strip_prefix("Umask:"));
        digits.and_then(|digits| u32::from_str_radix(digits.trim(), 8).ok()).unwrap_or(0o077)
    }

    pub(super) fn answer(&self, answer: Answer) {
        let (errno, flags) = match answer {
            Answer::Proceed => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE),
            Answer::Done => (0, 0),
            Answer::Failed(errno) => (errno, 0),
            Answer::Opened { file, closes_on_exec } => match self.hand_over(&file, closes_on_exec) {
                Ok(_) => return,
                Err(error) => (sys::errno(&error), 0),
            },
        };
        let flags = flags.try_into().unwrap_or(0);
        let response = libc::seccomp_notif_resp { id: self.notice.id, val: 0, error: -errno, flags };
        // SAFETY: the call reads the response. It fails only if the thread has been killed.
        _ = unsafe {
            syscall!(SYS_ioctl, self.listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const response)
        };
    }

    fn hand_over(&self, file: &OwnedFd, closes_on_exec: bool) -> io::Result<i32> {
        let addition = libc::seccomp_notif_addfd {
            id: self.notice.id,
            flags: libc::SECCOMP_ADDFD_FLAG_SEND.try_into().unwrap_or(0),
            srcfd: file.as_raw_fd().cast_unsigned(),
            newfd: 0,
            newfd_flags: if closes_on_exec { libc::O_CLOEXEC.cast_unsigned() } else { 0 },
        };
        // SAFETY: the call reads `addition`.
        unsafe { syscall!(SYS_ioctl, self.listener, libc::SECCOMP_IOCTL_NOTIF_ADDFD, &raw const addition) }
    }
}
