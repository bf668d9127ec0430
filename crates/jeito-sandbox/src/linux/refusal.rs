//! Says what is missing when a sandbox cannot be made.

use std::io;

use super::child::stage;
use super::step::Step;
use crate::Error;

const WAY_ROUND: &str = "or pass --no-sandbox to run a script that you trust without one";

pub(super) fn no_landlock() -> Error {
    Error::new(
        "the sandbox needs Landlock, which this kernel lacks or has turned off",
        format!("use Linux 5.19 or later with `landlock` in its `lsm=` list, {WAY_ROUND}"),
    )
}

pub(super) fn no_namespaces(error: &io::Error) -> Error {
    let is = |setting: &str, value: &str| {
        std::fs::read_to_string(format!("/proc/sys/{setting}")).is_ok_and(|text| text.trim() == value)
    };
    let remedy = if is("kernel/apparmor_restrict_unprivileged_userns", "1") {
        "give this program an AppArmor profile with `userns,`, or run \
         `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`"
    } else if is("kernel/unprivileged_userns_clone", "0") {
        "run `sudo sysctl kernel.unprivileged_userns_clone=1`"
    } else if error.raw_os_error() == Some(libc::ENOSPC) {
        "raise the `user.max_*_namespaces` settings with `sudo sysctl`"
    } else {
        "in Docker, start the container with `--security-opt seccomp=unconfined --security-opt \
         apparmor=unconfined --security-opt systempaths=unconfined`"
    };
    Error::new(
        format!("the sandbox needs user namespaces, which are not allowed here: {error}"),
        format!("{remedy}; {WAY_ROUND}"),
    )
}

pub(super) fn failed(stage: i32, error: io::Error, steps: &[Step]) -> Error {
    let (task, remedy) = match (stage, usize::try_from(stage).ok().and_then(|index| steps.get(index))) {
        (_, Some(Step::Enter(folder))) => (
            format!("enter {}", folder.to_string_lossy()),
            "run in a folder that is neither hidden nor locked",
        ),
        (_, Some(Step::Bind { target, .. })) => {
            let path = target.to_string_lossy();
            (format!("mount {}", path.trim_start_matches("/new")), "check that you can open it")
        }
        (_, Some(Step::Mount { kind, .. })) if *kind == c"proc" => (
            "mount its own /proc".into(),
            "run where no part of /proc is masked (in Docker, with `--security-opt systempaths=unconfined`)",
        ),
        (_, Some(_)) if error.kind() == io::ErrorKind::PermissionDenied => return no_namespaces(&error),
        (_, Some(step)) => (format!("build its file system ({step:?})"), "check the free memory"),
        (stage::PRIVILEGES, _) => return no_namespaces(&error),
        (stage::LANDLOCK, _) => ("apply its Landlock rules".into(), "run outside any other sandbox"),
        (stage::SECCOMP, _) => (
            "install its seccomp filter".into(),
            "run outside any other seccomp supervisor, such as WSL's mirrored networking",
        ),
        _ => return Error::exhausted(error),
    };
    Error::new(format!("the sandbox cannot {task}: {error}"), format!("{remedy}, {WAY_ROUND}"))
}
