//! Programs that fetch a whole project, and those that run one's own code.

use super::programs::Call;
use crate::address;
use crate::pattern::pattern;
use crate::scan::{Scan, Setting};
use crate::text::base_name;
use crate::value::Value;

/// Whether `code` may enter, build or run one of the projects that the file has fetched.
pub(crate) fn may_use_project(scan: &Scan, code: &str) -> bool {
    let uses = pattern!(
        r#"(?mx) (?: ^ | [;&|(`] | sudo\ ) [\ \t$]* [\w.~${}"-]* /
        | (?: ^ | [\s;&|(`] ) (?: cd | pushd | popd | source | \. | c?make | just | mvn | gradle | rake | pytest | docker | podman | p?npm | yarn
            | bun | poetry | pdm | uv | cargo | dotnet | go | (?:ba|z)?sh | python[\d.]* | node | deno | ruby | perl | php ) (?: [\s`;-] | $ )"#
    );
    !scan.checkouts.is_empty() && uses.occurs_in(code)
}

pub(super) fn read(scan: &mut Scan, call: &Call) {
    match call.name {
        "cd" | "pushd" | "set-location" => {
            scan.checkouts.enter(call.operands("").first().map_or("~", |folder| &folder.text));
        }
        "popd" => scan.checkouts.enter("-"),
        _ if scan.setting == Setting::Mentioned => {}
        "git" | "gh" if call.has("clone") => clone(scan, call),
        "tar" | "unzip" => unpack(scan, call),
        _ if scan.checkouts.is_empty() => {}
        _ => built_folders(call).into_iter().for_each(|folder| scan.run_from(folder)),
    }
}

fn clone(scan: &mut Scan, call: &Call) {
    let operands = call.operands("-C -c -b -o -j --branch --depth --origin --filter --reference --jobs");
    let mut operands =
        operands.into_iter().map(|word| word.text.as_str()).skip_while(|&word| word != "clone");
    let Some(source) = operands.nth(1) else { return };
    let is_remote = source.contains("://") || source.starts_with("git@");
    let address = match source {
        _ if is_remote && address::host(source).is_some() => source.to_owned(),
        // On a page, an unknown address stands for the reader's own project.
        _ if source.starts_with('$') && scan.setting >= Setting::Script => source.to_owned(),
        _ if call.name == "gh" && !source.contains('$') => {
            let address = format!("https://github.com/{source}");
            scan.request(&Value::known(&address), None, &Value::default());
            address
        }
        _ => return,
    };
    let own_name = base_name(source.trim_end_matches('/')).trim_end_matches(".git");
    scan.checkouts.add(operands.next().unwrap_or(own_name), &address);
}

/// Without a folder to unpack into, an archive is taken to hold one of its own name.
fn unpack(scan: &mut Scan, call: &Call) {
    let files = call.arguments.iter().filter_map(|word| scan.written.get(base_name(&word.text)));
    let Some(address) = files.chain([call.input]).find_map(|archive| archive.download.clone()) else {
        return;
    };
    let own_name = pattern!(r"([^/]+?)\.(?:tar(?:\.\w+)?|tgz|zip)$").first_in(&address);
    let folder = call.value_of("-C --directory -d").map(|folder| folder.text.as_str()).or(own_name);
    // Unpacked among the user's own files, its content cannot be told from them.
    if let Some(folder) = folder.filter(|folder| !matches!(*folder, "." | "./" | "~")) {
        scan.checkouts.add(folder, &address);
    }
}

/// The folders whose build scripts or programs `call` runs.
fn built_folders<'w>(call: &Call<'w>) -> Vec<&'w str> {
    const PLACES: &str = "-C --prefix --cwd --dir --directory --project --manifest-path";
    let here = call.value_of(PLACES).map_or(".", |folder| &folder.text);
    let operands: Vec<&str> = call.operands(PLACES).into_iter().map(|word| word.text.as_str()).collect();
    match (call.name, &operands[..]) {
        ("make" | "just" | "cmake" | "mvn" | "gradle" | "rake" | "pytest" | "docker-compose", _)
        | ("yarn", [])
        | (
            "npm" | "pnpm" | "yarn" | "bun" | "poetry" | "pdm",
            ["install" | "i" | "ci" | "link"] | ["run" | "start" | "test" | "build" | "dev", ..],
        )
        | ("cargo" | "dotnet", ["run" | "build" | "test", ..])
        | ("go", ["run" | "test" | "generate", ..])
        | ("uv", ["run" | "sync", ..])
        | ("docker" | "podman", ["compose" | "build", ..]) => vec![here],
        ("pip" | "pip3" | "pipx" | "uv" | "npm" | "cargo", words) if call.has("install") => {
            let paths =
                words.iter().filter(|word| word.starts_with(['.', '/', '~', '$']) || word.contains('/'));
            let paths = paths.filter(|path| !path.contains("://") && !path.starts_with('@'));
            paths.filter_map(|path| path.split('[').next()).collect()
        }
        _ => Vec::new(),
    }
}
