//! Package managers.

use super::programs::Call;
use crate::pattern::pattern;
use crate::scan::Scan;
use crate::text::is_among;
use crate::value::Value;
use crate::{Kind, address};

const VALUED: &str = "-r --requirement -c --constraint --channel -i --index-url --extra-index-url --index --registry -t --target --python --prefix --filter -w -n --name --version --features -f --find-links --group --extra --source";

pub(super) fn read(scan: &mut Scan, call: &Call) {
    const MANAGERS: &str = "pip pip3 uv uvx pipx poetry pdm npm pnpm yarn bun npx bunx pnpx cargo go gem brew apt apt-get dnf yum apk conda mamba micromamba composer dotnet winget choco snap";
    if !is_among(MANAGERS, call.name) {
        return;
    }
    let family = match call.name {
        "pip3" | "uv" | "uvx" | "pipx" | "poetry" | "pdm" => "pip",
        "pnpm" | "yarn" | "bun" | "npx" | "bunx" | "pnpx" => "npm",
        "apt-get" => "apt",
        other => other,
    };
    let operands: Vec<&str> = call.operands(VALUED).into_iter().map(|word| word.text.as_str()).collect();
    let operands = match &operands[..] {
        ["pip" | "tool" | "global", rest @ ..] => rest,
        all => all,
    };
    let chosen = call.value_of("--from --package --with").map(|package| [package.text.as_str()]);
    let packages = match (call.name, operands) {
        ("npx" | "bunx" | "pnpx" | "uvx", rest)
        | (_, ["dlx" | "x" | "create", rest @ ..])
        | ("pipx", ["run", rest @ ..])
        | ("npm", ["exec", rest @ ..]) => {
            chosen.as_ref().map_or(&rest[..rest.len().min(1)], |package| &package[..])
        }
        ("uv", ["run", ..]) => chosen.as_ref().map_or(&[][..], |package| &package[..]),
        ("dotnet", ["add", .., "package", package]) => std::slice::from_ref(package),
        (_, ["install" | "i" | "add" | "get" | "require", rest @ ..]) => {
            if rest.is_empty() {
                let list =
                    call.value_of("-r --requirement").map_or_else(|| "the project".to_owned(), Value::shown);
                scan.power(
                    Kind::Install,
                    &format!("{family} {list}"),
                    true,
                    &format!("{family}: what {list} lists"),
                );
            }
            rest
        }
        _ => return,
    };
    if let Some(index) = call
        .value_of("-i --index-url --extra-index-url --index --registry")
        .filter(|index| address::host(&index.text).is_some())
    {
        scan.request(index, None, &Value::default());
    }
    for package in packages {
        install(scan, family, package, call.has("--version --rev"));
    }
}

/// Notes one package, written as its manager takes it.
pub(crate) fn install(scan: &mut Scan, family: &str, package: &str, has_version: bool) {
    let is_address = package.contains("://");
    let Some(name) = pattern!(r"^@?\w[\w./-]*|^\$").first_in(package) else { return };
    let is_pinned = has_version
        || pattern!(r"(?:==?|@v?)\d+\.\d+[\w.+-]*$|==\d+$|[@#][0-9a-f]{40}\b").occurs_in(package)
            && !pattern!(r"[<>~!]=|\.x$").occurs_in(package);
    let is_elsewhere = is_address || pattern!("@(?:npm|github|git|file):|^github:").occurs_in(package);
    let subject =
        format!("{family} {}", if is_elsewhere || name == "$" { package } else { name }).to_lowercase();
    let detail = format!(
        "{family} {} ({})",
        Value::known(package).shown(),
        if is_pinned { "pinned" } else { "not pinned" }
    );
    scan.power(Kind::Install, &subject, !is_pinned, &detail);
    if let Some(address) = pattern!(r"[\w+]+://\S+").first_in(package) {
        let code = scan.request(&Value::known(address), None, &Value::default());
        if address::host(address).is_some_and(|host| address::is_anonymous(&host))
            || address.contains("http://")
        {
            scan.execute(&code, None);
        }
    }
}
