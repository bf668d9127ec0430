//! A workspace's `/v1/skills` on loopback, with pages of two and scripted faults.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, BufRead, BufReader, Cursor, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use serde_json::{Value, json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

pub(crate) const KEY: &str = "made-up-key-for-skills";

/// Texts by `NAME/path`.
pub(crate) type Version = BTreeMap<String, String>;

/// What happens to one upload.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    Refuse(u16),
    StoreAndRefuse(u16),
    StoreAndHangUp,
    /// Keeps the upload in [`State::late`].
    HangUp,
}

#[derive(Default)]
pub(crate) struct State {
    /// The versions of `skill_0`, `skill_1`…
    pub(crate) skills: Vec<Vec<Version>>,
    pub(crate) faults: VecDeque<Fault>,
    pub(crate) late: Option<Version>,
    pub(crate) uploads: usize,
    /// The status for every GET whose target ends so.
    pub(crate) broken: Option<(&'static str, u16)>,
}

pub(crate) struct SkillsApi {
    pub(crate) url: String,
    state: Arc<Mutex<State>>,
}

impl SkillsApi {
    pub(crate) fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let api = Self { url: format!("http://{}", listener.local_addr().unwrap()), state: Arc::default() };
        let state = Arc::clone(&api.state);
        thread::spawn(move || listener.incoming().flatten().for_each(|stream| _ = serve(&stream, &state)));
        api
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// The number of versions of each skill.
    pub(crate) fn versions(&self) -> Vec<usize> {
        self.state().skills.iter().map(Vec::len).collect()
    }

    pub(crate) fn seed(&self, name: &str) {
        self.state().skills.push(vec![[(format!("{name}/SKILL.md"), "Someone else's.".to_owned())].into()]);
    }
}

fn serve(mut stream: &TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut form = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut form)?;
    let target = head[0].split(' ').nth(1).unwrap().strip_prefix("/v1/skills").unwrap();
    let mut state = state.lock().unwrap();
    let reply = if form.is_empty() { Some(state.get(target)) } else { state.post(target, &form) };
    let Some((status, body)) = reply else { return Ok(()) };
    write!(stream, "HTTP/1.1 {status} X\r\nconnection: close\r\nretry-after-ms: 1\r\n")?;
    write!(stream, "content-length: {}\r\n\r\n", body.len())?;
    stream.write_all(&body)
}

fn ok(value: &Value) -> (u16, Vec<u8>) {
    (200, value.to_string().into())
}

fn error(status: u16) -> (u16, Vec<u8>) {
    (status, json!({ "error": { "message": format!("scripted \x1b[31m for {KEY}") } }).to_string().into())
}

fn number(id: &str) -> usize {
    id.rsplit(['_', '=']).next().unwrap().parse().unwrap_or(0)
}

impl State {
    fn skill(&self, index: usize) -> Value {
        let latest = format!("version_{}", self.skills[index].len() - 1);
        json!({ "id": format!("skill_{index}"), "display_name": "A label", "latest_version_id": latest })
    }

    fn version(&self, skill: usize, index: usize) -> Value {
        let name = self.skills[skill][index].keys().next().unwrap().split('/').next();
        json!({ "id": format!("version_{index}"), "skill_id": format!("skill_{skill}"), "name": name })
    }

    fn get(&self, target: &str) -> (u16, Vec<u8>) {
        if let Some((_, status)) = self.broken.filter(|(end, _)| target.ends_with(end)) {
            return error(status);
        }
        match target.split('/').collect::<Vec<_>>()[..] {
            [query] => {
                let (start, count) = (number(query), self.skills.len());
                let data: Vec<Value> = (start..count.min(start + 2)).map(|index| self.skill(index)).collect();
                ok(
                    &json!({ "data": data, "next_page": (start + 2 < count).then(|| (start + 2).to_string()) }),
                )
            }
            ["", skill, "versions", version] => ok(&self.version(number(skill), number(version))),
            ["", skill, "versions", version, "content"] => {
                let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
                for (path, text) in &self.skills[number(skill)][number(version)] {
                    zip.start_file(path, SimpleFileOptions::default()).unwrap();
                    zip.write_all(text.as_bytes()).unwrap();
                }
                (200, zip.finish().unwrap().into_inner())
            }
            _ => error(404),
        }
    }

    fn post(&mut self, target: &str, form: &str) -> Option<(u16, Vec<u8>)> {
        self.uploads += 1;
        let parts = form.split(form.lines().next().unwrap()).filter_map(|part| {
            let (head, text) = part.split_once("\r\n\r\n")?;
            Some((head.split('"').nth(3)?.to_owned(), text.strip_suffix("\r\n")?.to_owned()))
        });
        let (files, fault) = (parts.collect(), self.faults.pop_front());
        match fault {
            Some(Fault::Refuse(status)) => return Some(error(status)),
            Some(Fault::HangUp) => {
                self.late = Some(files);
                return None;
            }
            _ => {}
        }
        let stored = if let Some(skill) = target.split('/').nth(1).map(number) {
            self.skills[skill].push(files);
            self.version(skill, self.skills[skill].len() - 1)
        } else {
            self.skills.push(vec![files]);
            self.skill(self.skills.len() - 1)
        };
        match fault {
            Some(Fault::StoreAndRefuse(status)) => Some(error(status)),
            Some(_) => None,
            None => Some(ok(&stored)),
        }
    }
}
