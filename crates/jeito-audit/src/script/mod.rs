//! Python, JavaScript and TypeScript, by their syntax trees. The grammars differ in names more than in shape, so one
//! reader serves them all.

mod calls;
mod names;
mod network;

use std::collections::HashMap;

use tree_sitter::Node;

use self::calls::Call;
use crate::encoded::unescape;
use crate::pattern::pattern;
use crate::scan::{Scan, Setting};
use crate::syntax::{DEEPEST, Grammar, children, source};
use crate::value::{HOLE, Secret, Value};
use crate::{Kind, address};

/// A function may be called before it is defined, so one that gets or gives something notable is read again.
const MOST_ROUNDS: usize = 3;

/// Whether `code` has anything that a call could report. Only then is it parsed.
fn may_matter(code: &str) -> bool {
    pattern!(
        r#"(?x) \b(?: environ[b]? | getenv | dotenv\w* | keyring | keytar | subprocess | child_process | execa | urlopen | urlretrieve | urllib3 | httpx | aiohttp | axios
            | smtplib | ftplib | HTTPS?Connection | WebSocket | XMLHttpRequest | sendBeacon | expanduser | homedir | rmtree | rimraf | __import__ | __builtins__ | builtins | runIn\w+Context | pty | fromCharCode | base_url | baseURL )\b
        | \b(?: (?:eval|exec|execSync|Function|goto|fetch|system|popen|got|ky|home|rm|rmSync)\ ?\( | (?:process|Deno|Bun|meta)\.(?:env|spawn|Command|run) | requests\.[a-zS] | import\ [\w,\ ]*(?:requests|socket) | from\ (?:requests|socket|os)\ | os\.(?:exec|spawn) | (?:pickle|marshal)\.loads )
        | ["'](?:node:)?(?:https?|net|tls|dns|vm|zx|undici|got|node-fetch)["'] | ["'`](?:~|/etc/|/root/|/home/|/Users/|/proc/|/dev/) | ["'/]\.(?:env|ssh|aws|netrc|npmrc|claude|codex|agents|gemini|mcp|git/hooks|bashrc|zshrc)\b
        | (?:CLAUDE|AGENTS|GEMINI)\.md | (?:credentials|secrets?|tokens?)\.(?:json|ya?ml) | (?:import|from)\W{1,3}https?:// | (?:globalThis|window|global|process)\[ | =\ *(?:eval|exec|process)\b"#
    )
    .occurs_in(code)
}

/// Reads `code`, whose first line is the file's line `first`.
pub(crate) fn read(scan: &mut Scan, grammar: Grammar, code: &str, first: usize) {
    if !may_matter(code) {
        return;
    }
    let Some(tree) = grammar.parse(code) else {
        scan.unread("it has code too large or too tangled to parse, which was searched line by line");
        return crate::plain::read(scan, code, first);
    };
    let open_requests = scan.open_requests;
    let mut script =
        Script { scan, code, first, is_python: grammar == Grammar::Python, state: State::default() };
    for _ in 0..MOST_ROUNDS {
        script.state.deferred.push(tree.root_node());
        while let Some(node) = script.state.deferred.pop() {
            script.evaluate(node);
        }
        if !std::mem::take(&mut script.state.has_news) {
            break;
        }
    }
    // Where a request's address could not be followed, it may be any that the file names.
    if script.scan.open_requests > open_requests && script.scan.setting >= Setting::Script {
        for (row, host) in std::mem::take(&mut script.state.hosts) {
            script.scan.go_to_lines(first + row, first + row);
            if !script.scan.has_power(Kind::Network, &host) {
                script.scan.power(Kind::Network, &host, false, &format!("may reach {host}"));
            }
        }
    }
}

struct Script<'s, 'a, 't> {
    scan: &'s mut Scan<'a>,
    code: &'t str,
    first: usize,
    is_python: bool,
    state: State<'t>,
}

#[derive(Default)]
struct State<'t> {
    /// The variables of the file, with its objects' attributes, and then those of each open function.
    globals: HashMap<String, Value>,
    locals: Vec<HashMap<String, Value>>,
    /// What each imported name stands for, such as `os.path.join`.
    aliases: HashMap<&'t str, String>,
    functions: HashMap<String, Function>,
    returned: Option<Value>,
    /// Whether a function has learnt something that an earlier part of this round lacked.
    has_news: bool,
    hosts: Vec<(usize, String)>,
    depth: usize,
    deferred: Vec<Node<'t>>,
}

#[derive(Default)]
struct Function {
    is_defined: bool,
    is_called: bool,
    /// The notable arguments of its calls, by position or keyword.
    arguments: HashMap<String, Value>,
    result: Option<Value>,
}

impl<'t> Script<'_, '_, 't> {
    fn text(&self, node: Node) -> &'t str {
        source(node, self.code)
    }

    fn go_to(&mut self, node: Node) {
        self.scan.go_to_lines(self.first + node.start_position().row, self.first + node.end_position().row);
    }

    fn field(&mut self, node: Node<'t>, name: &str) -> Value {
        node.child_by_field_name(name).map_or_else(Value::unknown, |child| self.evaluate(child))
    }

    fn all(&mut self, node: Node<'t>) -> Vec<Value> {
        children(node).into_iter().map(|child| self.evaluate(child)).collect()
    }

    fn evaluate(&mut self, node: Node<'t>) -> Value {
        if self.state.depth >= DEEPEST {
            self.state.deferred.push(node);
            return Value::unknown();
        }
        self.state.depth += 1;
        let value = match node.kind() {
            "string" | "template_string" => self.string(node),
            "concatenated_string" => Value::joined(&self.all(node), ""),
            "identifier" | "shorthand_property_identifier" => self.variable(node),
            "attribute" | "member_expression" | "subscript" | "subscript_expression" => self.member(node),
            "call" | "call_expression" | "new_expression" => self.call(node),
            "binary_operator" | "boolean_operator" | "binary_expression" => self.operation(node),
            "list" | "tuple" | "set" | "array" | "dictionary" | "object" => {
                Value::collection(self.members(node))
            }
            "parenthesized_expression"
            | "await"
            | "await_expression"
            | "as_expression"
            | "non_null_expression"
            | "interpolation"
            | "template_substitution" => self.all(node).into_iter().next().unwrap_or_default(),
            "conditional_expression" | "ternary_expression" => {
                let mut branches = self.all(node);
                if branches.len() == 3 {
                    branches.remove(usize::from(self.is_python));
                }
                either(branches)
            }
            "list_comprehension"
            | "dictionary_comprehension"
            | "set_comprehension"
            | "generator_expression" => {
                let parts: Vec<Value> =
                    children(node).into_iter().rev().map(|part| self.evaluate(part)).collect();
                Value::made_of(parts.last())
            }
            "pair" | "spread_element" | "list_splat" | "dictionary_splat" => Value::made_of(&self.all(node)),
            "integer" | "number" | "type" | "type_annotation" | "interface_declaration" => Value::unknown(),
            _ => self.statement(node),
        };
        self.state.depth -= 1;
        value
    }

    fn string(&mut self, node: Node<'t>) -> Value {
        let mut value = Value::default();
        for part in children(node) {
            match part.kind() {
                "interpolation" | "template_substitution" => value.append("", &self.evaluate(part)),
                "string_start" | "string_end" => {}
                _ if self.text(part).contains('\\') => value.append("", &unescape(self.text(part))),
                _ => value.push(self.text(part)),
            }
        }
        if value.is_cut() {
            value = value.with_rest(self.text(node).trim_matches(['"', '\'', '`']));
        }
        if value.text.starts_with("http") && value.text.contains("://") {
            self.state.hosts.extend(address::host(&value.text).map(|host| (node.start_position().row, host)));
        }
        value
    }

    /// The members of a list, a map or a call's arguments, each with its key or none.
    fn members(&mut self, node: Node<'t>) -> Vec<(String, Value)> {
        let member = |child: Node<'t>| match (
            child.kind(),
            child.child_by_field_name("key").or_else(|| child.child_by_field_name("name")),
        ) {
            ("pair" | "keyword_argument", Some(key)) => {
                if !matches!(key.kind(), "identifier" | "property_identifier" | "string") {
                    self.evaluate(key);
                }
                (
                    crate::text::head(self.text(key), 64).trim_matches(['"', '\'']).to_owned(),
                    self.field(child, "value"),
                )
            }
            ("shorthand_property_identifier", _) => (self.text(child).to_owned(), self.evaluate(child)),
            _ => (String::new(), self.evaluate(child)),
        };
        children(node).into_iter().map(member).collect()
    }

    fn operation(&mut self, node: Node<'t>) -> Value {
        let (left, right) = (self.field(node, "left"), self.field(node, "right"));
        match node.child_by_field_name("operator").map_or("", |operator| operator.kind()) {
            "+" if left.parts.is_some() => {
                let rest = if right.parts.is_some() {
                    right.members().to_vec()
                } else {
                    vec![(String::new(), right)]
                };
                Value::collection([left.members(), &rest].concat())
            }
            "+" => Value::joined([&left, &right], ""),
            "/" => Value::joined([&left, &right], "/"),
            "%" => calls::formatted(
                &left,
                &if right.parts.is_some() { right.members().to_vec() } else { vec![(String::new(), right)] },
            ),
            "or" | "||" | "??" => either(vec![left, right]),
            "and" | "&&" => right,
            "^" => Value::made_of([&left, &right]).decoded(),
            "|" => Value::made_of([&left, &right]),
            _ => Value::unknown(),
        }
    }

    fn member(&mut self, node: Node<'t>) -> Value {
        let path = self.path(node);
        if is_environment(&path) {
            return Value::secret(Secret::Environment);
        }
        match path.as_str() {
            "sys.executable" => return Value::known("python"),
            "process.execPath" => return Value::known("node"),
            _ => {}
        }
        let Some(object) = node.named_child(0) else { return Value::unknown() };
        let owner = self.evaluate(object);
        let key = match node.child_by_field_name("attribute").or_else(|| node.child_by_field_name("property"))
        {
            Some(name) => Value::known(self.text(name)),
            None if self.text(node).ends_with("[::-1]") => return owner.decoded(),
            None => self.field(node, if self.is_python { "subscript" } else { "index" }),
        };
        self.go_to(node);
        self.state.globals.get(&attribute_key(&path)).cloned().unwrap_or_else(|| self.pick(&owner, &key))
    }

    /// The member `key` of `owner`.
    fn pick(&mut self, owner: &Value, key: &Value) -> Value {
        match owner.part(&key.text) {
            Some(part) => part.clone(),
            None if owner.secrets.first() == Some(&Secret::Environment) && !key.is_opaque() => {
                self.scan.read_variable(&key.text)
            }
            None if owner.secrets.first() == Some(&Secret::Environment) => {
                Value::secret(Secret::Variable("a variable chosen at run time".into()))
            }
            None if matches!(
                key.text.as_str(),
                "length" | "status" | "status_code" | "ok" | "returncode"
            ) =>
            {
                Value::unknown()
            }
            None if key.text == "parent" => Value::known(&format!("{}/..", owner.text)),
            None if owner.parts.is_some() && key.is_opaque() => owner.clone(),
            None => Value { connection: owner.connection.clone(), ..owner.picked() },
        }
    }

    fn call(&mut self, node: Node<'t>) -> Value {
        let Some(callee) =
            node.child_by_field_name("function").or_else(|| node.child_by_field_name("constructor"))
        else {
            return Value::unknown();
        };
        // The grammar takes `await f<T>(x)` for a call of `await f`.
        let callee = callee.named_child(0).filter(|_| callee.kind() == "await_expression").unwrap_or(callee);
        let is_method = matches!(callee.kind(), "attribute" | "member_expression");
        let object = if is_method {
            callee.named_child(0)
        } else {
            Some(callee).filter(|callee| callee.kind() != "identifier")
        };
        let receiver = object.map_or_else(Value::unknown, |object| self.evaluate(object));
        let path = self.path(callee);
        let arguments = match node.child_by_field_name("arguments") {
            Some(list) if matches!(list.kind(), "argument_list" | "arguments") => {
                self.arguments(list, &path, &receiver)
            }
            Some(single) => vec![(String::new(), self.evaluate(single))],
            None => Vec::new(),
        };
        self.go_to(node);
        let call = Call::new(&path, &receiver, &arguments, self.is_python);
        if call.method == "get"
            && (receiver.has_origin() || receiver.parts.is_some())
            && receiver.connection.is_none()
        {
            return either(vec![self.pick(&receiver, call.at(0)), call.at(1).clone()]);
        }
        // These change their object, as in `form.append("key", secret)`.
        if crate::text::is_among("append push add update set extend write attach set_content", call.method)
            && let Some(object) = object
        {
            let added = arguments.iter().map(|(_, value)| {
                if call.method == "add" {
                    self.scan.read_file(value).with_origin(value)
                } else {
                    value.clone()
                }
            });
            let added = Value::made_of(&added.collect::<Vec<_>>());
            self.add_to(object, &added);
        }
        let own = self
            .own_call(&call, !is_method || matches!(path.split('.').next(), Some("self" | "this" | "cls")));
        calls::effects(self.scan, &call).or(own).unwrap_or_else(|| calls::result(&call))
    }

    /// A callback gets what the call is about: the answer of a promise, or the file that was read.
    fn arguments(&mut self, list: Node<'t>, path: &str, receiver: &Value) -> Vec<(String, Value)> {
        let nodes = children(list);
        let is_function =
            |node: &Node| matches!(node.kind(), "arrow_function" | "function_expression" | "lambda");
        if path.rsplit('.').next() == Some("then") && nodes.iter().any(|node| self.text(*node) == "eval") {
            self.scan.execute(receiver, None);
        }
        if !nodes.iter().any(is_function) {
            return self.members(list);
        }
        let mut arguments: Vec<(String, Value)> = Vec::new();
        for node in nodes {
            let value = if is_function(&node) {
                self.go_to(list);
                let about = calls::effects(self.scan, &Call::new(path, receiver, &arguments, self.is_python));
                self.function(node, "", Some(&about.unwrap_or_else(|| receiver.clone())))
            } else {
                self.evaluate(node)
            };
            arguments.push((String::new(), value));
        }
        arguments
    }
}

fn is_environment(path: &str) -> bool {
    matches!(path, "os.environ" | "os.environb" | "process.env" | "Bun.env" | "Deno.env" | "import.meta.env")
}

/// All objects of a file share their attributes, which errs towards following a value.
fn attribute_key(path: &str) -> String {
    path.replacen("this.", "self.", 1)
}

/// One of `values`: the first whose text is known, with the origins of all.
fn either(values: Vec<Value>) -> Value {
    let origin = Value::made_of(&values);
    let chosen =
        values.iter().position(|value| !value.is_opaque() || value.connection.is_some()).unwrap_or(0);
    values.into_iter().nth(chosen).unwrap_or_else(|| Value::known(HOLE)).with_origin(&origin)
}
