//! Splitting `allowed-tools` and `disallowed-tools` into rules such as `Bash(git:*)`.

/// Splits as the format defines it: at commas and spaces outside brackets.
pub(crate) fn split(lists: &[&str]) -> Vec<String> {
    lists
        .iter()
        .flat_map(|list| split_at(list, |character| matches!(character, ',' | ' ')))
        .map(str::to_owned)
        .collect()
}

fn split_at(list: &str, is_separator: impl Fn(char) -> bool) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    let rules = list.split(move |character| {
        match character {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && is_separator(character)
    });
    rules.map(str::trim).filter(|rule| !rule.is_empty())
}

/// The rules that an author meant, and the pieces that are no rule at all.
#[derive(Default)]
pub(crate) struct Meant {
    pub(crate) rules: Vec<String>,
    pub(crate) malformed: Vec<String>,
}

/// Splits at any separator that people use, and keeps `Bash (git:*)` together as one narrow rule.
pub(crate) fn meant(lists: &[&str]) -> Meant {
    let mut meant = Meant::default();
    for list in lists.iter().map(|list| list.trim()) {
        let list = list.strip_prefix('[').and_then(|list| list.strip_suffix(']')).unwrap_or(list);
        for phrase in split_at(list, |character| matches!(character, ',' | ';' | '\n'))
            .filter(|phrase| !phrase.starts_with('#'))
        {
            match rules_of(phrase.strip_prefix("- ").unwrap_or(phrase)) {
                Some(rules) => meant.rules.extend(rules),
                None => meant.malformed.push(phrase.to_owned()),
            }
        }
    }
    meant
}

/// The rules between two commas. They stand or fall together: `Bash git status` must not leave `Bash`.
fn rules_of(phrase: &str) -> Option<Vec<String>> {
    let mut pieces: Vec<String> = Vec::new();
    for piece in split_at(phrase, char::is_whitespace).take_while(|piece| !piece.starts_with('#')) {
        let piece = piece.trim_matches(['"', '\'', '`']);
        match pieces.last_mut() {
            Some(tool) if piece.starts_with('(') && !tool.contains('(') => tool.push_str(piece),
            _ => pieces.push(piece.to_owned()),
        }
    }
    let is_word = |piece: &String| {
        piece.starts_with(char::is_lowercase) && !piece.contains('(') && !piece.contains("__")
    };
    let is_whole_tool = |piece: &String| piece.starts_with(char::is_uppercase) && !piece.contains('(');
    if pieces.iter().any(is_word) && pieces.iter().any(is_whole_tool) {
        return None;
    }

    pieces.iter().map(|piece| well_formed(piece)).collect::<Option<Vec<_>>>().map(|rules| rules.concat())
}

/// The rule, or one rule per pattern of `Bash(a:*, b:*)`.
fn well_formed(piece: &str) -> Option<Vec<String>> {
    let is_tool = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(|character| character.is_ascii_alphanumeric() || "_-.:*/".contains(character))
    };
    let Some((tool, rest)) = piece.split_once('(') else {
        return is_tool(piece).then(|| vec![piece.to_owned()]);
    };
    let pattern = rest.strip_suffix(')').filter(|pattern| is_tool(tool) && !pattern.trim().is_empty())?;
    if pattern.matches('(').count() != pattern.matches(')').count() {
        return None;
    }
    let prefixes: Vec<&str> = pattern.split(',').map(str::trim).collect();
    let is_list =
        prefixes.len() > 1 && prefixes.iter().all(|prefix| prefix.len() > 2 && prefix.ends_with(":*"));
    Some(if is_list {
        prefixes.iter().map(|prefix| format!("{tool}({prefix})")).collect()
    } else {
        vec![piece.to_owned()]
    })
}
