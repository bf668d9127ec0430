//! The seccomp program: which calls are refused, and which go to the broker.

use std::ffi::c_long;

use libc::sock_filter;

use super::landlock::UnixSockets;
use super::request::{self, FCHMODAT2};

#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: u32 = 0xc000_003e;
#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: u32 = 0xc000_00b7;
/// Numbers from here on belong to x32, a second set of calls that the rules would miss.
const FOREIGN_NUMBERS: u32 = 0x4000_0000;
const TIOCSTI: u32 = 0x5412;
const TIOCLINUX: u32 = 0x541c;

const ALLOW: u32 = libc::SECCOMP_RET_ALLOW;
const BROKER: u32 = libc::SECCOMP_RET_USER_NOTIF;
const DENY: u32 = fail(libc::EPERM);

/// These hide their arguments from a filter or reach past the namespaces. Programs fall back when told that
/// the kernel lacks them.
const ABSENT: [c_long; 11] = [
    libc::SYS_io_uring_setup,
    libc::SYS_io_uring_enter,
    libc::SYS_io_uring_register,
    libc::SYS_clone3,
    libc::SYS_openat2,
    libc::SYS_keyctl,
    libc::SYS_add_key,
    libc::SYS_request_key,
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
];
const DENIED: [c_long; 3] = [libc::SYS_setns, libc::SYS_syslog, libc::SYS_open_by_handle_at];

/// What varies between jobs.
#[derive(Clone, Copy)]
pub(super) struct Options {
    pub(super) has_network: bool,
    pub(super) unix_sockets: UnixSockets,
    pub(super) brokers_lstat: bool,
    pub(super) brokers_reading: bool,
}

/// A test on the low half of an argument, which is all that the kernel reads of these.
#[derive(Clone, Copy)]
enum Test {
    Equals(u32, u32),
    HasAny(u32, u32),
}

pub(super) fn program(options: Options) -> Vec<sock_filter> {
    use Test::{Equals, HasAny};
    let bits = i32::cast_unsigned;
    let mut program = vec![
        load(4),
        jump(libc::BPF_JEQ, ARCHITECTURE, 1, 0),
        answer(libc::SECCOMP_RET_KILL_PROCESS),
        load(0),
        jump(libc::BPF_JGE, FOREIGN_NUMBERS, 0, 1),
        answer(fail(libc::ENOSYS)),
    ];
    let mut add = |call, cases: &[(Vec<Test>, u32)], otherwise| program.extend(rule(call, cases, otherwise));

    // A nameless file could be given any name through `/proc`.
    let nameless = bits(libc::O_TMPFILE & !libc::O_DIRECTORY);
    let writing = bits(libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC);
    let opening = |flags| {
        [(vec![HasAny(flags, nameless)], fail(libc::EOPNOTSUPP)), (vec![HasAny(flags, writing)], BROKER)]
    };
    // Setgid is usual on a folder, and only the broker can tell one from a program.
    let setuid =
        |mode| [(vec![HasAny(mode, libc::S_ISUID)], DENY), (vec![HasAny(mode, libc::S_ISGID)], BROKER)];
    let reading = if options.brokers_reading { BROKER } else { ALLOW };
    add(libc::SYS_openat, &opening(2), reading);
    add(libc::SYS_fchmod, &setuid(1), ALLOW);
    add(libc::SYS_fchmodat, &setuid(2), ALLOW);
    add(FCHMODAT2, &setuid(2), ALLOW);
    #[cfg(target_arch = "x86_64")]
    {
        add(libc::SYS_open, &opening(1), reading);
        add(libc::SYS_chmod, &setuid(1), ALLOW);
    }
    for call in request::NAME_CALLS {
        add(*call, &[], BROKER);
    }
    if options.brokers_lstat {
        add(libc::SYS_newfstatat, &[(vec![Equals(3, bits(libc::AT_SYMLINK_NOFOLLOW))], BROKER)], ALLOW);
        #[cfg(target_arch = "x86_64")]
        add(libc::SYS_lstat, &[], BROKER);
    }
    if !options.has_network {
        add(libc::SYS_bind, &[], BROKER);
        add(libc::SYS_connect, &[], BROKER);
        add(libc::SYS_sendto, &[(vec![Equals(5, 0)], ALLOW)], BROKER);
    }

    // A datagram socket can send to any address without connecting. `SOCK_RAW` shares its bit, and is the same.
    let allowed_if = |is_allowed| if is_allowed { ALLOW } else { fail(libc::EACCES) };
    let (unix, datagrams) = (Equals(0, bits(libc::AF_UNIX)), HasAny(1, bits(libc::SOCK_DGRAM)));
    let unix_datagrams = (vec![unix, datagrams], allowed_if(options.unix_sockets == UnixSockets::Scoped));
    let families = [
        (vec![Equals(0, bits(libc::AF_INET))], ALLOW),
        (vec![Equals(0, bits(libc::AF_INET6))], ALLOW),
        (vec![Equals(0, bits(libc::AF_NETLINK)), Equals(2, bits(libc::NETLINK_ROUTE))], ALLOW),
        unix_datagrams.clone(),
        (vec![unix], allowed_if(options.unix_sockets != UnixSockets::Denied)),
    ];
    add(libc::SYS_socket, &families, fail(libc::EAFNOSUPPORT));
    add(libc::SYS_socketpair, &[unix_datagrams, (vec![unix], ALLOW)], fail(libc::EAFNOSUPPORT));

    for call in [libc::SYS_clone, libc::SYS_unshare] {
        add(call, &[(vec![HasAny(0, bits(libc::CLONE_NEWUSER))], DENY)], ALLOW);
    }
    add(libc::SYS_ioctl, &[(vec![Equals(1, TIOCSTI)], DENY), (vec![Equals(1, TIOCLINUX)], DENY)], ALLOW);
    for call in ABSENT {
        add(call, &[], fail(libc::ENOSYS));
    }
    for call in DENIED {
        add(call, &[], DENY);
    }
    program.push(answer(ALLOW));
    program
}

/// Answers `call` by the first case whose tests all hold. Other calls skip it, with their number still loaded.
fn rule(call: c_long, cases: &[(Vec<Test>, u32)], otherwise: u32) -> Vec<sock_filter> {
    let mut body = Vec::new();
    for (tests, action) in cases {
        // Built backwards, so that a failed test knows how far away the next case is.
        let mut case = vec![answer(*action)];
        for test in tests.iter().rev() {
            let (comparison, argument, value) = match *test {
                Test::Equals(argument, value) => (libc::BPF_JEQ, argument, value),
                Test::HasAny(argument, value) => (libc::BPF_JSET, argument, value),
            };
            case.splice(..0, [load(16 + 8 * argument), jump(comparison, value, 0, length(&case))]);
        }
        body.extend(case);
    }
    body.push(answer(otherwise));
    body.insert(0, jump(libc::BPF_JEQ, call.try_into().expect("a call's number"), 0, length(&body)));
    body
}

fn length(instructions: &[sock_filter]) -> u8 {
    instructions.len().try_into().expect("a short rule")
}

const fn fail(errno: i32) -> u32 {
    libc::SECCOMP_RET_ERRNO | errno.cast_unsigned()
}

/// Loads the word at this offset of `seccomp_data`.
fn load(offset: u32) -> sock_filter {
    instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset, 0, 0)
}

fn jump(comparison: u32, value: u32, skip_if_true: u8, skip_if_false: u8) -> sock_filter {
    instruction(libc::BPF_JMP | comparison, value, skip_if_true, skip_if_false)
}

fn answer(action: u32) -> sock_filter {
    instruction(libc::BPF_RET, action, 0, 0)
}

fn instruction(code: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    sock_filter { code: code.try_into().expect("a BPF code"), jt, jf, k }
}
