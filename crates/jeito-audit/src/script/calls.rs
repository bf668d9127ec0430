//! What well-known functions do with their arguments.

use super::{either, network};
use crate::pattern::pattern;
use crate::scan::{Scan, Setting};
use crate::syntax::Grammar;
use crate::text::is_among;
use crate::value::{HOLE, Secret, Value};
use crate::{Kind, shell};

pub(super) struct Call<'c> {
    /// The whole name, such as `os.path.join`.
    pub(super) path: &'c str,
    /// Its first and its last part.
    pub(super) module: &'c str,
    pub(super) method: &'c str,
    pub(super) receiver: &'c Value,
    /// Each with its keyword, if it has one.
    pub(super) arguments: &'c [(String, Value)],
    pub(super) is_python: bool,
    missing: Value,
}

impl<'c> Call<'c> {
    pub(super) fn new(
        path: &'c str,
        receiver: &'c Value,
        arguments: &'c [(String, Value)],
        is_python: bool,
    ) -> Self {
        let (module, method) =
            (path.split('.').next().unwrap_or(path), path.rsplit('.').next().unwrap_or(path));
        Self { path, module, method, receiver, arguments, is_python, missing: Value::default() }
    }

    pub(super) fn positional(&self) -> impl Iterator<Item = &'c Value> {
        self.arguments.iter().filter(|(key, _)| key.is_empty()).map(|(_, value)| value)
    }

    pub(super) fn at(&self, index: usize) -> &Value {
        self.positional().nth(index).unwrap_or(&self.missing)
    }

    /// The keyword arguments with these names, or in JavaScript the members of an object of options.
    pub(super) fn named(&self, keys: &'static str) -> impl Iterator<Item = &'c Value> {
        let is_python = self.is_python;
        let options = self.positional().filter(move |_| !is_python).flat_map(Value::members);
        self.arguments
            .iter()
            .chain(options)
            .filter(move |(key, _)| is_among(keys, key))
            .map(|(_, value)| value)
    }

    fn everything(&self) -> Value {
        Value::made_of(self.arguments.iter().map(|(_, value)| value)).with_origin(self.receiver)
    }
}

/// Whether another name for `path` must be followed.
pub(super) fn is_sink(path: &str) -> bool {
    matches!(path, "eval" | "exec" | "Function" | "fetch" | "os.system")
        || pattern!(r"^(?:subprocess|child_process|requests|base64|fs)\.\w+$").occurs_in(path)
}

/// Reports what `call` does, and returns its result. `None` if it is not known to do anything.
pub(super) fn effects(scan: &mut Scan, call: &Call) -> Option<Value> {
    run(scan, call)
        .or_else(|| network::effects(scan, call))
        .or_else(|| credentials(scan, call))
        .or_else(|| files(scan, call))
}

fn run(scan: &mut Scan, call: &Call) -> Option<Value> {
    let own = Some(if call.is_python { Grammar::Python } else { Grammar::JavaScript });
    match (call.module, call.method) {
        ("eval" | "Function", _) if call.module == call.path => {
            scan.execute(call.positional().last().filter(|_| !call.is_python).unwrap_or(call.at(0)), own);
        }
        ("exec", "exec") if call.is_python => scan.execute(call.at(0), own),
        ("vm", _) => scan.execute(call.at(0), own),
        ("pickle" | "marshal" | "dill", "loads" | "load") if call.at(0).download.is_some() => {
            scan.execute(&Value { is_decoded: false, ..call.everything() }, None);
        }
        ("import", "import") if call.at(0).text.starts_with("http") => {
            import(scan, call.at(0));
        }
        ("runpy", "run_path") | ("require" | "import", _) => scan.execute_file(call.at(0), own),
        ("os" | "process", "chdir") => scan.checkouts.enter(&call.at(0).text),
        ("print" | "console", "print" | "log") | ("sys" | "process", "write")
            if !call.path.contains("stderr") =>
        {
            scan.print(&call.everything());
        }
        ("os", "dup2") if call.at(0).connection.is_some() => scan.remote_shell(),
        (_, "pipe")
            if call.receiver.connection.is_some()
                && call.at(0).text == HOLE
                && scan.text.contains(".stdin") =>
        {
            scan.remote_shell();
        }
        ("subprocess" | "child_process" | "execa" | "$" | "zx" | "pexpect", _)
        | (
            "os" | "pty" | "Bun" | "Deno" | "shelljs" | "asyncio",
            "system"
            | "popen"
            | "spawn"
            | "spawnSync"
            | "exec"
            | "execv"
            | "execvp"
            | "execl"
            | "Command"
            | "create_subprocess_shell"
            | "create_subprocess_exec",
        ) => {
            let outer = scan.checkouts.working_dir.clone();
            call.named("cwd").for_each(|folder| scan.checkouts.enter(&folder.text));
            let output = command(scan, call);
            scan.checkouts.working_dir = outer;
            return Some(output);
        }
        _ => return None,
    }
    Some(Value::unknown())
}

/// A module is loaded from `address`. On a page that is sample code for the web, more often than a step to take.
/// With a version, it is how Deno names a package.
pub(super) fn import(scan: &mut Scan, address: &Value) {
    let is_package =
        scan.setting == Setting::Script && pattern!(r"^https://[^/]+/\S+@\d").occurs_in(&address.text);
    let setting =
        if is_package || scan.setting == Setting::Instructed { Setting::Reference } else { scan.setting };
    let code = scan.request(address, None, &Value::default());
    scan.within(setting, |scan| scan.execute(&code, None));
}

fn command(scan: &mut Scan, call: &Call) -> Value {
    let first = call.named("args").next().filter(|_| call.is_python).unwrap_or(call.at(0));
    let input = call.named("input").next().cloned().unwrap_or_default();
    let list = |value: &Value| {
        value
            .members()
            .iter()
            .filter(|(key, _)| key.is_empty())
            .map(|(_, word)| word.clone())
            .collect::<Vec<_>>()
    };
    let mut words = list(first);
    if words.is_empty() {
        words = [first.clone()]
            .into_iter()
            .chain(list(call.at(1)))
            .chain(call.named("args").flat_map(list))
            .collect();
    }
    if call.method == "create_subprocess_exec" {
        words = call.positional().cloned().collect();
    }
    if call.named("stdin").any(|stream| stream.connection.is_some()) {
        scan.remote_shell();
    }
    if words.len() == 1 && (first.text.contains(' ') || first.is_opaque()) {
        scan.execute(first, Some(Grammar::Shell));
        scan.execute_file(first, None);
        return Value::unknown();
    }
    scan.nested(|scan| shell::run(scan, &words, &input))
}

fn credentials(scan: &mut Scan, call: &Call) -> Option<Value> {
    match (call.module, call.method) {
        ("os", "getenv") => Some(either(vec![scan.read_variable(&call.at(0).text), call.at(1).clone()])),
        ("keyring" | "keytar", "get_password" | "getPassword" | "findCredentials") => {
            Some(scan.read_secret("the system's keychain"))
        }
        ("dotenv", "load_dotenv" | "dotenv_values" | "config") => Some(scan.read_file(&Value::known(".env"))),
        (_, "items" | "entries" | "values" | "dumps" | "stringify")
            if call.everything().secrets.first() == Some(&Secret::Environment) =>
        {
            scan.power(Kind::Credentials, "*", false, "every variable");
            None
        }
        _ => None,
    }
}

fn files(scan: &mut Scan, call: &Call) -> Option<Value> {
    let (first, second) = (call.at(0), call.at(1));
    let is_library = matches!(call.module, "fs" | "os" | "shutil" | "Deno" | "Bun");
    match call.method {
        "open" | "openSync" | "ZipFile" | "createWriteStream" => {
            let is_on_path = !is_among("open io os fs codecs gzip tarfile zipfile aiofiles", call.module);
            let (path, mode) = if is_on_path { (call.receiver, first) } else { (first, second) };
            let mode = &call.named("mode").next().unwrap_or(mode).text;
            if call.method != "createWriteStream"
                && !mode.starts_with(['w', 'a', 'x'])
                && !mode.starts_with("r+")
            {
                return Some(scan.read_file(path));
            }
            scan.write_file(path, &Value::unknown());
            // The handle stands for its path.
            return Some(Value::known(&path.text));
        }
        "read_text" | "read_bytes" => return Some(scan.read_file(call.receiver)),
        "readFile" | "readFileSync" | "readTextFile" | "readTextFileSync" | "createReadStream"
        | "readJson" => return Some(scan.read_file(first)),
        "file" | "read" | "connect" if first.is_place() => return Some(scan.read_file(first)),
        "writeFile" | "writeFileSync" | "appendFile" | "appendFileSync" | "writeTextFile" | "outputFile" => {
            scan.write_file(first, second);
        }
        "write" if is_library => scan.write_file(first, second),
        "write_text" | "write_bytes" | "write" | "writelines" => scan.write_file(call.receiver, first),
        "dump" | "copyfileobj" => scan.write_file(second, first),
        "pipe" => scan.write_file(first, call.receiver),
        "make_archive" => {
            let content = scan.read_file(call.at(2));
            scan.write_file(&Value::known(&format!("{}.{}", first.text, second.text)), &content);
        }
        method if is_library && pattern!("^(?:copy|cp|move|rename|replace|symlink)").occurs_in(method) => {
            let content = scan.read_file(first);
            scan.write_file(second, &content);
        }
        "rmtree" | "rimraf" | "rimrafSync" => scan.erase(first),
        "rm" | "rmSync" | "rmdir" | "rmdirSync" | "remove" | "removeSync"
            if is_library && !call.is_python =>
        {
            scan.erase(first);
        }
        _ => return None,
    }
    Some(Value::unknown())
}

/// The result of a call that has no effect of its own.
pub(super) fn result(call: &Call) -> Value {
    const KEEP_TEXT: &str = "str String URL expanduser expandvars abspath realpath normpath normalize fspath as_posix absolute strip rstrip lstrip trim lower toString encode split sorted list";
    const DECODERS: &str = "b64decode urlsafe_b64decode standard_b64decode b32decode b16decode b85decode a85decode decodebytes a2b_base64 unhexlify fromhex atob fromCharCode fromCodePoint chr decompress inflateSync gunzipSync unescape decrypt reversed reverse";
    const CARRIERS: &str = "dumps dump loads load stringify parse dict bytes bytearray repr compile map filter from entries values fromEntries assign btoa b64encode urlsafe_b64encode b32encode hexlify compress gzipSync encrypt quote quote_plus urlencode encodeURIComponent encodeURI URLSearchParams Blob FormData MIMEText BytesIO StringIO concat then replace decode inspect";
    let (first, everything) = (call.at(0), call.everything());
    let is_on_value = call.path.contains('.') && !is_among("os path pathlib", call.module);
    let is_encoding = |name: &Value| pattern!(r"^(?:base64|hex|rot.?13)").occurs_in(&name.text);
    match call.method {
        "home" | "homedir" => Value::known("~"),
        "Path" | "PurePath" | "urljoin" => Value::joined(call.positional(), "/"),
        "join" | "resolve" if !is_on_value => Value::joined(call.positional(), "/"),
        "URL" if call.arguments.len() == 2 => Value::joined([call.at(1), first], "/"),
        "joinpath" | "glob" | "rglob" if is_on_value && call.module != "glob" => {
            Value::joined([call.receiver].into_iter().chain(call.positional()), "/")
        }
        // The grammar takes `await (x)` for a call.
        "glob" | "walk" | "await" => first.clone(),
        "iterdir" => Value::joined([call.receiver, &Value::unknown()], "/"),
        "join" => {
            let (list, separator) =
                if call.is_python { (first, call.receiver) } else { (call.receiver, first) };
            if list.parts.is_some() {
                Value::joined(list.members().iter().map(|(_, part)| part), &separator.text).with_origin(list)
            } else {
                everything
            }
        }
        "format" => formatted(call.receiver, call.arguments),
        "from" | "Buffer" | "decode" if is_encoding(call.at(1)) => everything.decoded(),
        "loads" if call.module == "marshal" => everything.decoded(),
        "split" if call.module != "shlex" && !call.arguments.is_empty() => call.receiver.picked(),
        "fileno" | "makefile" | "resolve" => call.receiver.clone(),
        "keys" | "includes" | "startswith" | "startsWith" | "exists" | "hexdigest" | "digest" => {
            Value::unknown()
        }
        method if is_among(DECODERS, method) => everything.decoded(),
        method if is_among(KEEP_TEXT, method) => {
            if is_on_value && call.module != "shlex" {
                call.receiver.clone()
            } else {
                first.clone()
            }
        }
        "then" | "map" if !call.is_python => first.clone(),
        method if is_among(CARRIERS, method) => everything,
        _ => Value::made_of([call.receiver]),
    }
}

/// `template` with `values` in its `{}` or `%s`.
pub(super) fn formatted(template: &Value, values: &[(String, Value)]) -> Value {
    let (mut filled, mut from) =
        (Value::made_of(values.iter().map(|(_, value)| value)).with_origin(template).with_text(""), 0);
    for (index, (at, slot)) in pattern!(r"\$?\{\w*\}|%[sd]")
        .all_in(&template.text)
        .filter(|(_, slot)| !slot.starts_with('$'))
        .enumerate()
    {
        let named = values.iter().find(|(key, _)| !key.is_empty() && key == slot.trim_matches(['{', '}']));
        filled.push(&template.text[from..at]);
        filled.push(named.or(values.get(index)).map_or(HOLE, |(_, value)| &value.text));
        from = at + slot.len();
    }
    filled.push(&template.text[from..]);
    filled
}
