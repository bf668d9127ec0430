//! The parts of the system that every job may read.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::route::Route;

#[cfg(not(target_os = "macos"))]
const FOLDERS: &str = "/usr /bin /sbin /lib /lib32 /lib64 /opt /snap /nix/store /run/current-system \
    /home/linuxbrew/.linuxbrew /var/cache/fontconfig /var/lib/texmf /sys/devices/system/cpu";
#[cfg(target_os = "macos")]
const FOLDERS: &str = "/usr /bin /sbin /opt /nix/store /System/Library /System/Cryptexes /Library/Apple \
    /System/Volumes/Preboot/Cryptexes /Library/Developer /Library/Frameworks /Library/Java /Library/Fonts \
    /Applications/Xcode.app /var/db/timezone /var/db/dyld /var/select";

/// `/etc` also holds secrets, which a job run by root would own. So only these are shown.
const SETTINGS: &str = "alternatives ld.so.cache passwd group nsswitch.conf hosts host.conf gai.conf services \
    protocols localtime timezone os-release locale.alias mime.types magic papersize fonts terminfo gitconfig \
    perl ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates pki/ca-trust pki/tls/certs pki/tls/cert.pem \
    pki/tls/openssl.cnf pki/java crypto-policies gnutls libreoffice texmf matplotlibrc R maven/m2.conf";
const VERSIONED_SETTINGS: [&str; 3] = ["python3", "java", "ImageMagick"];
const NETWORK_SETTINGS: &str = "resolv.conf ssh/ssh_known_hosts";

pub(super) fn routes(network: bool) -> Vec<Route> {
    let settings = Path::new("/etc");
    let listed = SETTINGS.split_whitespace().chain(NETWORK_SETTINGS.split_whitespace().filter(|_| network));
    let versioned = fs::read_dir(settings).into_iter().flatten().flatten().filter(|entry| {
        VERSIONED_SETTINGS
            .iter()
            .any(|start| entry.file_name().as_encoded_bytes().starts_with(start.as_bytes()))
    });
    let folders = FOLDERS.split_whitespace().map(PathBuf::from);
    let paths =
        folders.chain(listed.map(|name| settings.join(name))).chain(versioned.map(|entry| entry.path()));
    paths.filter(|path| is_public(path)).map(|path| Route::to(&path)).collect()
}

fn is_public(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| found.permissions().mode() & 0o004 != 0)
}
