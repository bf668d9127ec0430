//! Names: imports, variables, and the file's own functions.

use std::collections::HashMap;

use tree_sitter::Node;

use super::calls::Call;
use super::{Script, attribute_key, either, is_environment};
use crate::syntax::children;
use crate::text::head;
use crate::value::{HOLE, Secret, Value};

fn is_notable(value: &Value) -> bool {
    value.has_origin()
        || value.is_place()
        || value.connection.is_some()
        || value
            .members()
            .first()
            .is_some_and(|(key, word)| key.is_empty() && crate::shell::may_matter(&format!("{} ", word.text)))
}

fn module_name(quoted: &str) -> &str {
    let name = head(quoted, 100)
        .trim_matches(['"', '\'', '`'])
        .trim_start_matches("node:")
        .trim_end_matches("/promises");
    match name {
        "node-fetch" | "cross-fetch" => "fetch",
        "fs-extra" => "fs",
        other => other,
    }
}

impl<'t> Script<'_, '_, 't> {
    /// The dotted name of an expression, with imports resolved. What has no name is `?`.
    pub(super) fn path(&self, mut node: Node<'t>) -> String {
        let mut parts: Vec<String> = Vec::new();
        let literal = |node: Node| {
            head(self.text(node), 100).chars().filter(|it| !"\"'` +".contains(*it)).collect::<String>()
        };
        let root = loop {
            let name = node.child_by_field_name("attribute").or_else(|| node.child_by_field_name("property"));
            let inner = node.named_child(0).filter(|_| parts.len() < 6);
            let arguments = || {
                node.child_by_field_name("arguments")
                    .filter(|list| list.byte_range().len() < 200)
                    .map(children)
                    .unwrap_or_default()
            };
            match (node.kind(), name, inner) {
                ("identifier" | "this" | "import" | "meta_property", ..) => {
                    let name = head(self.text(node), 100);
                    break self.state.aliases.get(name).map_or(name, String::as_str);
                }
                ("attribute" | "member_expression", Some(name), Some(object)) => {
                    parts.push(head(self.text(name), 100).to_owned());
                    node = object;
                }
                ("subscript" | "subscript_expression", _, Some(object))
                    if node.named_child(1).is_some_and(|key| self.text(key).starts_with(['"', '\''])) =>
                {
                    parts.extend(node.named_child(1).map(literal));
                    node = object;
                }
                ("await_expression", _, Some(call)) if call.kind() == "call_expression" => node = call,
                ("call" | "call_expression", _, Some(callee)) => {
                    match (self.text(callee), &arguments()[..]) {
                        ("require" | "import" | "__import__" | "importlib.import_module", [module, ..]) => {
                            break module_name(self.text(*module));
                        }
                        ("getattr", [object, name, ..]) => {
                            parts.push(literal(*name));
                            node = *object;
                        }
                        ("promisify" | "util.promisify", [function]) => node = *function,
                        _ => break "?",
                    }
                }
                _ => break "?",
            }
        };
        let is_global = matches!(root, "globalThis" | "window" | "global" | "builtins" | "__builtins__");
        parts.extend((!is_global || parts.is_empty()).then(|| root.to_owned()));
        parts.reverse();
        head(&parts.join("."), 200).replace("fs.promises", "fs")
    }

    pub(super) fn variable(&mut self, node: Node<'t>) -> Value {
        let name = self.text(node);
        if self.state.aliases.get(name).is_some_and(|path| is_environment(path)) {
            return Value::secret(Secret::Environment);
        }
        let known =
            self.state.locals.iter().rev().chain([&self.state.globals]).find_map(|scope| scope.get(name));
        known.cloned().unwrap_or_else(|| Value::known(&format!("${{{name}}}")))
    }

    pub(super) fn statement(&mut self, node: Node<'t>) -> Value {
        let field = |name| node.child_by_field_name(name);
        match node.kind() {
            "import_statement" | "import_from_statement" => self.import(node),
            "assignment"
            | "assignment_expression"
            | "variable_declarator"
            | "named_expression"
            | "public_field_definition" => {
                if let (Some(target), Some(source)) =
                    (field("left").or_else(|| field("name")), field("right").or_else(|| field("value")))
                {
                    return self.assign(target, source);
                }
            }
            "augmented_assignment" | "augmented_assignment_expression" => {
                let value = Value::joined([&self.field(node, "left"), &self.field(node, "right")], "");
                field("left").inspect(|target| self.bind(*target, value));
            }
            "as_pattern" => {
                let value = node.named_child(0).map(|source| self.evaluate(source)).unwrap_or_default();
                field("alias")
                    .and_then(|alias| alias.named_child(0))
                    .inspect(|target| self.bind(*target, value));
            }
            "for_statement" | "for_in_statement" | "for_in_clause" if field("left").is_some() => {
                let items = self.field(node, "right");
                field("left").inspect(|target| self.bind(*target, Value { parts: None, ..items }));
                self.field(node, "body");
                self.field(node, "alternative");
            }
            "function_definition"
            | "function_declaration"
            | "method_definition"
            | "function_expression"
            | "arrow_function"
            | "lambda" => {
                return self.function(node, field("name").map_or("", |name| self.text(name)), None);
            }
            "return_statement" => {
                let values = self.all(node);
                self.state.returned =
                    Some(either(self.state.returned.take().into_iter().chain(values).collect()));
            }
            _ => children(node).into_iter().for_each(|child| _ = self.evaluate(child)),
        }
        Value::unknown()
    }

    fn import(&mut self, node: Node<'t>) {
        let from = node.child_by_field_name("module_name").or_else(|| node.child_by_field_name("source"));
        let module = from.map(|from| module_name(self.text(from)));
        if let Some(address) = module.filter(|module| module.contains("://")) {
            self.go_to(node);
            super::calls::import(self.scan, &Value::known(address));
        }
        let mut pending: Vec<Node> =
            children(node).into_iter().filter(|child| Some(*child) != from).collect();
        while let Some(item) = pending.pop() {
            let name = item.child_by_field_name("name").unwrap_or(item);
            let (local, name) =
                (self.text(item.child_by_field_name("alias").unwrap_or(name)), self.text(name));
            let path = match (item.kind(), module) {
                ("identifier", Some(module)) => module.to_owned(),
                ("dotted_name" | "aliased_import" | "import_specifier", Some(module)) => {
                    format!("{module}.{name}")
                }
                ("aliased_import", None) => name.to_owned(),
                _ => {
                    pending.extend(children(item));
                    continue;
                }
            };
            self.state.aliases.insert(local, path);
        }
    }

    fn assign(&mut self, target: Node<'t>, source: Node<'t>) -> Value {
        if matches!(source.kind(), "arrow_function" | "function_expression" | "lambda") {
            return self.function(source, self.text(target), None);
        }
        let (path, value) = (self.path(source), self.evaluate(source));
        let is_module =
            !path.starts_with('?') && (source.kind().contains("call") || source.kind() == "await_expression");
        let is_alias =
            is_module || path == "process" || (!is_environment(&path) && super::calls::is_sink(&path));
        match target.kind() {
            "identifier" if is_alias => _ = self.state.aliases.insert(self.text(target), path),
            "object_pattern" => {
                for member in children(target) {
                    let part = |name| member.child_by_field_name(name);
                    let key = self.text(part("key").or_else(|| part("left")).unwrap_or(member));
                    let local = part("value").or_else(|| part("left")).unwrap_or(member);
                    part("right").inspect(|default| _ = self.evaluate(*default));
                    self.go_to(member);
                    let picked = self.pick(&value, &Value::known(key));
                    self.bind(local, picked);
                    if is_alias {
                        self.state.aliases.insert(self.text(local), format!("{path}.{key}"));
                    }
                }
            }
            _ => self.bind(target, value.clone()),
        }
        value
    }

    fn bind(&mut self, target: Node<'t>, value: Value) {
        match target.kind() {
            "identifier" | "shorthand_property_identifier_pattern" => {
                let name = self.text(target);
                // An unknown value keeps its name, so that a file called by it is known again.
                let value = if value.text == HOLE {
                    Value { text: format!("${{{}}}", head(name, 100)), ..value }
                } else {
                    value
                };
                let state = &mut self.state;
                let owner = state
                    .locals
                    .iter()
                    .rposition(|scope| scope.contains_key(name))
                    .filter(|_| !self.is_python);
                let scope = owner
                    .or(state.locals.len().checked_sub(1))
                    .map_or(&mut state.globals, |index| &mut state.locals[index]);
                scope.insert(name.to_owned(), value);
            }
            "attribute" | "member_expression" | "subscript" | "subscript_expression" => {
                let path = attribute_key(&self.path(target));
                if path.starts_with("self.") {
                    self.state.globals.insert(path, value);
                } else if let Some(object) = target.named_child(0) {
                    self.add_to(object, &value);
                }
            }
            "property_identifier" => {
                _ = self.state.globals.insert(format!("self.{}", self.text(target)), value);
            }
            _ => {
                for name in children(target).into_iter().filter(|name| name.kind() == "identifier") {
                    self.bind(name, Value { parts: None, ..value.clone() });
                }
            }
        }
    }

    /// The variable `object` now holds `value` too.
    pub(super) fn add_to(&mut self, object: Node<'t>, value: &Value) {
        if value.has_origin() && object.kind() == "identifier" && !is_environment(&self.path(object)) {
            let grown = self.variable(object).with_origin(value);
            self.bind(object, grown);
        }
    }

    /// Reads a function and returns its result. Each parameter of a callback is `given`.
    pub(super) fn function(&mut self, node: Node<'t>, name: &str, given: Option<&Value>) -> Value {
        let list = node.child_by_field_name("parameters").map(children);
        let parameters = list.unwrap_or_else(|| Vec::from_iter(node.child_by_field_name("parameter")));
        let mut scope = HashMap::new();
        for (index, parameter) in parameters
            .into_iter()
            .filter(|it| !matches!(self.text(*it), "self" | "cls"))
            .enumerate()
            .collect::<Vec<_>>()
        {
            let own = self
                .text(parameter)
                .split(|it: char| !it.is_alphanumeric() && it != '_')
                .find(|word| !word.is_empty())
                .unwrap_or_default();
            let default = parameter
                .child_by_field_name("value")
                .or_else(|| parameter.child_by_field_name("right"))
                .map(|value| self.evaluate(value));
            let passed = self
                .state
                .functions
                .get(name)
                .and_then(|it| it.arguments.get(&index.to_string()).or_else(|| it.arguments.get(own)));
            let value = given.or(passed).cloned().or(default.filter(is_notable));
            scope.insert(own.to_owned(), value.unwrap_or_else(|| Value::known(&format!("${{{own}}}"))));
        }
        self.state.locals.push(scope);
        let outer = self.state.returned.take();
        let expression = self.field(node, "body");
        let result = std::mem::replace(&mut self.state.returned, outer).unwrap_or(expression);
        self.state.locals.pop();
        if !name.is_empty() {
            let function = self.state.functions.entry(name.to_owned()).or_default();
            self.state.has_news |= function.is_called && function.result.is_none() && is_notable(&result);
            function.is_defined = true;
            function.result = Some(result.clone()).filter(is_notable);
        }
        result
    }

    /// Notes a call of what may be one of the file's functions, and returns that function's result.
    pub(super) fn own_call(&mut self, call: &Call, is_surely_own: bool) -> Option<Value> {
        // `data.get()` is no call of the file's own `get`.
        if !is_surely_own && call.method.len() < 7 {
            return None;
        }
        let function = self.state.functions.entry(call.method.to_owned()).or_default();
        function.is_called = true;
        for (index, (key, value)) in
            call.arguments.iter().enumerate().filter(|(_, (_, value))| is_notable(value))
        {
            let key = if key.is_empty() { index.to_string() } else { key.clone() };
            let known = function.arguments.get(&key);
            if known.is_none_or(|known| {
                value.secrets.first().is_some_and(|new| known.secrets.first().is_none_or(|old| new < old))
            }) {
                self.state.has_news |= function.is_defined;
                function.arguments.insert(key, value.clone());
            }
        }
        function.result.clone()
    }
}
