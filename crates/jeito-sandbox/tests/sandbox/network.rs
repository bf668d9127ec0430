//! Sockets of every kind.

use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};
use std::time::Duration;

use jeito_sandbox::Blocked;

use crate::{World, python};

fn sockets(code: &str) -> String {
    python(&format!("from socket import *\n{code}"))
}

#[test]
fn tcp_needs_the_network() {
    let mut world = World::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let line = format!("exec 3<> /dev/tcp/localhost/{}", listener.local_addr().unwrap().port());
    assert_eq!(world.refuses(&line), [Blocked::Network]);
    world.policy.network = true;
    world.ok(&line);
}

#[test]
fn udp_needs_the_network() {
    let mut world = World::new();
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(10))).unwrap();
    let port = socket.local_addr().unwrap().port();
    let send =
        |word| sockets(&format!("socket(AF_INET, SOCK_DGRAM).sendto(b'{word}', ('127.0.0.1', {port}))"));
    assert_eq!(world.run(&send("shut")).blocked, [Blocked::Network]);
    world.policy.network = true;
    world.ok(&send("open"));
    let mut first = [0; 4];
    socket.recv(&mut first).unwrap();
    assert_eq!(&first, b"open");
}

#[test]
fn the_hosts_unix_sockets_stay_closed_even_with_the_network() {
    for network in [false, true] {
        let mut world = World::writable();
        world.policy.network = network;
        let name = world.root.path().to_str().unwrap();
        let _by_path = UnixListener::bind(world.path("stream")).unwrap();
        let _datagrams = UnixDatagram::bind(world.path("datagrams")).unwrap();
        let _nameless = UnixListener::bind_addr(&SocketAddr::from_abstract_name(name).unwrap()).unwrap();
        world.refuses(&sockets("socket(AF_UNIX).connect('stream')"));
        world.refuses(&sockets("socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b'x', 'datagrams')"));
        world.refuses(&sockets(&format!("socket(AF_UNIX).connect(chr(0) + '{name}')")));
    }
}

#[test]
fn other_families_and_io_uring_are_closed() {
    let mut world = World::new();
    world.policy.network = true;
    let ring =
        "import ctypes; sys.exit(ctypes.CDLL(None).syscall(425, 1, ctypes.create_string_buffer(120)) < 0)";
    for line in [python(ring), sockets("socket(AF_VSOCK)")] {
        // Some kernels lack these altogether.
        if world.unconfined(&format!("{line}; echo $?")) == "0" {
            world.refuses(&line);
        }
    }
    world.refuses(&sockets("socket(AF_NETLINK, SOCK_RAW, 16)"));
}

#[test]
fn a_jobs_own_processes_can_talk() {
    let outcome = World::new().run(&sockets(
        "import multiprocessing
a, b = socketpair(); a.send(b'x'); assert b.recv(1) == b'x'
server = create_server(('127.0.0.1', 0)); create_connection(server.getsockname())
print(multiprocessing.get_context('forkserver').Pool(2).map(abs, [-1, -2]))",
    ));
    assert_eq!((crate::output(&outcome), outcome.blocked), ("[1, 2]".into(), Vec::new()));
}

#[test]
fn the_network_comes_with_its_resolver_and_roots() {
    let mut world = World::new();
    world.policy.network = true;
    let line = python(
        "import ssl; print(ssl.create_default_context().cert_store_stats(), os.path.exists('/etc/resolv.conf'))",
    );
    assert_eq!(world.ok(&line), world.unconfined(&line));
}

#[test]
fn an_attempt_that_was_not_the_cause_is_not_blamed() {
    let world = World::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let attempt = format!("(: <> /dev/tcp/127.0.0.1/{})", listener.local_addr().unwrap().port());
    let blames = |line: &str| world.run(line).blocked.contains(&Blocked::Network);
    assert!(!blames(&format!("{attempt} 2> /dev/null; cat missing")));
    assert!(blames(&format!("{attempt}; cat missing")));
    assert!(blames(&format!("{attempt} 2> /dev/null")));
    assert!(blames(&format!("download() {{ {attempt} 2> /dev/null; }}; download; cat missing")));
    world.file("helper", &format!("git ls-remote git://{}/r 2> /dev/null", listener.local_addr().unwrap()));
    assert!(blames("sh helper; cat missing"));
    assert!(!blames("npm test"));
    world.file("package.json", r#"{"scripts": {"test": "sleep 0.3; exit 1"}}"#);
    assert!(!blames("npm test"));
}
