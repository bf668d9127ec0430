//! What runs between the fork and the job's program.
//!
//! Another thread of the caller may hold any lock at the fork, so nothing here allocates, locks or unwinds.

use std::ffi::{CString, c_char};
use std::io;
use std::os::fd::{AsRawFd, RawFd};

use super::channel::{self, Report};
use super::landlock::{Landlock, Right};
use super::step::Step;
use super::sys::{self, syscall};
use crate::Limits;

/// The stages that can fail. A step's stage is its index.
pub(super) mod stage {
    pub(crate) const PROCESS: i32 = -1;
    pub(crate) const PRIVILEGES: i32 = -2;
    pub(crate) const LANDLOCK: i32 = -3;
    pub(crate) const SECCOMP: i32 = -4;
    pub(crate) const PROGRAM: i32 = -5;
}

const CHANNEL: RawFd = 3;
const LAST_SIGNAL: i32 = 64;
/// `SECBIT_NOROOT` and its lock: being user 0 grants no capability at exec.
const ROOT_IS_ORDINARY: u32 = 0b11;

/// Everything that the child needs, made ready beforehand.
pub(super) struct Launch {
    /// The job's input, output and errors, then the channel.
    pub(super) descriptors: [RawFd; 4],
    pub(super) namespaces: i32,
    /// The first steps, which map the user.
    pub(super) mapping_steps: usize,
    pub(super) steps: Vec<Step>,
    pub(super) landlock: Landlock,
    pub(super) rules: Vec<(CString, Right)>,
    pub(super) filter: Vec<libc::sock_filter>,
    pub(super) arguments: Strings,
    pub(super) variables: Strings,
}

/// A list as `execve` takes it.
pub(super) struct Strings {
    pointers: Vec<*const c_char>,
    _texts: Vec<CString>,
}

impl FromIterator<CString> for Strings {
    fn from_iter<Texts: IntoIterator<Item = CString>>(texts: Texts) -> Self {
        let texts: Vec<CString> = texts.into_iter().collect();
        Self {
            pointers: texts.iter().map(|text| text.as_ptr()).chain([std::ptr::null()]).collect(),
            _texts: texts,
        }
    }
}

impl Launch {
    /// Starts the first process of the new namespaces. When it ends, the kernel kills all the others.
    ///
    /// It sends no signal on ending, so the caller's own handling of `SIGCHLD` cannot reap it.
    pub(super) fn start(&self) -> io::Result<i32> {
        let (all, mut before) = (u64::MAX, 0_u64);
        // SAFETY: each mask has the kernel's 8 bytes. Without a stack, `clone` returns twice as `fork` does,
        // and the child never leaves `be_init`, nor runs one of the caller's signal handlers.
        unsafe {
            syscall!(SYS_rt_sigprocmask, libc::SIG_SETMASK, &raw const all, &raw mut before, 8)?;
            let started = syscall!(SYS_clone, self.namespaces, 0, 0, 0, 0);
            if matches!(started, Ok(0)) {
                self.be_init();
            }
            _ = syscall!(SYS_rt_sigprocmask, libc::SIG_SETMASK, &raw const before, 0, 8);
            started
        }
    }

    fn be_init(&self) -> ! {
        if self.arrange_descriptors().is_err() {
            exit();
        }
        must(stage::PROCESS, leave_the_caller());
        for (stage, step) in (0..).zip(&self.steps) {
            if usize::try_from(stage) == Ok(self.mapping_steps) {
                // This process holds a copy of the caller's memory and environment.
                must(stage::PROCESS, control(libc::PR_SET_DUMPABLE, 0));
            }
            must(stage, step.take());
        }
        // SAFETY: this forks, and the child never leaves `be_job`.
        let job = must(stage::PROCESS, unsafe { syscall!(SYS_clone, libc::SIGCHLD, 0, 0, 0, 0) });
        if job == 0 {
            self.be_job();
        }
        let mut status = 0;
        // SAFETY: nothing uses the three streams again, and `status` outlives each wait.
        unsafe {
            _ = syscall!(SYS_close_range, 0, 2, 0);
            while must(stage::PROCESS, syscall!(SYS_wait4, -1, &raw mut status, libc::__WALL, 0)) != job {}
        }
        _ = channel::send(CHANNEL, Report::Ended { status }, None);
        exit()
    }

    /// Leaves open only the job's three streams and the channel.
    fn arrange_descriptors(&self) -> io::Result<i32> {
        let mut copies = self.descriptors;
        // SAFETY: the calls take no pointer, and this process never uses the caller's descriptors again.
        unsafe {
            for copy in &mut copies {
                *copy = syscall!(SYS_fcntl, *copy, libc::F_DUPFD, CHANNEL + 1)?;
            }
            for (place, copy) in (0..).zip(copies) {
                syscall!(SYS_dup3, copy, place, if place == CHANNEL { libc::O_CLOEXEC } else { 0 })?;
            }
            syscall!(SYS_close_range, CHANNEL + 1, u32::MAX, 0)
        }
    }

    fn be_job(&self) -> ! {
        let root = must(stage::PROCESS, sys::open(libc::AT_FDCWD, c"/", libc::O_PATH, 0, 0));
        must(stage::PRIVILEGES, give_up_privileges());
        must(stage::LANDLOCK, self.landlock.restrict(&self.rules));
        let listener = must(stage::SECCOMP, self.install_filter());
        // This also fails if the caller died before the first process asked to die with it.
        must(stage::PROCESS, channel::send(CHANNEL, Report::Ready, Some([listener, root.as_raw_fd()])));
        let (arguments, variables, none) = (&self.arguments.pointers, &self.variables.pointers, 0_u64);
        // SAFETY: the mask has the kernel's 8 bytes, and both lists are of C strings and end with null.
        must(stage::PROGRAM, unsafe {
            _ = syscall!(SYS_rt_sigprocmask, libc::SIG_SETMASK, &raw const none, 0, 8);
            syscall!(SYS_execve, *arguments.as_ptr(), arguments.as_ptr(), variables.as_ptr())
        });
        exit()
    }

    fn install_filter(&self) -> io::Result<i32> {
        let len = self.filter.len().try_into().unwrap_or(0);
        let program = libc::sock_fprog { len, filter: self.filter.as_ptr().cast_mut() };
        // Without the second flag, a signal would restart a call that the broker has already made.
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
        // SAFETY: the kernel only reads the program, which has `len` instructions.
        unsafe { syscall!(SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program) }
    }
}

/// Leaves its terminal and its signal handlers, and asks to die with it.
fn leave_the_caller() -> io::Result<i32> {
    control(libc::PR_SET_PDEATHSIG, libc::SIGKILL.cast_unsigned())?;
    // A caller that has changed its user could not otherwise write the maps.
    control(libc::PR_SET_DUMPABLE, 1)?;
    let default_action = [0_u64; 4];
    // SAFETY: the array has the size of the kernel's `sigaction`, in which zeros mean the default.
    unsafe {
        for signal in 1..=LAST_SIGNAL {
            _ = syscall!(SYS_rt_sigaction, signal, default_action.as_ptr(), 0, 8);
        }
        syscall!(SYS_setsid)
    }
}

fn give_up_privileges() -> io::Result<i32> {
    for (resource, most) in [(libc::RLIMIT_CORE, 0), (libc::RLIMIT_NPROC, Limits::TASKS)] {
        let limit = [most; 2];
        // SAFETY: the array has the layout of `rlimit64`. The call fails only if the limit is lower already.
        _ = unsafe { syscall!(SYS_prlimit64, 0, resource, limit.as_ptr(), 0) };
    }
    control(libc::PR_SET_SECUREBITS, ROOT_IS_ORDINARY)?;
    // The kernel refuses the first number past its last capability.
    (0..u64::BITS).all(|capability| control(libc::PR_CAPBSET_DROP, capability).is_ok());
    sys::drop_capabilities()?;
    control(libc::PR_SET_NO_NEW_PRIVS, 1)
}

fn control(option: i32, value: u32) -> io::Result<i32> {
    // SAFETY: none of the options used here takes a pointer.
    unsafe { syscall!(SYS_prctl, option, value, 0, 0, 0) }
}

fn must<T>(stage: i32, result: io::Result<T>) -> T {
    result.unwrap_or_else(|error| {
        _ = channel::send(CHANNEL, Report::Failed { stage, errno: sys::errno(&error) }, None);
        exit()
    })
}

fn exit() -> ! {
    // SAFETY: this ends the process without running the caller's exit handlers.
    unsafe { libc::_exit(1) }
}
