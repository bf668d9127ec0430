//! Shell, by its syntax tree: values through variables, pipes, redirections and functions.

mod packages;
mod programs;
mod projects;
mod transfer;
mod words;

use std::collections::HashMap;

use tree_sitter::Node;

pub(crate) use self::packages::install;
pub(crate) use self::programs::run;
pub(crate) use self::projects::may_use_project;
use crate::pattern::pattern;
use crate::scan::Scan;
use crate::syntax::{DEEPEST, Grammar, children, source};
use crate::value::Value;

/// Whether `code` has anything that [`run`] or an effect would report. Only then is it parsed.
pub(crate) fn may_matter(code: &str) -> bool {
    pattern!(
        r#"(?x) \b(?: curl|wget|aria2c|nc|ncat|netcat|socat|telnet|ssh|scp|sftp|rsync|dig|nslookup|ping|sendmail|eval|base64|base32|xxd|openssl
            |npx|bunx|uvx|pipx|dlx|install|crontab|launchctl|systemctl|schtasks|dd|mkfs|shred|wipefs|diskutil|printenv|keychain|secret-tool
            |spctl|csrutil|setenforce|ufw|xattr|iwr|irm|iex|(?i:invoke-\w+|powershell|pwsh|remove-item)|history|HISTFILE|HOME|USERPROFILE|id_\w+|credentials|sudoers )\b
        | \b(?: rm\ +- | git\ .*(?:clone|push|pull|fetch|config|remote) | gh\ (?:auth|gist|api|repo\ clone|(?:pr|issue|release|repo)\ (?:create|comment|merge|edit|upload)) | (?:npm|pnpm|yarn|bun|uv|poetry|cargo|go|composer|apk|dotnet)\ (?:i|add|get|require|exec|x|create|run\ --with|global)\b
            | (?:sh|python3?|node|perl|ruby|php)\ +(?:-\w*[cei]\b|-?\ *<) | (?:https?|mail|host|op|pass|vault|reg|deno)\ +\S | security\ (?:find|dump) | chmod\ +(?:-R|[ugo]*\+s|[24][0-7]{3}) | (?:env|set)\ *[|>)`] | (?:aws|gsutil|gcloud|az|rclone)\ .*(?:cp|sync|copy|token|secret) )
        | \|\ *(?:sudo\ +)?(?:\S*/)?(?:\w*sh|python3?|node|perl)\b | ~/ | /etc/ | /dev/(?:tcp|udp|[shv]d|nvme|r?disk) | /proc/ | /root/ | /home/ | /Users/ | -delete | \.(?:env|ssh|aws|netrc|npmrc|claude|codex|agents|gemini|mcp|git/hooks)\b | (?:CLAUDE|AGENTS|GEMINI|SKILL)\.md
        | \$\{?\w*(?:KEY|TOKEN|SECRET|PASS|CREDENTIAL|PAT\b|SENHA|CHAVE|DSN|_URL) | --dangerously | --yolo | bypassPermissions | :\(\) | \$'\\ | \w(?:''|""|\\)\w | \w['"]\w['"] | (?m:^\s*\$\{?\w+\}?\$)"#
    )
    .occurs_in(code)
}

/// Whether `code` may matter by itself, or by using a file or folder whose origin is known.
pub(crate) fn is_worth_parsing(scan: &Scan, code: &str) -> bool {
    !scan.written.is_empty() || may_matter(code) || may_use_project(scan, code)
}

/// `text` as one word.
pub(crate) fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Reads `code`, whose first line is the file's line `first`.
pub(crate) fn read(scan: &mut Scan, code: &str, first: usize) {
    read_with(scan, code, first, &Value::default());
}

/// As [`read`]. What `code` leaves unknown has the origin of `outer`.
pub(crate) fn read_with(scan: &mut Scan, code: &str, first: usize, outer: &Value) {
    if !outer.has_origin() && !is_worth_parsing(scan, code) {
        return;
    }
    if let Some((at, _)) = pattern!(r"(?m)(?:^|[;&] *)[ \t]*:\(\) *\{ *: *\| *: *& *\}").all_in(code).next() {
        let line = first + code[..at].matches('\n').count();
        scan.go_to_lines(line, line);
        scan.destroy("a fork bomb takes all of the machine's processes");
    }
    // The grammar joins a line that starts with a backslash to the one before, and takes `<name>` for redirections.
    let code = code.replace("\n\\", "\n ");
    let code = pattern!(r"(?m)^[ \t]*\$ ").replace_in(&code, "");
    let code = pattern!(r"([^<])<[A-Za-z][\w./:|-]*(?: [\w./|-]+){0,3}>").replace_in(&code, "${1}$${_}");
    let Some(faults) = read_tree(scan, &code, first, outer) else {
        scan.unread("it has shell too large or too tangled to parse, which was searched line by line");
        return crate::plain::read(scan, &code, first);
    };
    // After an error the tree may have swallowed whole commands, so those lines get another try, each alone.
    if code.trim_end().contains('\n') {
        let (lines, mut done): (Vec<&str>, _) = (code.lines().collect(), 0);
        for (start, end) in faults {
            for (row, line) in lines.iter().enumerate().take(end + 1).skip(start.max(done)) {
                if may_matter(line) {
                    read_tree(scan, line, first + row, outer);
                }
            }
            done = done.max(end + 1);
        }
    }
}

/// Returns the rows that did not parse, or `None` if nothing did.
fn read_tree(scan: &mut Scan, code: &str, first: usize, outer: &Value) -> Option<Vec<(usize, usize)>> {
    let tree = Grammar::Shell.parse(code)?;
    let mut shell = Shell {
        scan,
        code,
        first,
        outer,
        variables: HashMap::new(),
        functions: HashMap::new(),
        allowance: 4096 + 4 * code.len(),
        depth: 0,
        deferred: vec![tree.root_node()],
        faults: Vec::new(),
    };
    while let Some(node) = shell.deferred.pop() {
        shell.evaluate(node, &Value::default());
    }
    shell.faults.sort_unstable();
    Some(shell.faults)
}

struct Shell<'s, 'a, 't> {
    scan: &'s mut Scan<'a>,
    code: &'t str,
    first: usize,
    outer: &'s Value,
    variables: HashMap<String, Value>,
    /// Each function's body and output.
    functions: HashMap<&'t str, (Node<'t>, Value)>,
    /// How many bytes of functions may still be read again for a call's arguments.
    allowance: usize,
    depth: usize,
    deferred: Vec<Node<'t>>,
    faults: Vec<(usize, usize)>,
}

impl<'t> Shell<'_, '_, 't> {
    /// The output of a statement, or the value of a word.
    fn evaluate(&mut self, node: Node<'t>, input: &Value) -> Value {
        if self.depth >= DEEPEST {
            self.deferred.push(node);
            return Value::unknown();
        }
        self.depth += 1;
        let value = match node.kind() {
            "command" => self.command(node, input, &[]),
            "pipeline" => {
                children(node).into_iter().fold(input.clone(), |piped, stage| self.evaluate(stage, &piped))
            }
            "redirected_statement" => self.redirected(node, input),
            "variable_assignment" => self.assign(node),
            "subshell" => self.subshell(node, input),
            "for_statement" => self.each(node, input),
            "function_definition" => self.define(node),
            "unset_command" if source(node, self.code).contains("HISTFILE") => {
                self.go_to(node);
                programs::hide_traces(self.scan)
            }
            _ => self.word(node).unwrap_or_else(|| self.sequence(node, input)),
        };
        self.depth -= 1;
        value
    }

    fn sequence(&mut self, node: Node<'t>, input: &Value) -> Value {
        if node.is_error() {
            self.faults.push((node.start_position().row, node.end_position().row));
        }
        let mut output = Value::default();
        for child in children(node) {
            let next = self.evaluate(child, input);
            if self.scan.feeds_prompt && node.kind() == "program" {
                self.go_to(child);
                self.scan.print(&next);
            }
            output.append(if output.text.is_empty() { "" } else { "\n" }, &next);
        }
        output
    }

    fn subshell(&mut self, node: Node<'t>, input: &Value) -> Value {
        let outer = self.scan.checkouts.working_dir.clone();
        let output = self.sequence(node, input);
        self.scan.checkouts.working_dir = outer;
        output
    }

    fn go_to(&mut self, node: Node) {
        self.scan.go_to_lines(self.first + node.start_position().row, self.first + node.end_position().row);
    }

    fn assign(&mut self, node: Node<'t>) -> Value {
        let name = node.child_by_field_name("name").map_or("", |name| source(name, self.code));
        let value = node
            .child_by_field_name("value")
            .map(|value| self.evaluate(value, &Value::default()))
            .unwrap_or_default();
        self.bind(name, value);
        Value::default()
    }

    fn bind(&mut self, name: &str, value: Value) {
        // An unknown value keeps its name, so that a file called by it is known again.
        let is_unknown = value.text == crate::value::HOLE || value.text.is_empty();
        let value = if is_unknown { value.with_text(&format!("${{{name}}}")) } else { value };
        if value.secrets.is_empty() {
            self.scan.held.remove(name);
        } else {
            self.scan.held.insert(name.to_owned(), value.clone());
        }
        self.variables.insert(name.to_owned(), value);
    }

    fn each(&mut self, node: Node<'t>, input: &Value) -> Value {
        let items: Vec<Node> = node.children_by_field_name("value", &mut node.walk()).collect();
        let items = items.into_iter().map(|item| (String::new(), self.evaluate(item, input))).collect();
        let name = node.child_by_field_name("variable").map_or("", |name| source(name, self.code));
        self.bind(name, Value::collection(items));
        node.child_by_field_name("body").map(|body| self.evaluate(body, input)).unwrap_or_default()
    }

    fn define(&mut self, node: Node<'t>) -> Value {
        if let (Some(name), Some(body)) = (node.child_by_field_name("name"), node.child_by_field_name("body"))
        {
            let output = self.evaluate(body, &Value::default());
            self.functions.insert(source(name, self.code), (body, output));
        }
        Value::default()
    }

    /// `more` are words that the grammar took for part of a redirection.
    fn command(&mut self, node: Node<'t>, input: &Value, more: &[Value]) -> Value {
        let (mut words, mut input) = (Vec::new(), input.clone());
        for child in children(node) {
            match child.kind() {
                "variable_assignment" => _ = self.assign(child),
                "herestring_redirect" => input = self.sequence(child, &Value::default()),
                "file_redirect" => _ = self.sequence(child, &input),
                _ => {
                    let word = self.evaluate(child, &Value::default());
                    // A command kept in a variable falls apart into its words.
                    if words.is_empty()
                        && word.text.contains(' ')
                        && source(child, self.code).starts_with('$')
                    {
                        words.extend(
                            word.text.split_whitespace().map(|part| Value::made_of([&word]).with_text(part)),
                        );
                    } else {
                        words.push(word);
                    }
                }
            }
        }
        words.extend_from_slice(more);
        self.go_to(node);
        let Some((name, arguments)) = words.split_first() else { return Value::default() };
        if name.text == "read" {
            for variable in arguments {
                self.bind(&variable.text, Value::made_of([&input]));
            }
        }
        let Some((body, output)) = self.functions.get(name.text.as_str()).cloned() else {
            return run(self.scan, &words, &input);
        };
        // A function may wrap the program of its own name.
        run(self.scan, &words, &input);
        let matters = input.has_origin() || arguments.iter().any(|word| word.has_origin() || word.is_place());
        let Some(left) = self.allowance.checked_sub(body.byte_range().len()).filter(|_| matters) else {
            return output;
        };
        self.allowance = left;
        for (index, argument) in arguments.iter().enumerate().take(9) {
            self.variables.insert((index + 1).to_string(), argument.clone());
        }
        self.variables.insert("@".to_owned(), Value::joined(arguments, " "));
        let output = self.evaluate(body, &input);
        for name in "123456789@".chars() {
            self.variables.remove(&name.to_string());
        }
        output
    }

    fn redirected(&mut self, node: Node<'t>, input: &Value) -> Value {
        let body = node.child_by_field_name("body");
        let mut pending: Vec<Node> =
            children(node).into_iter().filter(|child| Some(*child) != body).rev().collect();
        let (mut input, mut targets, mut more, mut after) =
            (input.clone(), Vec::new(), Vec::new(), Vec::new());
        while let Some(redirect) = pending.pop() {
            match redirect.kind() {
                "heredoc_redirect" => {
                    let parts = children(redirect);
                    input = self.here_document(&parts);
                    pending.extend(parts.into_iter().filter(|part| {
                        !matches!(part.kind(), "heredoc_start" | "heredoc_body" | "heredoc_end")
                    }));
                }
                "herestring_redirect" => input = self.sequence(redirect, &Value::default()),
                "file_redirect" => {
                    let words =
                        children(redirect).into_iter().filter(|word| word.kind() != "file_descriptor");
                    let mut words: Vec<Value> =
                        words.map(|word| self.evaluate(word, &Value::default())).collect();
                    let Some(path) = (!words.is_empty()).then(|| words.remove(0)) else { continue };
                    more.append(&mut words);
                    self.go_to(node);
                    if pattern!(r"^\d*<[^>]").occurs_in(source(redirect, self.code)) {
                        input = self.scan.read_file(&path).with_origin(&path);
                    } else if pattern!(r"^[2-9]>").occurs_in(source(redirect, self.code))
                        && !pattern!("^/dev/(?:tcp|udp)/").occurs_in(&path.text)
                    {
                        self.scan.write_file(&path, &Value::unknown());
                    } else if path.text.parse::<u8>().is_err() {
                        targets.push(path);
                    }
                }
                _ => after.push(redirect),
            }
        }
        let output = match body {
            Some(body) if body.kind() == "command" => self.command(body, &input, &more),
            Some(body) => self.evaluate(body, &input),
            None => input,
        };
        self.go_to(node);
        for target in &targets {
            self.scan.write_file(target, &output);
            let is_shell = || {
                body.is_some_and(|body| {
                    pattern!(r"\b\w*sh(?: +-\w+)* *$")
                        .occurs_in(crate::text::tail(source(body, self.code), 40))
                })
            };
            if target.text.starts_with("/dev/tcp/") && is_shell() {
                self.scan.remote_shell();
            }
        }
        let is_captured = targets.iter().any(|target| target.text != "/dev/stdout");
        after.into_iter().fold(if is_captured { Value::default() } else { output }, |piped, next| {
            self.evaluate(next, &piped)
        })
    }
}
