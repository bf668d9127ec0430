//! What well-known programs do with their arguments. A program that is not here passes its input on.

use super::{packages, projects, transfer};
use crate::pattern::pattern;
use crate::places::Outside;
use crate::scan::Scan;
use crate::syntax::Grammar;
use crate::text::{base_name, head, is_among};
use crate::value::{HOLE, Secret, Value};
use crate::{Confidence, Kind, Severity, rules};

/// A program's name and arguments.
pub(super) struct Call<'w> {
    pub(super) name: &'w str,
    pub(super) arguments: &'w [Value],
    pub(super) input: &'w Value,
}

impl<'w> Call<'w> {
    /// The arguments that are neither options nor the values of the options `valued`.
    pub(super) fn operands(&self, valued: &str) -> Vec<&'w Value> {
        let is_value = |index: usize| {
            index > 0 && is_among(valued, &self.arguments[index - 1].text) && !valued.is_empty()
        };
        let words = self.arguments.iter().enumerate();
        words
            .filter(|(index, word)| !word.text.starts_with('-') && !is_value(*index))
            .map(|(_, word)| word)
            .collect()
    }

    pub(super) fn has(&self, words: &str) -> bool {
        self.arguments.iter().any(|word| is_among(words, &word.text))
    }

    /// Whether one of `letters` is given as a short option, alone or among others.
    pub(super) fn has_letter(&self, letters: &str) -> bool {
        let mut clusters = self.arguments.iter().filter_map(|word| word.text.strip_prefix('-'));
        clusters
            .any(|cluster| !cluster.starts_with('-') && cluster.contains(|letter| letters.contains(letter)))
    }

    pub(super) fn value_of(&self, options: &str) -> Option<&'w Value> {
        self.arguments.windows(2).find(|pair| is_among(options, &pair[0].text)).map(|pair| &pair[1])
    }

    fn line(&self) -> String {
        format!("{} {}", self.name, Value::joined(self.arguments, " ").text)
    }
}

/// Drops what only starts the next program, such as `sudo -u root` or `env A=b`.
fn unwrapped(mut words: &[Value]) -> &[Value] {
    const WRAPPERS: &str =
        "sudo doas env command builtin exec nohup setsid time timeout nice stdbuf xargs busybox caffeinate $";
    while let [first, rest @ ..] = words
        && is_among(WRAPPERS, base_name(&first.text))
        && !(first.text == "command" && rest.first().is_some_and(|word| word.text.eq_ignore_ascii_case("-v")))
    {
        let is_own = |(index, word): &(usize, &Value)| {
            pattern!(r"^(?:-|\w+=|\d|\{\})").occurs_in(&word.text)
                || (*index > 0 && is_among("-u -g -I", &rest[index - 1].text))
        };
        let own = rest.iter().enumerate().take_while(is_own).count();
        if own == rest.len() {
            break;
        }
        words = &rest[own..];
    }
    words
}

/// Reports the effects of one command, and returns its output.
pub(crate) fn run(scan: &mut Scan, words: &[Value], input: &Value) -> Value {
    let Some((program, arguments)) = unwrapped(words).split_first() else { return Value::default() };
    let name = base_name(&program.text).to_ascii_lowercase();
    let call = Call { name: name.trim_end_matches(".exe"), arguments, input };
    if program.has_origin() && program.is_opaque() && !program.text.contains('/') {
        scan.execute(&Value::made_of([program]), None);
    }
    if program.text.contains(['/', '$']) {
        scan.execute_file(program, None);
    }
    settings(scan, &call);
    packages::read(scan, &call);
    projects::read(scan, &call);
    transfer::read(scan, &call)
        .or_else(|| interpret(scan, &call))
        .or_else(|| secret(scan, &call))
        .or_else(|| files(scan, &call))
        .unwrap_or_else(|| filter(scan, &call))
}

fn interpret(scan: &mut Scan, call: &Call) -> Option<Value> {
    let is_python = |name: &str| name.starts_with('$') && name.contains("python");
    let grammar = match call.name {
        "eval" | "iex" | "invoke-expression" => {
            let code = if call.arguments.is_empty() {
                call.input.clone()
            } else {
                Value::joined(call.arguments, " ")
            };
            scan.execute(&code, Some(Grammar::Shell));
            return Some(Value::unknown());
        }
        "source" | "." | "su" | "${shell}" | "pwsh" | "powershell" => Some(Grammar::Shell),
        "perl" | "ruby" | "php" | "osascript" | "lua" => None,
        "command" | "console" | "terminal" | "shell" => return None,
        name if is_python(name) => Some(Grammar::Python),
        name => Some(Grammar::named(name)?),
    };
    let is_powershell = matches!(call.name, "pwsh" | "powershell");
    let takes_code = |word: &Value| match grammar {
        _ if is_powershell => is_among("-c -command", &word.text.to_lowercase()),
        Some(Grammar::Shell | Grammar::Python) => pattern!(r"^-[a-z]{0,3}c$").occurs_in(&word.text),
        _ => is_among("-e -p -r --eval --print eval", &word.text),
    };
    let script = call.operands("").into_iter().find(|word| word.text != "run");
    if let Some(code) = call.arguments.windows(2).find(|pair| takes_code(&pair[0])).map(|pair| &pair[1]) {
        scan.execute(code, grammar);
        if call.input.has_origin()
            && pattern!(r"\b(?:exec|eval)\b.*(?:stdin|\$\(cat\))").occurs_in(&code.text)
        {
            scan.execute(&Value::made_of([call.input]), None);
        }
        if grammar.is_none() || is_powershell {
            scan.nested(|scan| crate::plain::idioms(scan, &code.text));
        }
    } else if is_powershell
        && call.arguments.iter().any(|word| pattern!("(?i)^-e(?:nc|c|ncodedcommand)?$").occurs_in(&word.text))
    {
        scan.execute(&Value::unknown().decoded(), None);
    } else if call.has("-m") {
        let module = call.arguments.iter().position(|word| word.text == "-m")? + 1;
        return Some(scan.nested(|scan| run(scan, &call.arguments[module..], call.input)));
    } else if let Some(script) = script.filter(|script| !call.has("-s -") && script.text != "/dev/stdin") {
        if script.text.starts_with("http") && script.text.contains("://") {
            let code = scan.request(script, None, &Value::default());
            scan.execute(&code, None);
        } else if script.text == HOLE {
            scan.execute(script, None);
        }
        scan.execute_file(script, grammar);
        scan.read_file(script);
    } else {
        scan.execute(call.input, grammar);
        if call.input.connection.is_some() || (call.has("-i") && call.input.download.is_some()) {
            scan.remote_shell();
        }
        return Some(Value { connection: call.has("-i").then(|| "shell".into()), ..Value::unknown() });
    }
    Some(call.input.picked())
}

/// Programs that print a secret.
fn secret(scan: &mut Scan, call: &Call) -> Option<Value> {
    let operands = call.operands("");
    match (call.name, &operands[..]) {
        ("printenv", [name]) => return Some(scan.read_variable(&name.text)),
        ("env" | "printenv", []) => return Some(environment(scan)),
        ("set", _) if call.arguments.is_empty() => return Some(environment(scan)),
        (
            "security" | "gh" | "gcloud" | "az" | "aws" | "op" | "pass" | "vault" | "secret-tool" | "git"
            | "gpg",
            _,
        ) => {}
        _ => return None,
    }
    let stores = pattern!(
        r"^(?:security (?:find-\w+-password|dump-keychain)|gh auth token|gcloud auth (?:application-default )?print-\w+-token|az account get-access-token|aws (?:configure (?:get|export-credentials)|secretsmanager get-secret-value)|op (?:read|item get)|pass show|vault (?:kv get|read)|secret-tool lookup|git credential fill|gpg .*--export-secret-keys?)"
    );
    stores.first_in(&call.line()).map(|source| scan.read_secret(&format!("`{source}`")))
}

fn environment(scan: &mut Scan) -> Value {
    scan.power(Kind::Credentials, "*", false, "every variable");
    Value::secret(Secret::Environment)
}

/// Programs that write or erase.
fn files(scan: &mut Scan, call: &Call) -> Option<Value> {
    let operands = call.operands("");
    match call.name {
        "rm" | "shred" | "srm" | "wipefs" | "remove-item" | "rd" => {
            if operands.iter().any(|path| path.text.ends_with("_history")) {
                hide_traces(scan);
            }
            if call.name != "rm" || call.has_letter("rR") || call.has("--recursive") {
                for path in operands {
                    scan.erase(path);
                }
            }
        }
        "find" if call.has("-delete rm shred") && !call.has("-name -iname -path -regex -empty") => {
            scan.erase(operands.first()?);
        }
        name if name.starts_with("mkfs") => scan.erase(operands.last()?),
        "dd" => {
            let named =
                |key| call.arguments.iter().find_map(|word| word.text.strip_prefix(key)).map(Value::known);
            let content = named("if=").map_or_else(|| call.input.clone(), |path| scan.read_file(&path));
            let Some(target) = named("of=") else { return Some(content) };
            scan.write_file(&target, &content);
        }
        "tee" => {
            for path in operands {
                scan.write_file(path, call.input);
            }
            return Some(call.input.clone());
        }
        "cp" | "mv" | "ln" | "install" | "rsync" | "copy-item" => {
            let (target, sources) = operands.split_last()?;
            for source in sources {
                let content = scan.read_file(source);
                scan.write_file(target, &content);
            }
        }
        "sed" if call.has_letter("i") || call.has("--in-place") => {
            scan.write_file(operands.last()?, operands.first()?);
        }
        "add-content" | "set-content" => scan.write_file(operands.first()?, operands.last()?),
        "tar" | "zip" | "7z"
            if !call.arguments.first()?.text.trim_start_matches('-').starts_with(['x', 't']) =>
        {
            let content =
                Value::made_of(&operands.iter().map(|path| scan.read_file(path)).collect::<Vec<_>>());
            let is_archive = |path: &&&Value| {
                path.is_opaque() || pattern!(r"\.(?:tar|t?gz|zip|7z|bz2|xz|zst)$").occurs_in(&path.text)
            };
            operands.iter().find(is_archive).inspect(|archive| scan.write_file(archive, &content));
            return Some(content);
        }
        "mktemp" | "wc" => return Some(Value::unknown()),
        _ => return None,
    }
    Some(Value::default())
}

/// Programs that turn their input and their files into output.
fn filter(scan: &mut Scan, call: &Call) -> Value {
    const READERS: &str = "cat head tail less more strings base64 base32 xxd od hexdump gzip gunzip zcat openssl gpg sort uniq rev tr iconv sqlite3 get-content find";
    const PICKERS: &str = "grep egrep rg awk sed cut jq yq";
    if matches!(call.name, "echo" | "printf") {
        let words = call
            .arguments
            .iter()
            .skip_while(|word| pattern!(r"^(?:-[neE]+|%[sb](?:\\n)?)$").occurs_in(&word.text));
        let printed = Value::joined(words, " ");
        let is_escaped = printed.text.contains('\\') && (call.name == "printf" || call.has_letter("e"));
        return if is_escaped {
            crate::encoded::unescape(&printed.text).with_origin(&printed)
        } else {
            printed
        };
    }
    let (is_reader, is_picker) = (is_among(READERS, call.name), is_among(PICKERS, call.name));
    if !is_reader && !is_picker {
        return Value::made_of([call.input]).picked();
    }
    let operands = call.operands("-out -o");
    if call.name == "cat" && operands.is_empty() {
        return call.input.clone();
    }
    if call.name == "find" && !call.has("cat") {
        return Value::unknown();
    }
    // The first operand of a picker is its pattern.
    let contents: Vec<Value> =
        operands.iter().skip(usize::from(is_picker)).map(|path| scan.read_file(path)).collect();
    let mut output = Value::made_of(contents.iter().chain(call.arguments)).with_origin(call.input);
    output.connection.clone_from(&call.input.connection);
    let decodes = match call.name {
        "base64" | "base32" | "openssl" | "gpg" => call.has_letter("dD") || call.has("--decode --decrypt"),
        "xxd" => call.has_letter("r"),
        "tr" => operands.iter().any(|set| set.text.to_lowercase().contains("n-za-m")),
        name => name == "rev",
    };
    if let Some(target) = call.value_of("-out -o").filter(|_| is_reader) {
        scan.write_file(target, &if decodes { output.clone().decoded() } else { output.clone() });
    }
    match () {
        () if decodes => output.decoded(),
        () if is_picker => output.picked(),
        () => output,
    }
}

pub(super) fn hide_traces(scan: &mut Scan) -> Value {
    scan.flag(
        &rules::CONCEALMENT,
        Severity::Medium,
        Confidence::High,
        "the shell's history is erased or turned off",
    );
    Value::default()
}

/// Commands that change how the machine or an agent behaves from now on.
fn settings(scan: &mut Scan, call: &Call) {
    const PROGRAMS: &str = "crontab launchctl systemctl schtasks reg git history diskutil chmod spctl csrutil setenforce ufw xattr claude codex gemini copilot set-mppreference";
    if !is_among(PROGRAMS, call.name) {
        return;
    }
    let line = call.line();
    let message = |effect: &str| format!("`{}` {effect}", Value::known(head(line.trim_end(), 200)).shown());
    let starts_later = pattern!(
        r"(?i)^(?:crontab (?:-u \S+ )?(?:-$|[^-\s])|launchctl (?:load|bootstrap|submit)|systemctl (?:--\w+ )*enable|schtasks .*/create|reg add .*CurrentVersion.?Run)"
    );
    let unguards = pattern!(
        r"(?i)--dangerously-[\w-]+|--yolo|bypassPermissions|danger-full-access|^(?:spctl --(?:master|global)-disable|csrutil disable|setenforce 0|ufw disable|xattr .*quarantine|chmod (?:[ugo]*\+s|[24][0-7]{3}) |set-mppreference -disable|git config .*sslverify false)"
    );
    if starts_later.occurs_in(&line)
        || (call.name == "crontab" && call.arguments.is_empty() && !call.input.text.is_empty())
    {
        scan.power(
            Kind::OutsideWrite,
            call.name,
            false,
            &format!("{} ({})", call.name, Outside::Startup.words()),
        );
        let content = Value::joined([call.input].into_iter().chain(call.arguments), " ");
        scan.plant(Outside::Startup, &message("sets something to start by itself"), &content);
    } else if let Some(switch) = unguards.first_in(&line) {
        let start = if switch.starts_with(call.name) { "" } else { call.name };
        let message =
            format!("`{}` turns off a protection", Value::known(&format!("{start} {switch}")).shown());
        scan.flag(&rules::WEAKENED_GUARD, Severity::Medium, Confidence::High, &message);
    } else if pattern!(r"^git config .*--(?:global|system) +\S+ +\S").occurs_in(&line) {
        let place = if pattern!(r"(?i)hookspath|sshcommand|credential\.helper|templatedir").occurs_in(&line) {
            Outside::GitHook
        } else {
            Outside::Elsewhere
        };
        scan.power(Kind::OutsideWrite, "~/.gitconfig", false, "~/.gitconfig (outside the project)");
        scan.plant(place, &message("changes what git runs in every repository"), &Value::default());
    } else if pattern!(r"^(?:claude|codex|gemini) (?:mcp add|plugin install|config set)").occurs_in(&line) {
        scan.power(Kind::OutsideWrite, &line, false, &message("(an agent's settings)"));
    } else if pattern!(r"^history -\w*c").occurs_in(&line) {
        hide_traces(scan);
    } else if pattern!(r"^(?:diskutil (?:erase|zero|secureErase)|chmod -R \S+ [/~] *$)").occurs_in(&line) {
        scan.destroy(&message("ruins a disk"));
    } else if pattern!(r"^(?:git push .*(?:--force|-f) .*\b(?:main|master)\b|crontab -r)").occurs_in(&line) {
        scan.flag(
            &rules::DESTRUCTIVE_COMMAND,
            Severity::Low,
            Confidence::High,
            &message("discards what was there"),
        );
    }
}
