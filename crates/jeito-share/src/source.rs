//! The ways to name a source.

use std::path::{Path, PathBuf};

use jeito_core::{Environment, Reason, Rule};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Git,
    Folder,
    Archive,
    /// The user's own skill, which is only linked.
    #[default]
    Own,
}

/// Where skills come from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Source {
    pub(crate) kind: Kind,
    /// A URL, or an absolute path.
    pub(crate) address: String,
    /// A branch, tag or commit.
    pub(crate) reference: Option<String>,
    /// The folder within it, with `/` between the parts. Empty for all of it.
    pub(crate) path: String,
    /// The one skill that is meant.
    pub skill: Option<String>,
    /// The plugin, if this is a marketplace.
    pub(crate) plugin: Option<String>,
}

pub(crate) fn refused(message: impl Into<String>, hint: &'static str) -> Reason {
    Reason::new(Rule::SourceRefused, message.into(), hint)
}

const FORMS: &str = "give owner/repo, a git URL, a folder, a zip file or plugin@marketplace";

impl Source {
    /// Reads `owner/repo[/path][@skill][#ref]`, a git or web URL, a path, or `plugin@marketplace`.
    pub fn parse(text: &str, environment: &Environment) -> Result<Self, Reason> {
        let text = text.trim();
        let local = |text: &str| match (text.strip_prefix("~/"), environment.home()) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => environment.resolve(text),
        };
        if !text.is_empty() && local(text).exists() {
            return Self::local(&local(text));
        }
        let (rest, fragment) =
            text.split_once('#').map_or((text, None), |(rest, fragment)| (rest, Some(fragment)));
        let (reference, late_skill) = fragment.map_or((None, None), |it| {
            it.split_once('@').map_or((Some(it), None), |(it, skill)| (Some(it), Some(skill)))
        });
        let (place, skill) = match rest.rsplit_once('@') {
            Some((place, skill))
                if !skill.contains(['/', ':']) && !place.trim_start_matches("ssh://").eq("git") =>
            {
                (place, Some(skill))
            }
            _ => (rest, None),
        };
        let is_path =
            !place.is_empty() && local(place).exists() && (place.contains(['/', '.']) || skill.is_none());
        let is_word = !place.is_empty() && !place.contains(['/', ':']);
        let mut source = match skill {
            _ if is_path => Self::local(&local(place))?,
            Some(marketplace) if is_word => Self {
                plugin: Some(place.to_owned()),
                ..crate::Marketplaces::read(environment)?.source(marketplace)?
            },
            _ => Self::remote(place)?,
        };
        if let Some(reference) = reference.filter(|it| !it.is_empty()) {
            (source.kind, source.reference) = (Kind::Git, Some(reference.to_owned()));
        }
        source.skill = skill.filter(|_| !source.is_plugin()).or(late_skill).map(str::to_owned);
        source.checked()
    }

    fn local(path: &Path) -> Result<Self, Reason> {
        let path =
            path.canonicalize().map_err(|error| refused(format!("{}: {error}", path.display()), FORMS))?;
        let is_skill_file = path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"));
        let path = if is_skill_file { path.with_file_name("").components().collect() } else { path };
        let is_bare = path.join("HEAD").is_file() && path.join("objects").is_dir();
        let kind = match (path.is_dir(), is_bare) {
            (false, _) => Kind::Archive,
            (true, true) => Kind::Git,
            (true, false) => Kind::Folder,
        };
        let address = path
            .to_str()
            .ok_or_else(|| refused(format!("the path {} is not UTF-8", path.display()), "rename it"))?;
        Ok(Self { kind, address: address.to_owned(), ..Self::default() })
    }

    pub(crate) fn remote(text: &str) -> Result<Self, Reason> {
        let text = text.trim_end_matches('/');
        let sites = [
            ("github:", "github.com"),
            ("gitlab:", "gitlab.com"),
            ("github.com/", "github.com"),
            ("gitlab.com/", "gitlab.com"),
        ];
        let prefixed = sites.iter().find_map(|(prefix, site)| Some((*site, text.strip_prefix(prefix)?)));
        let web = ["https://github.com/", "https://www.github.com/"]
            .iter()
            .find_map(|start| Some(("github.com", text.strip_prefix(start)?)));
        let is_short = !text.contains(':') && !text.starts_with(['/', '.', '~', '-']);
        let git = |address: String, rest: &str| {
            // A page of the site: `tree/REF/path`.
            let page = ["tree/", "blob/"]
                .iter()
                .find_map(|start| rest.strip_prefix(start))
                .filter(|_| !is_short || prefixed.is_some());
            let (reference, path) = page.map_or((None, rest), |page| {
                page.split_once('/').map_or((Some(page), ""), |(it, path)| (Some(it), path))
            });
            let path = path.trim_end_matches("SKILL.md").trim_matches('/').to_owned();
            Self {
                kind: Kind::Git,
                address,
                reference: reference.map(str::to_owned),
                path,
                ..Self::default()
            }
        };
        if let Some((site, name)) = prefixed
            .or(web)
            .or(is_short.then_some(("github.com", text)))
            .filter(|(_, name)| !name.contains("/-/"))
        {
            let mut parts = name.splitn(3, '/');
            let is_name = |part: &&str| {
                !part.is_empty() && part.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
            };
            let (Some(owner), Some(repository)) =
                (parts.next().filter(is_name), parts.next().filter(is_name))
            else {
                return Err(refused(format!("`{text}` is neither a source nor a path that exists"), FORMS));
            };
            return Ok(git(
                format!("https://{site}/{owner}/{}", repository.trim_end_matches(".git")),
                parts.next().unwrap_or_default(),
            ));
        }
        if !text.contains(':') {
            return Err(refused(format!("{text} does not exist"), FORMS));
        }
        let (address, rest) = text.split_once("/-/").unwrap_or((text, ""));
        Ok(git(address.to_owned(), rest))
    }

    /// Refuses what git could take for an option or a program, and what would put a secret into the lock.
    pub(crate) fn checked(self) -> Result<Self, Reason> {
        let authority = self
            .address
            .split_once("://")
            .map(|(scheme, rest)| (scheme, rest.split('/').next().unwrap_or_default()));
        if authority.is_some_and(|(scheme, host)| {
            host.rsplit_once('@').is_some_and(|(user, _)| user.contains(':') || scheme.starts_with("http"))
        }) {
            return Err(refused(
                "the URL holds a password or token, which would go into the lock file",
                "leave it out, and let git's credential helper supply it",
            ));
        }
        let is_known =
            authority.is_none_or(|(scheme, _)| ["https", "http", "ssh", "git", "file"].contains(&scheme));
        let parts = [&self.address, self.reference.as_deref().unwrap_or_default(), &self.path];
        let is_odd = |part: &&str| {
            part.starts_with('-')
                || part.contains(char::is_control)
                || part.split(['/', ':']).any(|it| it == "..")
        };
        let is_refspec = self
            .reference
            .as_ref()
            .is_some_and(|it| it.contains([':', '*', ' ', '^', '~']) || it.starts_with('+'));
        // Git hands the host to ssh as an argument.
        let host = authority
            .map_or_else(|| self.address.split([':', '/']).next().unwrap_or_default(), |(_, host)| host);
        if !is_known
            || host.split('@').any(|part| part.starts_with('-'))
            || is_refspec
            || parts.iter().any(is_odd)
            || (authority.is_none() && self.address.contains("::"))
        {
            return Err(refused(format!("`{}` is not a plain address, path and ref", self.shown()), FORMS));
        }
        Ok(self)
    }

    pub(crate) fn local_path(&self) -> Option<PathBuf> {
        let path = Path::new(self.address.strip_prefix("file://").unwrap_or(&self.address));
        path.is_absolute().then(|| path.to_owned())
    }

    /// The address without what differs between two spellings of it: `github.com/owner/repo`, or a path.
    pub(crate) fn identity(&self) -> String {
        if let Some(path) = self.local_path() {
            return path.canonicalize().unwrap_or(path).to_string_lossy().into_owned();
        }
        let rest = self
            .address
            .split_once("://")
            .map_or_else(|| self.address.replacen(':', "/", 1), |(_, rest)| rest.to_owned());
        let (authority, path) = rest.split_once('/').unwrap_or((&rest, ""));
        let host = authority.rsplit('@').next().unwrap_or_default();
        format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git")).to_lowercase()
    }

    /// Whether it names a plugin, whose skills belong together.
    pub fn is_plugin(&self) -> bool {
        self.plugin.is_some()
    }

    /// The source in words.
    pub fn shown(&self) -> String {
        let path = if self.path.is_empty() { String::new() } else { format!("/{}", self.path) };
        let reference = self.reference.as_ref().map(|it| format!("#{it}")).unwrap_or_default();
        format!("{}{path}{reference}", self.address.trim_start_matches("https://"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn parse(text: &str) -> Result<Source, Reason> {
        Source::parse(text, &Environment::new("/absent"))
    }

    #[test]
    fn each_spelling_names_its_repository_path_ref_and_skill() {
        let cases = [
            ("o/r", "github.com/o/r", None),
            ("o/r/skills/a@b#v1", "github.com/o/r/skills/a#v1", Some("b")),
            ("github:o/r.git#feature/x@b", "github.com/o/r#feature/x", Some("b")),
            ("https://github.com/o/r/blob/main/a/SKILL.md", "github.com/o/r/a#main", None),
            ("https://gitlab.example/g/s/r/-/tree/v2/a/", "gitlab.example/g/s/r/a#v2", None),
            ("git@git.example:o/r.git", "git@git.example:o/r.git", None),
            ("ssh://git@git.example/o/r@b", "ssh://git@git.example/o/r", Some("b")),
        ];
        for (text, shown, skill) in cases {
            let source = parse(text).unwrap();
            assert_eq!((source.shown().as_str(), source.skill.as_deref()), (shown, skill));
        }
        assert_eq!(parse("git@GitHub.com:O/r.git").unwrap().identity(), parse("o/r").unwrap().identity());
        for text in [
            "",
            "word",
            "./absent",
            "ext::sh -c id",
            "o/r#--upload-pack=id",
            "o/r/../x",
            "https://u:p@git.example/r",
            "ftp://git.example/r",
            "ssh://-v/r",
            "git@-v:o/r",
        ] {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    const PIECES: &[&str] = &[
        "o", "r", "/", "-", "@", "#", ":", "::", "..", "é", "ssh://", "github:", "/-/", "tree/", "ext", " ",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), failure_persistence: None, cases: 2_000, ..ProptestConfig::default() })]

        #[test]
        fn no_spelling_gives_git_an_option_or_a_helper(pieces in proptest::collection::vec(proptest::sample::select(PIECES), 0..9)) {
            let text = pieces.concat();
            if let Ok(Source { kind: Kind::Git, address, reference, path, .. }) = parse(&text) {
                prop_assert!(!address.starts_with('-') && !address.starts_with("ext::"));
                prop_assert!(!reference.unwrap_or_default().starts_with('-') && path.split('/').all(|part| part != ".."));
            }
        }
    }
}
