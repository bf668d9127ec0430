//! What Jeito writes so that a skill means the same on every host: its name, and each host's switch for a user-only skill.

use jeito_core::{Host, Reason, Rule, Setting};
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};

use crate::lock::Entry;
use crate::tree::{File, Mode, SKILL_FILE, Tree};

pub(crate) fn skill_file(tree: &Tree) -> &[u8] {
    tree.get(SKILL_FILE).map_or(&[], |file| &file.bytes)
}

/// A skill whose flag cannot be read counts as one: the protective reading is the safe one.
pub(crate) fn is_user_only(tree: &Tree) -> bool {
    let document = Host::Jeito.parse(skill_file(tree));
    document.fields.user_only
        || (document.refusal.is_some() && document.text.contains("disable-model-invocation"))
}

/// Upstream's files as they are installed under `name`.
pub(crate) fn installed_form(upstream: &Tree, name: &str, entry: &Entry) -> Tree {
    let mut tree = upstream.clone();
    if entry.renamed_from.is_some() {
        rewrite(&mut tree, SKILL_FILE, renamed(skill_file(upstream), name));
    }
    if let (Some(_), Ok(text)) = (&entry.plugin, str::from_utf8(skill_file(&tree))) {
        // Outside its plugin, only the skill's own folder is there to refer to.
        let folder = entry.origin.path.rsplit('/').next().unwrap_or_default();
        let text = text.replace(&format!("${{CLAUDE_PLUGIN_ROOT}}/skills/{folder}/"), "${CLAUDE_SKILL_DIR}/");
        rewrite(&mut tree, SKILL_FILE, text);
    }
    with_bundled_switches(tree, &entry.hosts())
}

fn rewrite(tree: &mut Tree, path: &str, text: String) {
    let mut file = File::new(text.into_bytes(), Mode::Plain);
    file.set_executable(tree.get(path).is_some_and(File::is_executable));
    tree.insert(path.to_owned(), file);
}

fn renamed(bytes: &[u8], name: &str) -> String {
    let document = Host::Jeito.parse(bytes);
    let (text, entries) = (&*document.text, &document.frontmatter.entries);
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    match (document.frontmatter.entry("name"), entries.first()) {
        (Some(entry), _) => format!(
            "{}name: {name}{}",
            &text[..entry.key_span.start],
            &text[entry.node.span.end.max(entry.key_span.end + 1)..]
        ),
        (None, Some(first)) => {
            format!("{}name: {name}{ending}{}", &text[..first.key_span.start], &text[first.key_span.start..])
        }
        (None, None) => format!("---{ending}name: {name}{ending}---{ending}{}", document.body()),
    }
}

/// Adds the switch of each host that keeps it in a file within the skill.
pub(crate) fn with_bundled_switches(mut tree: Tree, hosts: &[Host]) -> Tree {
    let switches = hosts
        .iter()
        .filter_map(|host| host.user_only_file())
        .filter(|_| is_user_only(&tree))
        .collect::<Vec<_>>();
    for (path, switch) in switches {
        let old = text_of(&tree, path);
        let new = with_yaml_member(&old, switch);
        if new != old {
            rewrite(&mut tree, path, new);
        }
    }
    tree
}

/// Notes in `entry` the values in the user's `own` files that the switches in `content` take the place of.
pub(crate) fn note_replaced(entry: &mut Entry, own: &Tree, content: &Tree) {
    for (path, switch) in Host::ALL.iter().filter_map(|host| host.user_only_file()) {
        let (before, (_, _, key)) = (text_of(own, path), parts(switch));
        let value = before
            .lines()
            .find_map(|line| line.split('#').next()?.split_once(key)?.1.split([',', '}']).next());
        if !entry.generated.contains_key(path) {
            entry.replaced.remove(path);
        } else if let Some(value) = value.filter(|_| before != text_of(content, path)) {
            entry.replaced.insert(path.to_owned(), value.trim().to_owned());
        }
    }
}

/// The user's own files without the switches that `entry` says Jeito put in.
pub(crate) fn without_bundled_switches(mut tree: Tree, entry: &Entry) -> Tree {
    let switches = Host::ALL.iter().filter_map(|host| host.user_only_file());
    for (path, switch) in switches.filter(|(path, _)| entry.generated.contains_key(*path)) {
        let old = text_of(&tree, path);
        match without_yaml_member(&old, switch, entry.replaced.get(path)) {
            new if new == old => {}
            new if new.is_empty() => _ = tree.remove(path),
            new => rewrite(&mut tree, path, new),
        }
    }
    tree
}

fn text_of(tree: &Tree, path: &str) -> String {
    tree.get(path).map(|file| encoding_rs::UTF_8.decode(&file.bytes).0.into_owned()).unwrap_or_default()
}

/// The section of a switch, its one member, and that member's key with the colon.
fn parts(switch: &str) -> (&str, &str, &str) {
    let (section, member) = switch.split_once('\n').unwrap_or_default();
    (section, member.trim(), member.trim().split_inclusive(':').next().unwrap_or_default())
}

/// Undoes [`with_yaml_member`], which may have `replaced` a value.
fn without_yaml_member(yaml: &str, switch: &str, replaced: Option<&String>) -> String {
    let (section, member, key) = parts(switch);
    if let Some(value) = replaced.filter(|_| yaml.contains(member)) {
        return with_yaml_member(yaml, &format!("{section}\n  {key} {value}\n"));
    }
    let mut lines: Vec<&str> = yaml.split_inclusive('\n').collect();
    let Some(at) = lines.iter().position(|line| line.trim() == member) else {
        return yaml.replace(&format!("{{{member}, "), "{").replace(&format!("{{{member}}}"), "{}");
    };
    lines.remove(at);
    let is_last = lines.get(at).is_none_or(|line| !line.starts_with([' ', '#', '\r', '\n']));
    if is_last && lines[..at].last().is_some_and(|line| line.trim_end() == section) {
        lines.remove(at - 1);
    }
    lines.concat()
}

/// Puts `switch`, a section with one member, into `yaml` and leaves the rest as it was.
fn with_yaml_member(yaml: &str, switch: &str) -> String {
    let (section, member, key) = parts(switch);
    let ending = if yaml.contains("\r\n") { "\r\n" } else { "\n" };
    let mut lines = yaml
        .split_inclusive('\n')
        .scan(0, |next, line| Some((std::mem::replace(next, *next + line.len()), line)));
    let Some((start, line)) = lines.find(|(_, line)| line.starts_with(section)) else {
        let gap = if yaml.is_empty() || yaml.ends_with('\n') { "" } else { ending };
        return format!("{yaml}{gap}{}", switch.replace('\n', ending));
    };
    let block: Vec<(usize, &str)> =
        lines.take_while(|(_, line)| line.starts_with([' ', '#', '\r', '\n'])).collect();
    let code = |line: &'_ str| line.split('#').next().unwrap_or_default().to_owned();
    if let Some(at) = std::iter::once(&(start, line))
        .chain(&block)
        .find_map(|(start, line)| Some(start + code(line).find(key)?))
    {
        let value = &yaml[at + key.len()..];
        let length = value[..value.find([',', '}', '#', '\n']).unwrap_or(value.len())].trim_end().len();
        return format!("{}{member}{}", &yaml[..at], &value[length..]);
    }
    if let Some(brace) = code(line).find('{').map(|at| start + at + 1) {
        let comma = if yaml[brace..].trim_start().starts_with('}') { "" } else { ", " };
        return format!("{}{member}{comma}{}", &yaml[..brace], &yaml[brace..]);
    }
    let first = block.iter().map(|(_, line)| *line).find(|line| !code(line).trim().is_empty());
    let indent = first.map_or("  ", |line| &line[..line.len() - line.trim_start().len()]);
    let heading = if code(line).trim_end() == section { line.trim_end() } else { section };
    format!("{}{heading}{ending}{indent}{member}{ending}{}", &yaml[..start], &yaml[start + line.len()..])
}

/// The settings with `name` switched off for the model, or no longer. Comments and layout stay, and `replaced` keeps
/// the user's own value for that name meanwhile.
pub(crate) fn with_setting(
    text: &str,
    setting: &Setting,
    name: &str,
    is_wanted: bool,
    replaced: &mut Option<String>,
) -> Result<String, Reason> {
    let unusable = |cause: String| {
        Reason::new(
            Rule::InvalidSettings,
            format!("{} cannot take the switch for a user-only skill: {cause}", setting.file.display()),
            "mend it, or leave that host out",
        )
    };
    let (mark, text) = text.strip_prefix('\u{feff}').map_or(("", text), |rest| ("\u{feff}", rest));
    let root = CstRootNode::parse(text, &jsonc_parser::ParseOptions::default())
        .map_err(|error| unusable(error.to_string()))?;
    let misshapen = |key: &str| unusable(format!("`{key}` has another shape"));
    let top = root.object_value_or_create().ok_or_else(|| misshapen("the file"))?;
    let ([outer_key, key], original) = (setting.keys, format!("{mark}{text}"));
    let outer = object(&top, outer_key).ok_or_else(|| misshapen(outer_key))?;
    let is_text = |node: &jsonc_parser::cst::CstNode, wanted: &str| {
        node.as_string_lit().is_some_and(|it| it.decoded_value().is_ok_and(|it| it == wanted))
    };
    let is_empty = if let Some(value) = setting.value {
        let members = object(&outer, key).ok_or_else(|| misshapen(key))?;
        let current =
            members.get(name).and_then(|member| member.value()?.as_string_lit()?.decoded_value().ok());
        if (current.as_deref() == Some(value)) == is_wanted {
            return Ok(original);
        }
        // The last rule that matches decides.
        members.get(name).into_iter().for_each(jsonc_parser::cst::CstObjectProp::remove);
        if is_wanted {
            members.append(name, value.into());
            *replaced = current;
        } else if let Some(own) = replaced.take() {
            members.append(name, own.into());
        }
        members.properties().is_empty()
    } else {
        let items = outer.array_value_or_create(key).ok_or_else(|| misshapen(key))?;
        match (items.elements().into_iter().find(|item| is_text(item, name)), is_wanted) {
            (Some(item), false) => item.remove(),
            (None, true) => _ = items.append(name.into()),
            _ => return Ok(original),
        }
        items.elements().is_empty()
    };
    outer.get(key).filter(|_| is_empty).into_iter().for_each(jsonc_parser::cst::CstObjectProp::remove);
    top.get(outer_key)
        .filter(|_| outer.properties().is_empty())
        .into_iter()
        .for_each(jsonc_parser::cst::CstObjectProp::remove);
    Ok(format!("{mark}{root}"))
}

/// The object under `key`. One word for everything, such as `"ask"`, becomes `{"*": "ask"}`.
fn object(parent: &CstObject, key: &str) -> Option<CstObject> {
    if let Some((member, word)) = parent
        .get(key)
        .and_then(|member| Some((member.clone(), member.value()?.as_string_lit()?.decoded_value().ok()?)))
    {
        member.set_value(CstInputValue::Object(vec![("*".to_owned(), word.into())]));
    }
    parent.object_value_or_create(key)
}

#[cfg(test)]
mod tests {
    use super::{with_yaml_member, without_yaml_member};

    #[test]
    fn a_switch_leaves_the_file_as_it_found_it() {
        let switch = "p:\n  k: false\n";
        for before in ["", "a: 1\n", "p: # own\r\n    o: 1\r\nz: 2\r\n", "p: {o: 1}\n", "p: {}\n"] {
            let after = without_yaml_member(&with_yaml_member(before, switch), switch, None);
            assert_eq!([after.clone(), without_yaml_member(&after, switch, None)], [before, before]);
        }
    }

    #[test]
    fn a_switch_joins_what_the_file_already_says() {
        let cases = [
            ("a: 1", "a: 1\np:\n  k: false\n"),
            ("p: # own\r\n    o: 1\r\nz: 2\r\n", "p: # own\r\n    k: false\r\n    o: 1\r\nz: 2\r\n"),
            ("p:\n  # k: old\n  k: true # why\n", "p:\n  # k: old\n  k: false # why\n"),
            ("p: {o: 1}\n", "p: {k: false, o: 1}\n"),
            ("p: ~\nq:\n  k: true\n", "p:\n  k: false\nq:\n  k: true\n"),
        ];
        for (before, after) in cases {
            assert_eq!(
                [before, after].map(|yaml| with_yaml_member(yaml, "p:\n  k: false\n")),
                [after, after]
            );
        }
    }
}
