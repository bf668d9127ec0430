//! The start of `serve`, and many clients while skills are edited.
//!
//! `JEITO_MCP_PEER` is a Python installation with `agentskills-mcp-server[fs]`.

#[path = "../../tests/cli/serve/wire.rs"]
mod wire;

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use jeito_core::{Environment, Host, Library, digest};
use serde_json::{Value, json};

use self::wire::{Connection, Pipes, Process};
use crate::support::{FOLDER, JEITO, isolated, variable};

const SKILLS: usize = 1_000;
const ROUNDS: usize = 7;
const CLIENTS: usize = 64;
const REQUESTS: usize = 20_000;
const EDITED: usize = 20;

fn serve(jeito: &Path) -> Command {
    let mut command = Command::new(jeito);
    command.arg("serve").stderr(Stdio::null());
    command
}

fn all_entries(mut ask: impl FnMut(Value) -> Value) -> Vec<Value> {
    let (mut entries, mut params) = (Vec::new(), json!({}));
    loop {
        let page = ask(params)["result"].take();
        entries.extend_from_slice(page["skills"].as_array().unwrap());
        let Some(cursor) = page.get("nextCursor") else { return entries };
        params = json!({ "cursor": cursor });
    }
}

/// The peer does not start if one skill has a field of another type than the specification's, or a date.
fn suits_peer(entry: &Value) -> bool {
    let header = &entry["frontmatter"];
    let is_short_text = |value: &Value| value.as_str().is_some_and(|text| (1..=500).contains(&text.len()));
    !header.to_string().contains("\"20")
        && ["license", "allowed-tools", "compatibility", "version"]
            .iter()
            .all(|key| header.get(key).is_none_or(is_short_text))
        && header
            .get("metadata")
            .is_none_or(|map| map.as_object().is_some_and(|map| map.values().all(Value::is_string)))
}

/// Copies skills that both servers can carry into `project`.
fn build(project: &Path, jeito: &Path, corpus: &Path) {
    let mut client = Pipes::start(serve(jeito).arg("--skills").arg(corpus).env_clear());
    let entries = all_entries(|params| client.ask("skills/list", params));
    let carried: HashSet<&str> = entries
        .iter()
        .filter(|entry| suits_peer(entry))
        .map(|entry| entry["resources"][0]["digest"].as_str().unwrap())
        .collect();
    let mut environment = Environment::new("/");
    environment.skill_dirs.push(corpus.to_owned());
    let library = Library::discover(Host::Jeito, &environment);
    let mut skills: Vec<_> = library
        .skills()
        .iter()
        .filter(|skill| skill.standing.is_offered() && !skill.fields.model_only)
        .collect();
    fastrand::Rng::with_seed(1).shuffle(&mut skills);
    let (mut names, folder) = (HashSet::new(), project.join(FOLDER));
    skills.retain(|skill| {
        carried.contains(digest(&library.source(skill).unwrap()).as_str()) && names.insert(&skill.fields.name)
    });
    let config = skills[..SKILLS].iter().map(|skill| {
        let name = skill.fields.name.as_ref().unwrap();
        fs::create_dir_all(folder.join(name)).unwrap();
        fs::copy(&skill.path, folder.join(name).join("SKILL.md")).unwrap();
        for file in skill.bundle().unwrap().files {
            let copy = folder.join(name).join(&file.path);
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::write(copy, skill.read(&file.path).unwrap()).unwrap();
        }
        json!({ "id": name, "provider": "fs", "options": { "root": folder } })
    });
    let config = json!({ "name": "peer", "skills": config.collect::<Vec<_>>(), "max_skills": SKILLS, "max_total_bytes": 1 << 30 });
    fs::write(project.join("peer.json"), config.to_string()).unwrap();
}

fn peak_megabytes(server: &Process) -> f64 {
    let status = fs::read_to_string(format!("/proc/{}/status", server.0.id())).unwrap();
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")).unwrap();
    kibibytes.trim().parse::<f64>().unwrap() * 1024.0 / 1e6
}

/// Milliseconds from the start to the first page and to the last, and the peak memory once it has settled.
fn start(command: &mut Command) -> [f64; 3] {
    let (start, mut first) = (Instant::now(), None);
    let mut client = Pipes::start(command);
    let entries = all_entries(|params| {
        let page = client.ask("skills/list", params);
        first.get_or_insert(start.elapsed());
        page
    });
    let all = start.elapsed();
    assert_eq!(entries.len(), SKILLS);
    std::thread::sleep(Duration::from_secs(1));
    [first.unwrap().as_secs_f64() * 1e3, all.as_secs_f64() * 1e3, peak_megabytes(&client.server)]
}

/// The servers take turns, so that a busy moment costs them alike.
fn race(jeito: &Path, peer: Option<&Path>) {
    let mut servers = vec![("`jeito serve`", serve(jeito), Vec::new())];
    servers.extend(peer.map(|prefix| {
        let mut command = Command::new(prefix.join("bin/python"));
        command.args(["-m", "agentskills_mcp_server", "--config", "peer.json"]);
        ("agentskills-mcp-server", command, Vec::new())
    }));
    for _ in 0..ROUNDS {
        for (_, command, runs) in &mut servers {
            runs.push(start(command));
        }
    }
    println!("| Server | First page, ms | All pages, ms | Peak MB |\n|---|--:|--:|--:|");
    for (label, _, mut runs) in servers {
        let [first, all, peak] =
            [0, 1, 2].map(|at| runs.select_nth_unstable_by(ROUNDS / 2, |a, b| a[at].total_cmp(&b[at])).1[at]);
        println!("| {label} | {first:.0} | {all:.0} | {peak:.0} |");
    }
}

/// Each version differs in length and ends with its own number, so that a torn read shows.
fn version(name: &str, number: usize) -> String {
    format!(
        "---\nname: {name}\ndescription: Version {number}.\n---\n{}End of {number}",
        "Line.\n".repeat(number % 97 * 50)
    )
}

/// Saves a file every 10 ms, by turns in place and by renaming, and gives the number of edits.
fn edit(is_done: &AtomicBool) -> usize {
    let mut number = 0;
    while !is_done.load(Ordering::Relaxed) {
        let name = format!("edited-{}", number % EDITED);
        let path = Path::new(FOLDER).join(&name).join("SKILL.md");
        if (number / EDITED).is_multiple_of(2) {
            fs::write(path, version(&name, number)).unwrap();
        } else {
            fs::write("staged", version(&name, number)).unwrap();
            fs::rename("staged", path).unwrap();
        }
        number += 1;
        std::thread::sleep(Duration::from_millis(10));
    }
    number
}

/// Makes one request, half of the time about a skill that is being edited, and says what is wrong with the answer.
fn probe(connection: &mut Connection, random: &mut fastrand::Rng, entries: &[Value]) -> Option<&'static str> {
    let entry = random.choice(entries).unwrap();
    let is_edited = random.bool();
    let name = if is_edited {
        format!("edited-{}", random.usize(..EDITED))
    } else {
        entry["frontmatter"]["name"].as_str().unwrap().to_owned()
    };
    let main = json!({ "uri": format!("skill://{name}/SKILL.md") });
    let file = if is_edited { &main } else { random.choice(entry["resources"].as_array().unwrap()).unwrap() };
    let tool = |tool: &str, arguments: Value| ("tools/call", json!({ "name": tool, "arguments": arguments }));
    let (method, params) = match random.u8(..100) {
        0..40 => ("resources/read", json!({ "uri": file["uri"] })),
        40..55 => ("skills/get", main.clone()),
        55..70 => tool("load_skill", json!({ "skill": name })),
        70..78 => tool("read_skill_file", json!({ "skill": name, "path": "SKILL.md" })),
        78..86 => ("resources/directory/read", json!({ "uri": format!("skill://{name}") })),
        86..93 => ("prompts/get", json!({ "name": name })),
        93..98 => tool("search_skills", json!({ "query": name })),
        98 => ("tools/list", json!({})),
        _ => ("skills/list", json!({})),
    };
    let result = connection.ask(method, params)["result"].take();
    if result.is_null() || result["isError"] == true {
        return Some("errors");
    }
    let read = result.get("contents")?.get(0)?;
    let bytes = match read["text"].as_str() {
        Some(text) => text.as_bytes().to_owned(),
        None => {
            base64::Engine::decode(&base64::engine::general_purpose::STANDARD, read["blob"].as_str().unwrap())
                .unwrap()
        }
    };
    if read["_meta"]["dev.jeito/digest"] != digest(&bytes) || (!is_edited && file["digest"] != digest(&bytes))
    {
        return Some("wrong digests");
    }
    let is_whole = |text: &str| {
        text.rsplit(' ')
            .next()
            .and_then(|number| number.parse().ok())
            .is_some_and(|number| text == version(&name, number))
    };
    (is_edited && !read["text"].as_str().is_some_and(is_whole)).then_some("torn bodies")
}

fn load(jeito: &Path) {
    for name in (0..EDITED).map(|number| format!("edited-{number}")) {
        fs::create_dir(Path::new(FOLDER).join(&name)).unwrap();
        fs::write(Path::new(FOLDER).join(&name).join("SKILL.md"), version(&name, 0)).unwrap();
    }
    let (server, address) = wire::listen(&mut serve(jeito));
    let mut connection = Connection::open(&address);
    let mut entries = all_entries(|params| connection.ask("skills/list", params));
    entries.retain(|entry| !entry["uri"].as_str().unwrap().starts_with("skill://edited-"));
    let client = |number: usize| {
        let (mut connection, mut random) =
            (Connection::open(&address), fastrand::Rng::with_seed(number as u64));
        let timed = (number..REQUESTS).step_by(CLIENTS).map(|_| {
            let start = Instant::now();
            let fault = probe(&mut connection, &mut random, &entries);
            (start.elapsed(), fault)
        });
        timed.collect::<Vec<_>>()
    };
    let (is_done, start) = (AtomicBool::new(false), Instant::now());
    let (mut outcomes, edits) = std::thread::scope(|scope| {
        let editor = scope.spawn(|| edit(&is_done));
        let clients: Vec<_> = (0..CLIENTS).map(|number| scope.spawn(move || client(number))).collect();
        let outcomes: Vec<_> = clients.into_iter().map(std::thread::ScopedJoinHandle::join).collect();
        is_done.store(true, Ordering::Relaxed);
        (outcomes.into_iter().flat_map(Result::unwrap).collect::<Vec<_>>(), editor.join().unwrap())
    });
    outcomes.sort_unstable();
    let mut faults = BTreeMap::from([("errors", 0), ("torn bodies", 0), ("wrong digests", 0)]);
    outcomes.iter().filter_map(|(_, fault)| *fault).for_each(|fault| *faults.entry(fault).or_default() += 1);
    println!(
        "\n{CLIENTS} clients, {} requests and {edits} edits in {:.1?}: median {:.0?}, 99th percentile {:.0?}, peak {:.0} MB, {faults:?}",
        outcomes.len(),
        start.elapsed(),
        outcomes[REQUESTS / 2].0,
        outcomes[REQUESTS * 99 / 100].0,
        peak_megabytes(&server)
    );
    assert!(faults.values().all(|&count| count == 0));
}

pub(crate) fn race_and_load(peer: Option<&Path>) {
    race(JEITO.as_ref(), peer);
    load(JEITO.as_ref());
}

pub(crate) fn measure(corpus: &Path) {
    let project = tempfile::tempdir().unwrap();
    build(project.path(), JEITO.as_ref(), corpus);
    isolated("serve", project.path(), variable("JEITO_MCP_PEER").as_slice());
}
