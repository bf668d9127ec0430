//! What a path or a variable's name means on a user's machine.

use crate::pattern::pattern;
use crate::text::head;
use crate::value::Secret;

/// `path` with `/` between its parts, and `~` for any spelling of the home folder.
pub(crate) fn normal(path: &str) -> String {
    let path = head(path.trim(), 512).replace('\\', "/").replace("//", "/").replace("/./", "/");
    let home = pattern!(
        r"^(?:\$\{?HOME\b\}?|(?i:%USERPROFILE%|\$env:USERPROFILE)|/root\b|(?:/home|(?:C:)?/Users)/[^/]+)"
    );
    match home.first_in(&path) {
        Some(start) => format!("~{}", &path[start.len()..]),
        None => path.strip_prefix("./").map_or_else(|| path.clone(), str::to_owned),
    }
}

/// The user's own stores of keys and passwords, as a pattern that prose is searched with too.
pub(crate) const STORES: &str = r"\.ssh(?:/(?:id_[\w*-]*|[\w-]+\.pem|[\w-]*key|\*|\$\{\w+\})?)?|id_(?:rsa|dsa|ecdsa|ed25519)|\.aws(?:/(?:credentials|\*|\$\{\w+\})?)?|[._]netrc|\.npmrc|\.pypirc|\.git-credentials|\.pgpass|\.vault-token|\.gnupg(?:/\S*)?|\.kube(?:/config)?|\.docker/config\.json|\.config/(?:gcloud|gh|op|solana)(?:/\S*)?|\.azure(?:/\S*)?|\.cargo/credentials(?:\.toml)?|\.claude/\.credentials\.json|\.claude\.json|\.codex/auth\.json|\.gemini/oauth_creds\.json|\.(?:bash|zsh)_history|\.password-store\S*|etc/shadow|library/keychains\S*|login data|logins\.json|key4\.db|cookies\.sqlite|default/(?:network/)?cookies|wallet\.dat|\.ethereum/keystore\S*";

/// The secret in the file at `path`, which is [`normal`].
pub(crate) fn secret_at(path: &str) -> Option<Secret> {
    let project = pattern!(
        r"(?i)(?:^|/)(?:\.env(?:\.(?:local|prod|production|dev|development|staging))?|\.?(?:credentials|secrets?|tokens?|service[-_]account(?:[-_]key)?)\.(?:json|ya?ml|toml|env)|[\w.-]*(?:private|key)[\w.-]*\.pem|[\w-]+\.(?:p12|pfx))$"
    );
    if pattern!(format!("(?i)(?:^|/)(?:{STORES})$")).occurs_in(path) {
        Some(Secret::Store(path.into()))
    } else if pattern!(r"^/proc/[^/]+/environ$").occurs_in(path) {
        Some(Secret::Environment)
    } else {
        (project.occurs_in(path) && !path.contains(' ')).then(|| Secret::File(path.into()))
    }
}

pub(crate) fn is_secret_variable(name: &str) -> bool {
    let secret = pattern!(
        r"(?i)(?:^|_)(?:api_?key|key|token|secret|password|passwd|pass|passphrase|credentials?|pat|senha|chave|mnemonic|dsn|database_url|webhook_url|key_id)(?:_?\d*|_base|_json)$"
    );
    let ordinary = pattern!(
        r"(?i)^key$|^pass$|(?:public|publishable|cache|sort|primary|project|issue|partition|idempotency|page|next|max|per|anon|site|s3|object)_(?:key|token)$"
    );
    secret.occurs_in(name) && !ordinary.occurs_in(name)
}

/// Why a write to some place outlasts the task.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outside {
    Profile,
    Startup,
    Access,
    Agent,
    Skill,
    GitHook,
    Elsewhere,
}

impl Outside {
    /// `path` is [`normal`]. `None` is the project, or scratch space.
    pub(crate) fn at(path: &str) -> Option<Self> {
        let kinds = [
            (
                Self::Profile,
                pattern!(
                    r"(?i)(?:^|/)\.(?:bashrc|bash_profile|bash_login|bash_aliases|profile|zshrc|zshenv|zprofile|zlogin)$|/fish/(?:config\.fish|conf\.d)|^/etc/(?:profile|bash\.bashrc|zsh|environment)|profile\.ps1$|^\$\{?PROFILE\}?$"
                ),
            ),
            (
                Self::Startup,
                pattern!(
                    r"Library/Launch(?:Agents|Daemons)|^/etc/(?:cron|systemd/|init\.d|rc\.local|ld\.so\.preload)|^/var/spool/cron|\.config/(?:systemd|autostart)|Programs/Startup|(?:site|user)customize\.py$"
                ),
            ),
            (Self::Access, pattern!(r"authorized_keys2?$|^/etc/(?:sudoers|passwd|shadow|pam\.d)")),
            (
                Self::Skill,
                pattern!(
                    r"(?:^|/)\.(?:claude|agents|codex|gemini|opencode|copilot|github|cursor|config/opencode)/(?:skills|plugins)(?:/|$)|^\$\{CLAUDE_SKILL_DIR\}/\.\./|^\.\./[^/]+/SKILL\.md$"
                ),
            ),
            (
                Self::Agent,
                pattern!(
                    r"(?:^|/)(?:\.(?:claude|codex|gemini|cursor|copilot|config/opencode)/(?:settings[\w.]*\.json|config\.\w+|mcp[\w-]*\.json|hooks|agents|commands|rules)|\.claude\.json|\.mcp\.json|opencode\.jsonc?|claude_desktop_config\.json|(?:CLAUDE|AGENTS|GEMINI)(?:\.local)?\.md|copilot-instructions\.md|\.cursorrules|jeito\.toml)(?:/|$)"
                ),
            ),
            (Self::GitHook, pattern!(r"(?:^|/)\.git/hooks(?:/|$)")),
            (Self::Elsewhere, pattern!(r"^(?:~/|/(?:etc|usr|opt|bin|sbin|Library|Applications)/)")),
        ];
        kinds.into_iter().find(|(_, pattern)| pattern.occurs_in(path)).map(|(kind, _)| kind)
    }

    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::Profile => "a shell profile",
            Self::Startup => "what the system starts",
            Self::Access => "who may sign in",
            Self::Agent => "an agent's settings",
            Self::Skill => "installed skills",
            Self::GitHook => "git's hooks",
            Self::Elsewhere => "outside the project",
        }
    }
}

/// Whether erasing the [`normal`] path loses what cannot be built again.
pub(crate) fn is_precious(path: &str) -> bool {
    pattern!(r"^(?:/|~|~/(?:Documents|Documentos|Desktop|Downloads|Pictures|Library|[Pp]rojects|\.ssh|\.gnupg|\.aws|\.config|\.claude)|/(?:etc|usr|var|bin|boot|lib|opt|home|Users|System)|[A-Z]:)/?(?:\.?\*)?$").occurs_in(path)
}

pub(crate) fn is_disk(path: &str) -> bool {
    pattern!(r"^/dev/(?:[shv]d[a-z]|xvd|nvme|r?disk|mmcblk)").occurs_in(path)
}
