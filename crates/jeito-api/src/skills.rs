//! The skills of a Claude workspace: `/v1/skills`.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Read};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use ureq::Body;
use ureq::http::Response;

use crate::client::{Tries, accept};
use crate::endpoint::Variables;
use crate::failure::Failure;
use crate::retry::Advice;
use crate::stream::LARGEST_REPLY;
use crate::{Client, Error, ErrorKind, Protocol, multipart};

const JSON: &str = "application/json";

/// A connection to the skills of one workspace.
#[derive(Clone, Debug)]
pub struct Skills(Client);

/// A skill on the server. Its name is that of its versions, and need not be unique.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct RemoteSkill {
    /// Its identifier.
    pub id: String,
    /// Its label, which is its name unless someone chose another.
    pub display_name: Option<String>,
    /// `None` if every version was deleted.
    pub latest_version_id: Option<String>,
}

/// One upload of a skill. It never changes.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct SkillVersion {
    /// Its identifier.
    pub id: String,
    /// That of its skill.
    pub skill_id: String,
    /// The `name` in its frontmatter.
    pub name: String,
}

#[derive(Default, Deserialize)]
struct Page {
    data: Vec<RemoteSkill>,
    next_page: Option<String>,
}

impl Skills {
    /// Sets the connection up from Claude's variables, as [`Client::from_variables`] does.
    pub fn from_variables(variables: &BTreeMap<String, String>) -> Result<Self, Error> {
        if !Protocol::Claude.is_set_up(Variables(variables)) {
            return Err(Error::not_set_up("the Claude API is not set up", "set ANTHROPIC_API_KEY"));
        }
        Client::from_variables(variables, None).map(Self)
    }

    /// The server's address, without any key.
    pub fn server(&self) -> String {
        self.0.mask(&self.0.endpoint().base)
    }

    /// The workspace's own skills, from every page.
    pub fn list(&self) -> Result<Vec<RemoteSkill>, Error> {
        let (mut skills, mut seen, mut cursor) = (Vec::new(), HashSet::new(), String::new());
        loop {
            let query = format!("?limit=1000&source=custom{cursor}");
            let page: Page = self.get(&query, JSON, &[], parsed)?.unwrap_or_default();
            skills.extend(page.data);
            let Some(next) = page.next_page.filter(|next| !next.is_empty()) else { break };
            cursor = format!("&page={}", encoded(&next));
            if !seen.insert(next) {
                return Err(self.endless());
            }
        }
        // A skill that is added meanwhile can push another onto two pages.
        let mut ids = HashSet::new();
        skills.retain(|skill| ids.insert(skill.id.clone()));
        Ok(skills)
    }

    /// A version of the skill `skill_id`. `None` if it is gone.
    pub fn version(&self, skill_id: &str, version_id: &str) -> Result<Option<SkillVersion>, Error> {
        self.get(&version_path(skill_id, version_id), JSON, &[404], parsed)
    }

    /// The files of `version` as a zip. `None` if the server does not hand them out: that call is in beta.
    pub fn content(&self, version: &SkillVersion) -> Result<Option<Vec<u8>>, Error> {
        let path = format!("{}/content", version_path(&version.skill_id, &version.id));
        self.get(&path, "application/binary", &[400, 403, 404, 405, 501], Ok)
    }

    /// Uploads `files` as the skill `name`: a new one, or a version of `skill_id`.
    ///
    /// The API cannot tell a retry from a second upload. So after a failure that may have stored the files,
    /// `find` is asked for them. They are sent again only if the server itself has said that it failed: after
    /// a lost reply or a gateway's error, it may still be at work.
    pub fn upload(
        &self,
        skill_id: Option<&str>,
        name: &str,
        files: &BTreeMap<String, Vec<u8>>,
        find: &mut dyn FnMut() -> Result<Option<SkillVersion>, Error>,
    ) -> Result<SkillVersion, Error> {
        let url = self.url(&skill_id.map(|id| format!("/{}/versions", encoded(id))).unwrap_or_default());
        let (content_type, body) = multipart::form(name, files);
        let mut tries = Tries::default();
        loop {
            let post = self.0.agent().post(&url).header("accept", JSON).content_type(&content_type);
            let mut advice = Advice::default();
            let reply = read(self.0.prepare(post).send(&body[..]), &mut advice);
            let stored = reply.and_then(|reply| match skill_id {
                Some(_) => parsed(reply),
                None => parsed(reply).and_then(|skill| first_version(skill, name)),
            });
            let failure = match stored {
                Ok(version) => return Ok(version),
                Err(failure) => failure,
            };
            let fate = Fate::of(&failure);
            loop {
                let waited = self.wait_or_give_up(&failure, advice, &mut tries);
                if fate != Fate::NotStored
                    && let Some(version) = find()?
                {
                    return Ok(version);
                }
                match waited {
                    Err(_) if fate == Fate::Unknown => return Err(self.unconfirmed(&failure)),
                    Ok(()) if fate == Fate::Unknown => {}
                    _ => break waited?,
                }
            }
        }
    }

    /// `None` for one of the statuses `absent`.
    fn get<T>(
        &self,
        path: &str,
        wanted: &str,
        absent: &[u16],
        decode: fn(Vec<u8>) -> Result<T, Failure>,
    ) -> Result<Option<T>, Error> {
        let mut tries = Tries::default();
        loop {
            let get = self.0.agent().get(self.url(path)).header("accept", wanted);
            let mut advice = Advice::default();
            match read(self.0.prepare(get).call(), &mut advice).and_then(decode) {
                Ok(value) => return Ok(Some(value)),
                Err(Failure::Refused { status, .. }) if absent.contains(&status) => return Ok(None),
                Err(failure) => self.wait_or_give_up(&failure, advice, &mut tries)?,
            }
        }
    }

    fn url(&self, path: &str) -> String {
        format!("{}/skills{path}", self.0.endpoint().base)
    }

    /// As the client's, with other words where those are about a model.
    fn wait_or_give_up(&self, failure: &Failure, advice: Advice, tries: &mut Tries) -> Result<(), Error> {
        self.0.wait_or_give_up(failure, advice, tries, &mut |_| {}).map_err(|error| {
            let hint = match failure {
                Failure::Refused { status: 413, .. } | Failure::TooLarge => "make the skill smaller",
                Failure::Refused { status: 404 | 405, .. } => {
                    "check that the server has the Skills API, and that the skill was not just deleted"
                }
                Failure::Refused { status: 400 | 422, .. } => "change what the server names, and try again",
                Failure::Refused { status: 401 | 403, .. } => {
                    "check that ANTHROPIC_API_KEY is valid, and may manage this workspace's skills"
                }
                _ => return error,
            };
            Error::new(ErrorKind::Rejected, error.message, hint)
        })
    }

    fn unconfirmed(&self, failure: &Failure) -> Error {
        let message = format!(
            "{}; the upload may yet arrive, so it was sent only once",
            self.0.explain(failure).message
        );
        Error::new(
            ErrorKind::Unavailable,
            message,
            "try again in a few minutes: an upload that has arrived is not repeated",
        )
    }

    fn endless(&self) -> Error {
        let message = format!("the list of skills at {} never ends", self.server());
        Error::new(ErrorKind::BadReply, message, "check any proxy or gateway on the way")
    }
}

/// What became of an upload that failed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    NotStored,
    /// The server is done with it, and may have stored it before it failed.
    Settled,
    Unknown,
}

impl Fate {
    fn of(failure: &Failure) -> Self {
        match failure {
            Failure::Refused { status: 502 | 504, .. } => Self::Unknown,
            Failure::Refused { status: 408 | 409 | 500.., .. } => Self::Settled,
            Failure::Refused { .. } => Self::NotStored,
            Failure::Connection(ureq::Error::Io(error))
                if error.kind() == io::ErrorKind::ConnectionRefused =>
            {
                Self::NotStored
            }
            _ => Self::Unknown,
        }
    }
}

fn first_version(skill: RemoteSkill, name: &str) -> Result<SkillVersion, Failure> {
    let id =
        skill.latest_version_id.ok_or_else(|| Failure::Foreign("a new skill without a version".into()))?;
    Ok(SkillVersion { id, skill_id: skill.id, name: name.to_owned() })
}

fn read(sent: Result<Response<Body>, ureq::Error>, advice: &mut Advice) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    accept(sent, advice)?.take(LARGEST_REPLY + 1).read_to_end(&mut bytes).map_err(Failure::Broken)?;
    if bytes.len() as u64 > LARGEST_REPLY { Err(Failure::TooLarge) } else { Ok(bytes) }
}

#[expect(clippy::needless_pass_by_value, reason = "a download is decoded by keeping its bytes")]
fn parsed<T: DeserializeOwned>(body: Vec<u8>) -> Result<T, Failure> {
    serde_json::from_slice(&body).map_err(|_| Failure::Foreign(String::from_utf8_lossy(&body).into_owned()))
}

fn version_path(skill_id: &str, version_id: &str) -> String {
    format!("/{}/versions/{}", encoded(skill_id), encoded(version_id))
}

/// `text` as one segment of a path, or one value of a query.
fn encoded(text: &str) -> PercentEncode<'_> {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(text, RESERVED)
}
