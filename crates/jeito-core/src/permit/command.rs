//! The decision on a line of bash: the strictest of those on its parts.

use std::path::PathBuf;

use super::shell::{self, Command, Inner, Obstacle, Word};
use super::{Decision, Permissions, ToolCall, Verdict, paths, read_only};
use crate::environment::normalize;

/// The most that Linux passes in one argument, and so to `bash -c`.
const LONGEST_LINE: usize = 128 << 10;
const MOST_FOLDERS: usize = 16;

fn joined(words: &[Word]) -> String {
    words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
}

impl Permissions {
    pub(super) fn decide_line(&self, call: ToolCall) -> Decision {
        let line = call.input.trim_matches([' ', '\t', '\n']);
        if line.len() >= LONGEST_LINE {
            return Decision::new(Verdict::Deny, "command-limit", "the command is over the limit of 128 KiB");
        }
        let home = self.home.as_ref().map(|home| ("HOME".to_owned(), home.display().to_string()));
        let variables: Vec<_> = call.variables.iter().cloned().chain(home).collect();
        // Any `cd` may fail or be skipped, so each later command is judged in every folder that it could run in.
        let mut dirs = vec![self.working_dir.clone()];
        let decisions = shell::parse(line, &variables).and_then(|commands| {
            commands
                .iter()
                .map(|command| self.decide_command(command, &mut dirs))
                .collect::<Result<Vec<_>, _>>()
        });
        let decision = match decisions.map(|all| all.into_iter().reduce(Decision::and)) {
            Ok(Some(decision)) => decision,
            Ok(None) => self.decide_opaque(line, "no command"),
            Err(obstacle) => self.decide_opaque(line, obstacle),
        };
        // A rule may quote a whole pipeline, as in `Bash(curl * | sh)`.
        self.restriction("Bash", line, |rule| rule.matches_text(line))
            .into_iter()
            .fold(decision, Decision::and)
    }

    fn refusal_among(&self, suspects: &[String]) -> Option<Decision> {
        let decisions =
            suspects.iter().filter_map(|text| self.restriction("Bash", text, |rule| rule.matches_text(text)));
        decisions.reduce(Decision::and)
    }

    fn decide_opaque(&self, line: &str, obstacle: Obstacle) -> Decision {
        let could_be_dodged = self.manner.is_wary
            && self.rules.iter().any(|rule| {
                rule.verdict != Verdict::Allow
                    && !rule.is_whole_tool()
                    && ["Bash", "Write"].iter().any(|it| rule.concerns(it))
            });
        let everything = || self.grant("Bash", line, |rule| rule.is_whole_tool() && !could_be_dodged);
        self.refusal_among(&shell::suspects(&[line], false, true)).or_else(everything).unwrap_or_else(|| {
            let message = format!("the command has {obstacle}, so no rule can vouch for what it runs");
            Decision::new(Verdict::Ask, "not-understood", message)
        })
    }

    fn decide_command(&self, command: &Command, dirs: &mut Vec<PathBuf>) -> Result<Decision, Obstacle> {
        let inner = command.inner()?;
        let text = joined(inner.words);
        let everything = self.grant("Bash", &text, super::ToolRule::is_whole_tool);
        // What would only ask for want of a rule is covered by a rule for all of Bash.
        let or_everything = |decision: Decision| match &everything {
            Some(granted) if decision.verdict == Verdict::Ask && decision.source.is_none() => granted.clone(),
            _ => decision,
        };
        let mut on_files = Vec::new();
        for (tool, files) in [("Read", &command.reads), ("Write", &command.writes)] {
            let places = files.iter().flat_map(|file| dirs.iter().map(move |dir| dir.join(file)));
            let decisions = places.map(|place| self.decide_file(tool, &place));
            on_files
                .extend(decisions.filter(|decision| tool == "Write" || decision.verdict != Verdict::Allow));
        }
        let own = if inner.words[0].text == "cd" {
            self.change_folder(&inner, dirs)?
        } else {
            self.decide_program(command, &inner, dirs)
        };
        let words = |words: &[Word]| {
            let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
            shell::suspects(&texts, true, self.manner.is_wary)
        };
        let refusal = self.refusal_among(&[words(&command.words), words(inner.words)].concat());
        let others = on_files.into_iter().map(or_everything).chain(refusal).chain(self.doubt(&inner));
        Ok(others.fold(or_everything(own), Decision::and))
    }

    /// Asks if arguments that are not known yet could make the command one that a rule restricts.
    fn doubt(&self, inner: &Inner) -> Option<Decision> {
        let text = joined(inner.words);
        let has_glob = inner.words.iter().any(|word| word.is_glob);
        let known = if has_glob {
            text.split(['*', '?', '[']).next()?
        } else {
            inner.is_open_ended.then_some(&text)?
        };
        let decision = self.restriction("Bash", &text, |rule| rule.could_match(known))?;
        let message = format!("`{text}` gets more arguments when it runs, and could then match this rule");
        Some(Decision { verdict: Verdict::Ask, message, ..decision })
    }

    fn change_folder(&self, inner: &Inner, dirs: &mut Vec<PathBuf>) -> Result<Decision, Obstacle> {
        let [_, Word { text: target, is_glob: false, .. }] = inner.words else {
            return Err("a `cd` without a plain folder");
        };
        if target.starts_with('-') || dirs.len() > MOST_FOLDERS {
            return Err("a `cd` that cannot be followed");
        }
        let mut decision =
            Decision::new(Verdict::Allow, Decision::READ_ONLY, "`cd` stays within what may be read");
        for dir in dirs.clone() {
            // Bash takes `..` by its spelling first, and by the disk if that fails.
            for place in [normalize(&dir.join(target)), paths::real(&dir.join(target))] {
                let read = self.decide_file("Read", &place);
                if read.verdict != Verdict::Allow {
                    decision = decision.and(read);
                }
                if !dirs.contains(&place) {
                    dirs.push(place);
                }
            }
        }
        Ok(decision)
    }

    fn decide_program(&self, command: &Command, inner: &Inner, dirs: &[PathBuf]) -> Decision {
        let (text, has_moved) = (joined(inner.words), dirs.len() > 1);
        // Another folder can be another repository, whose configuration runs programs.
        if has_moved && inner.words[0].text == "git" {
            return Decision::new(
                Verdict::Ask,
                "git-elsewhere",
                format!("`{text}` runs after a `cd` to another folder"),
            );
        }
        let reading = dirs.iter().map(|dir| self.decide_reading(inner, dir)).collect::<Option<Vec<_>>>();
        let reading = reading.and_then(|all| all.into_iter().reduce(Decision::and));
        let granted = self.grant("Bash", &text, |rule| {
            !(has_moved && rule.is_relative()) && rule.grants(&command.words, inner)
        });
        match (reading, granted) {
            (Some(reading), _) if reading.verdict != Verdict::Allow && reading.source.is_some() => reading,
            (_, Some(decision)) | (Some(decision), None) => decision,
            (None, None) => Decision::new(Verdict::Ask, "no-rule", format!("no rule pre-approves `{text}`")),
        }
    }

    /// The decision on the files of a command that only reads. `None` if it is not one.
    fn decide_reading(&self, inner: &Inner, dir: &std::path::Path) -> Option<Decision> {
        let (program, arguments) = inner.words.split_first()?;
        let allowed =
            Decision::new(Verdict::Allow, Decision::READ_ONLY, format!("`{}` only reads", program.text));
        if read_only::only_talks(&program.text) {
            return Some(allowed);
        }
        let expanded = arguments.iter().map(|word| {
            if word.is_glob { paths::expand(&word.text, dir) } else { Some(vec![word.text.clone()]) }
        });
        let expanded = expanded.collect::<Option<Vec<_>>>().filter(|_| !inner.is_open_ended)?.concat();
        let files =
            read_only::files(&program.text, &expanded.iter().map(String::as_str).collect::<Vec<_>>())?;
        let is_pattern = |at: usize, file: &str| {
            at == 0 && read_only::starts_with_pattern(&program.text) && !dir.join(file).exists()
        };
        let files =
            files.iter().enumerate().filter(|(at, file)| !is_pattern(*at, file) && **file != "/dev/null");
        // With no file named, it may read the folder that it runs in.
        let is_git = program.text == "git";
        let places = files.map(|(_, file)| {
            dir.join(file.split_once(':').filter(|_| is_git).map_or(*file, |(_, path)| path))
        });
        let places = places.chain([dir.to_owned()]);
        // The sandbox can hide a file, but not its past.
        let allowed = if is_git && self.restricts_reading() && read_only::prints_history(&expanded) {
            Decision::new(
                Verdict::Ask,
                "git-history",
                "git could print a file whose reading a rule restricts",
            )
        } else {
            allowed
        };
        let decisions = places.map(|place| self.decide_file("Read", &place));
        Some(decisions.fold(allowed, |all, one| match one.verdict {
            Verdict::Allow => Decision { reads: [all.reads.clone(), one.reads].concat(), ..all },
            _ => all.and(one),
        }))
    }
}
