//! The profiles of Codex, OpenCode, Gemini CLI and Copilot CLI against recordings of the real programs.
#![cfg(unix)]

#[path = "../support/case.rs"]
mod case;
#[path = "../support/observation.rs"]
mod observation;

use jeito_core::Host;

fn assert_reproduced(host: Host) {
    let mut report = Vec::new();
    for path in observation::recordings(host) {
        let case = case::Case::unpack(&path);
        assert!(case.json["observed"]["skills"].is_array(), "{} is not recorded", path.display());
        let differences = observation::differences(host, &case, &case.json["observed"]);
        report.extend(
            differences
                .iter()
                .map(|difference| format!("{}: {difference}", path.file_stem().unwrap().display())),
        );
    }
    assert!(report.is_empty(), "{}", report.join("\n"));
}

#[test]
fn codex() {
    assert_reproduced(Host::Codex);
}

#[test]
fn opencode() {
    assert_reproduced(Host::OpenCode);
}

#[test]
fn gemini() {
    assert_reproduced(Host::Gemini);
}

#[test]
fn copilot() {
    assert_reproduced(Host::Copilot);
}
