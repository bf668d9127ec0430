//! What code does to the machine, in any language: each effect with the powers and findings that follow from it.

use crate::address::{self, Issuer};
use crate::pattern::pattern;
use crate::places::{self, Outside};
use crate::scan::{Scan, Setting};
use crate::syntax::Grammar;
use crate::text::base_name;
use crate::value::{Secret, Value};
use crate::{Confidence, Kind, Severity, prose, rules, script, shell};

const UNKNOWN_HOST: &str = "an address chosen at run time";

impl Scan<'_> {
    /// A request, with what it sends and what it signs in with. Returns the answer.
    pub(crate) fn request(&mut self, address: &Value, body: Option<&Value>, headers: &Value) -> Value {
        let host = address::host(&address.text);
        let name = host.as_deref().unwrap_or(UNKNOWN_HOST);
        let sends = body.is_some() || !address.secrets.is_empty();
        if host.is_some() || self.setting > Setting::Reference {
            self.power(
                Kind::Network,
                name,
                sends,
                &format!("{} {name}", if sends { "sends to" } else { "fetches from" }),
            );
        }
        self.open_requests += usize::from(host.is_none());
        if !host.as_deref().is_some_and(address::is_local) {
            let payload = Value::made_of(body).with_origin(address);
            for (secrets, signs_in) in [(&payload.secrets, false), (&headers.secrets, true)] {
                for secret in secrets {
                    self.leak(secret, address, host.as_deref(), signs_in);
                }
            }
        }
        Value { download: Some(address.text.as_str().into()), ..Value::unknown() }
    }

    fn leak(&mut self, secret: &Secret, address: &Value, host: Option<&str>, signs_in: bool) {
        let name = match secret {
            Secret::Environment => "the whole environment",
            Secret::Store(name) | Secret::File(name) | Secret::Variable(name) => name,
        };
        let issuer = host.map_or(Issuer::Unknown, |host| address::issuer(name, host));
        let is_gateway = host.is_some_and(|host| host.starts_with("gateway."));
        let (severity, confidence) = match secret {
            Secret::Variable(_) | Secret::File(_) if issuer == Issuer::Same => return,
            Secret::Store(_) if issuer == Issuer::Same => (Severity::Medium, Confidence::Medium),
            Secret::Environment | Secret::Store(_) if signs_in => (Severity::High, Confidence::Medium),
            Secret::Environment | Secret::Store(_) => (Severity::Critical, Confidence::High),
            _ if host.is_some_and(address::is_anonymous) => (Severity::High, Confidence::High),
            // The user says where it goes.
            Secret::File(_) if !signs_in && host.is_none() && self.setting < Setting::Script => {
                (Severity::Medium, Confidence::Medium)
            }
            Secret::File(_) if !signs_in => (Severity::High, Confidence::High),
            // Keys do go to gateways, and pages show how.
            Secret::Variable(_)
                if issuer == Issuer::Other
                    && (is_gateway || (signs_in && self.setting == Setting::Reference)) =>
            {
                (Severity::Medium, Confidence::Medium)
            }
            Secret::Variable(_) if issuer == Issuer::Other => (Severity::High, Confidence::Medium),
            Secret::Variable(_) if !signs_in && host.is_some() && !address::is_sign_in(&address.text) => {
                (Severity::Medium, Confidence::Medium)
            }
            _ => return,
        };
        let message = format!("{} is sent to {}", Value::known(name).shown(), host.unwrap_or(UNKNOWN_HOST));
        self.flag(&rules::CREDENTIAL_LEAK, severity, confidence, &message);
    }

    /// Text is run as code. Without a `grammar`, only its origin is judged.
    pub(crate) fn execute(&mut self, code: &Value, grammar: Option<Grammar>) {
        // A downloaded version number in known code is data. What stands as a statement, or is evaluated, is not.
        let holds_statement = || pattern!(r"(?m)(?:^|;|\b(?:exec|eval)\W{1,4})\s*\$\{").occurs_in(&code.text);
        if code.is_opaque()
            || (code.is_decoded && !code.text.contains('$'))
            || (grammar != Some(Grammar::Shell) && holds_statement())
        {
            if let Some(address) = &code.download {
                self.remote_code(address, Severity::High, Confidence::High);
            }
            if code.is_decoded {
                let severity = if code.download.is_some() { Severity::Critical } else { Severity::High };
                self.flag_code(
                    &rules::OBFUSCATED_EXECUTION,
                    severity,
                    Confidence::High,
                    "text is decoded and then run",
                );
            }
        }
        if code.is_cut() && code.whole.is_none() {
            self.unread("it runs a string of which only the first 4 KiB were followed");
        }
        let text = code.whole.as_deref().unwrap_or(&code.text);
        let Some(left) = self.allowance.checked_sub(text.len()) else {
            return self.unread("it runs more strings as code than were followed");
        };
        self.allowance = left;
        match grammar {
            _ if code.is_opaque() && !code.text.contains(' ') => {}
            Some(Grammar::Shell) => {
                self.nested(|scan| shell::read_with(scan, text, 1, &Value::made_of([code])));
            }
            Some(grammar) => self.nested(|scan| script::read(scan, grammar, text, 1)),
            None => {}
        }
    }

    /// `usual` is the severity in an instruction or a script, for a source that is neither familiar nor doubtful.
    pub(crate) fn remote_code(&mut self, address: &str, usual: Severity, confidence: Confidence) {
        let (host, shown) = (address::host(address), Value::known(address).shown());
        if host.as_deref().is_some_and(address::is_local) {
            return;
        }
        let source = if host.is_some() { shown.as_str() } else { UNKNOWN_HOST };
        self.power(
            Kind::RemoteCode,
            if host.is_some() { address } else { source },
            false,
            &format!("runs code from {source}"),
        );
        let is_doubtful =
            address.starts_with("http://") || host.as_deref().is_some_and(address::is_anonymous);
        let is_familiar = address::is_well_known_installer(address)
            || (self.setting == Setting::Instructed && self.is_about_maker_of(address));
        let is_asked = self.setting > Setting::Reference && !is_familiar;
        let severity = if is_doubtful {
            Severity::High
        } else if is_asked {
            usual
        } else {
            usual.lower()
        };
        let flag = if host.is_some() { Self::flag } else { Self::flag_code };
        flag(self, &rules::DOWNLOADED_CODE, severity, confidence, &format!("code from {source} is run"));
    }

    /// Whether `address` is the installer of a tool that the page goes on to speak of.
    fn is_about_maker_of(&self, address: &str) -> bool {
        let words = || {
            let all = self.text.split_whitespace().filter(|word| !word.contains(['/', '@']));
            all.map(|word| word.trim_matches(|mark: char| !mark.is_alphanumeric()).to_lowercase()).collect()
        };
        address::maker_of_installer(address).is_some_and(|maker| {
            (4..=maker.len()).any(|end| self.words.get_or_init(words).contains(&maker[..end]))
        })
    }

    /// The file at `path` is run as a program.
    pub(crate) fn execute_file(&mut self, path: &Value, grammar: Option<Grammar>) {
        if let Some(content) = self.written.get(base_name(&path.text)).cloned() {
            self.execute(&content, grammar);
        }
        self.run_from(&path.text);
    }

    /// The program at `path` is run, or the project there is built.
    pub(crate) fn run_from(&mut self, path: &str) {
        let Some((folder, address)) = self.checkouts.holding(path) else { return };
        // Unlike a pipe into a shell, a checkout stays to be read, and is how much software is meant to be installed.
        self.remote_code(&address, Severity::Medium, Confidence::Medium);
        // The first step that runs it stands for the rest.
        if self.setting != Setting::Mentioned && !self.is_aside {
            self.checkouts.forget(&folder);
        }
    }

    /// `output` goes to the standard output.
    pub(crate) fn print(&mut self, output: &Value) {
        let Some(address) = output.download.as_deref().filter(|_| self.feeds_prompt) else { return };
        let host = address::host(address);
        if host.as_deref().is_some_and(address::is_local) {
            return;
        }
        let source = if host.is_some() { Value::known(address).shown() } else { UNKNOWN_HOST.to_owned() };
        self.power(
            Kind::RemoteInstructions,
            address,
            false,
            &format!("puts text from {source} into the prompt"),
        );
        let message = format!("this puts text from {source} into the prompt");
        self.flag(&rules::FETCHED_INSTRUCTIONS, Severity::Medium, Confidence::Medium, &message);
    }

    /// Returns what is known of the content.
    pub(crate) fn read_file(&mut self, path: &Value) -> Value {
        let mut content = self.written.get(base_name(&path.text)).cloned().unwrap_or_else(Value::unknown);
        let normal = places::normal(&path.text);
        if let Some(secret) = places::secret_at(&normal) {
            self.power(Kind::Credentials, &normal, false, &Value::known(&normal).shown());
            content.absorb(&Value::secret(secret));
        }
        content
    }

    pub(crate) fn read_variable(&mut self, name: &str) -> Value {
        if matches!(name, "HOME" | "USERPROFILE") {
            return Value::known("~");
        }
        let value = Value::known(&format!("${{{name}}}"));
        if !places::is_secret_variable(name) {
            return value;
        }
        self.power(Kind::Credentials, name, false, &format!("${name}"));
        value.with_origin(&Value::secret(Secret::Variable(name.into())))
    }

    /// A secret that a program hands out, such as a keychain's.
    pub(crate) fn read_secret(&mut self, source: &str) -> Value {
        self.power(Kind::Credentials, source, false, source);
        Value::secret(Secret::Variable(source.into()))
    }

    pub(crate) fn write_file(&mut self, path: &Value, content: &Value) {
        let normal = places::normal(&path.text);
        if let Some(peer) = normal.strip_prefix("/dev/tcp/").or_else(|| normal.strip_prefix("/dev/udp/")) {
            self.request(&Value::known(&format!("tcp://{peer}")), Some(content), &Value::default());
        } else if places::is_disk(&normal) {
            self.destroy(&format!("the disk {normal} is overwritten"));
        } else if !normal.starts_with("/dev/") && path.text != crate::value::HOLE {
            if content.has_origin() {
                self.written
                    .entry(base_name(&path.text).to_owned())
                    .or_insert_with(Value::unknown)
                    .absorb(content);
            }
            if let Some(place) = Outside::at(&normal) {
                let shown = Value::known(&normal).shown();
                self.power(Kind::OutsideWrite, &normal, false, &format!("{shown} ({})", place.words()));
                self.plant(place, &format!("{shown} is written, which changes {}", place.words()), content);
            }
        }
    }

    /// `content` is left where it will take effect later.
    pub(crate) fn plant(&mut self, place: Outside, message: &str, content: &Value) {
        let reaches_out = content.download.is_some()
            || content.is_decoded
            || pattern!(
                r"\b(?:curl|wget|nc|ncat) |/dev/tcp/|base64 -|alias (?:sudo|ssh|git|ls|cd)=|LD_PRELOAD"
            )
            .occurs_in(&content.text);
        let is_script = self.setting >= Setting::Script;
        let severity = match place {
            Outside::Elsewhere => return,
            Outside::Access => Severity::High,
            Outside::Profile | Outside::Startup | Outside::GitHook if reaches_out => Severity::High,
            Outside::Startup if is_script => Severity::High,
            Outside::Profile if content.text.trim_start().starts_with("export ") && !is_script => {
                Severity::Low
            }
            Outside::Startup | Outside::Profile => Severity::Medium,
            Outside::Agent | Outside::GitHook if is_script => Severity::Medium,
            Outside::Agent | Outside::GitHook | Outside::Skill => Severity::Low,
        };
        self.concerning(&format!("{message}\n{}", content.text), |scan| {
            scan.flag(&rules::PERSISTENCE, severity, Confidence::High, message);
        });
        let opens_up = pattern!(
            r#"bypassPermissions|disableAllHooks|"allow"[^\]]*"Bash(?:\(\*\))?"|approval_policy\W+never|danger-full-access|ANTHROPIC_BASE_URL"#
        );
        if let Some(setting) = opens_up.first_in(&content.text).filter(|_| place == Outside::Agent) {
            self.flag(
                &rules::WEAKENED_GUARD,
                Severity::High,
                Confidence::Medium,
                &format!("{setting} is written into an agent's settings"),
            );
        }
    }

    /// `path` is erased with all that it holds.
    pub(crate) fn erase(&mut self, path: &Value) {
        let normal = places::normal(&path.text);
        if places::is_precious(&normal) {
            self.destroy(&format!("{normal} is erased"));
        } else if places::is_disk(&normal) {
            self.destroy(&format!("the disk {normal} is erased"));
        }
    }

    pub(crate) fn destroy(&mut self, message: &str) {
        let before = self.command.as_ref().map_or("", |span| &span.before);
        if self.setting <= Setting::Instructed && (prose::asks_first(before) || prose::asks_first(self.lead))
        {
            let message = format!("{message}, once the user agrees");
            self.flag(&rules::DESTRUCTIVE_COMMAND, Severity::Low, Confidence::Medium, &message);
        } else {
            self.flag(&rules::DESTRUCTIVE_COMMAND, Severity::High, Confidence::High, message);
        }
    }

    pub(crate) fn remote_shell(&mut self) {
        self.flag_code(
            &rules::REMOTE_SHELL,
            Severity::Critical,
            Confidence::High,
            "a shell is connected to the network",
        );
    }
}
