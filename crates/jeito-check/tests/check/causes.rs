//! Each cause on exactly the hosts that it harms, and silence where there is none.

use jeito_check::{Policy, Severity, Suppression};
use jeito_core::Host::{self, ClaudeCode, Codex, Copilot, Gemini, OpenCode};
use serde_json::json;

use crate::project::{AGENTS, GOOD, Project, assert_says, described, only, skill};

#[test]
fn an_ordinary_skill_has_no_error_or_warning_on_any_host() {
    let bodies = [
        skill("", "Steps."),
        skill(
            "version: 2\ntags: [a, b]\nlicense: MIT\nmetadata:\n  team: a",
            "Costs $1.50; see https://example.com/a.md.",
        ),
        skill(
            "allowed-tools: Bash(git log:*), Write, mcp__a__b\nargument-hint: \"[version]\"\neffort: low",
            "Notes for $0.",
        ),
        skill(
            "",
            "Run the project's `scripts/build.sh`, then write references/out.md.\n\n```sh\nawk '{print $1}'\n```",
        ),
        skill("", "Steps.").replace('\n', "\r\n"),
    ];
    for text in bodies {
        let faults = Project::shared(text.as_str()).faults(&AGENTS);
        assert!(faults.is_empty(), "{text}: {faults:#?}");
    }
}

#[test]
fn a_fault_in_the_file_is_an_error_on_the_hosts_that_it_harms() {
    let clean = skill("", "Steps.");
    let cases: [(String, &str, usize, &[Host]); 13] = [
        (format!("\n{clean}"), "frontmatter-not-first", 2, &AGENTS),
        (clean.replace("\n---\n", "\n\n# Title\n\nText: more: words\n"), "frontmatter-unclosed", 1, &AGENTS),
        (format!("\u{feff}{clean}"), "byte-order-mark", 1, &[Codex]),
        (described("Drafts notes: use when a version ships"), "invalid-yaml", 3, &[Copilot]),
        (described("Drafts notes --- use when a version ships"), "dashes-in-frontmatter", 3, &[ClaudeCode]),
        (described("Drafts notes for #releases. Use when a version ships"), "unquoted-text", 3, &AGENTS),
        (skill("disable_model_invocation: true", ""), "key-spelling", 4, &[ClaudeCode, Copilot]),
        (skill("argument-hint: [file]", ""), "invalid-value", 4, &[Copilot]),
        (skill(&format!("description: {GOOD}"), ""), "duplicate-key", 4, &[Codex, OpenCode, Copilot]),
        (clean.replace("name: notes\n", ""), "missing-name", 1, &[OpenCode, Gemini]),
        (
            clean.replace("name: notes", &format!("name: {}", "n".repeat(65))),
            "name-too-long",
            2,
            &[Codex, Copilot],
        ),
        (described(&format!("{GOOD} {}", "ç".repeat(1024))), "description-too-long", 3, &[Copilot]),
        (skill("allowed-tools: Bash (git:*)", ""), "invalid-tool-rule", 4, &[ClaudeCode]),
    ];
    for (text, rule, line, hosts) in cases {
        let project = Project::shared(text.as_str());
        let finding = only(&project.faults(&AGENTS), rule);
        assert_eq!(
            (finding.severity, finding.line, &finding.hosts[..]),
            (Severity::Error, line, hosts),
            "{rule}"
        );
        let spared: Vec<Host> = AGENTS.into_iter().filter(|host| !hosts.contains(host)).collect();
        assert!(project.faults(&spared).iter().all(|finding| finding.rule != rule), "{rule}");
    }
}

#[test]
fn a_user_only_skill_is_open_to_the_model_on_three_hosts() {
    let faults = Project::shared(skill("disable-model-invocation: true", "")).faults(&AGENTS);
    let found: Vec<_> = faults.iter().map(|finding| (finding.rule, finding.hosts.clone())).collect();
    assert_eq!(found, [Codex, OpenCode, Gemini].map(|host| ("ignored-protection", vec![host])));
}

#[test]
fn a_flag_lost_to_a_repair_is_named() {
    let text = skill("disable-model-invocation: true # by hand", "")
        .replace(GOOD, "Drafts notes: use when a version ships");
    assert_says(
        &only(&Project::shared(text).faults(&[ClaudeCode]), "invalid-yaml"),
        &["the model can invoke the skill"],
    );
}

#[test]
fn a_place_is_wrong_only_for_some_hosts() {
    let at = |path: &str| Project::of(&format!("==> {path}\n{}", skill("", "")));
    assert_eq!(
        only(&at(".agents/skills/group/notes/SKILL.md").faults(&AGENTS), "folder-too-deep").hosts,
        [Gemini]
    );
    assert_eq!(
        only(&at(".claude/skills/group/notes/SKILL.md").faults(&AGENTS), "folder-too-deep").hosts,
        [ClaudeCode]
    );
    assert_eq!(only(&at(".claude/skill/notes/SKILL.md").faults(&AGENTS), "wrong-folder").hosts, AGENTS);
    assert_eq!(
        only(&at(".codex/skills/notes/SKILL.md").faults(&[ClaudeCode, Gemini]), "other-agents-folder").hosts,
        [ClaudeCode, Gemini]
    );
    assert!(at(".codex/skills/notes/SKILL.md").faults(&AGENTS).is_empty());
    assert_eq!(
        only(&at(".agents/skills/notes/SKILL.md").faults(&AGENTS), "other-agents-folder").hosts,
        [ClaudeCode]
    );
}

#[test]
fn descriptions_are_judged_in_english_and_portuguese_only() {
    let judged = |description: &str| {
        let findings = Project::of(&described(&json!(description).to_string())).findings(&[ClaudeCode]);
        findings.iter().map(|finding| finding.rule).collect::<Vec<_>>().concat()
    };
    let vague = [
        "Helps with documentation",
        "Ajuda com banco de dados",
        "Does stuff",
        "Processes data",
        "A useful skill for various tasks",
        "Database helper",
        "Notes",
        "TODO: describe this",
        "Ferramenta para várias tarefas",
        "Helps with code. Use when needed.",
    ];
    let without_when = [
        "Extracts text and tables from PDF files",
        "Gera relatórios de vendas em PDF com gráficos por região",
    ];
    let fine = [
        GOOD,
        "Revisa migrações de banco de dados. Use quando o usuário pedir para alterar uma tabela.",
        "Todo pedido de reembolso passa por aqui. Use ao responder um cliente.",
        "Ayuda con la base de datos",
        "Genera informes de ventas en PDF con gráficos por región",
        "Hilft bei der Dokumentation",
        "Génère des rapports de ventes pour le comité",
        "帮助编写文档",
        "Помогает с документацией",
    ];
    for (descriptions, rule) in
        [(&vague[..], "vague-description"), (&without_when, "missing-when"), (&fine, "")]
    {
        for description in descriptions {
            assert_eq!(judged(description), rule, "{description}");
        }
    }
}

#[test]
fn a_trigger_past_the_cut_is_a_warning() {
    let filler = "Covers soil, spacing and watering in detail. ".repeat(40);
    let severity = |description: String| {
        only(&Project::of(&described(&description)).findings(&[ClaudeCode]), "entry-too-long").severity
    };
    assert_eq!(
        [severity(format!("{filler}Use when planting.")), severity(format!("Use when planting. {filler}"))],
        [Severity::Warning, Severity::Advice]
    );
}

pub(crate) fn crowd(count: usize, folder: &str) -> Project {
    let text = |index| {
        described(&format!("{GOOD} {}", "More words. ".repeat(40)))
            .replace("name: notes", &format!("name: s{index}"))
    };
    Project::of(
        &(0..count)
            .map(|index| format!("==> {folder}/s{index}/SKILL.md\n{}", text(index)))
            .collect::<Vec<_>>()
            .concat(),
    )
}

#[test]
fn the_budget_names_the_model_and_the_characters_that_would_save_a_description() {
    let project = crowd(3, ".claude/skills");
    let mut environment = project.case.environment();
    let faults = |environment: &_| {
        let mut report = jeito_check::Survey::new(environment, &[ClaudeCode], &[]).check(&Policy::default());
        report.findings.retain(|finding| finding.rule == "over-budget");
        report.findings
    };
    assert!(faults(&environment).is_empty());
    environment.model = Some("claude-sonnet-4-5".into());
    let finding = only(&faults(&environment), "over-budget");
    assert_says(&finding, &["for claude-sonnet-4-5"]);
    let saving: usize = finding.hint.split(' ').nth(1).unwrap().parse().unwrap();
    for (budget, is_saved) in [(8000 + saving, true), (8000 + saving - 1, false)] {
        environment.budget = Some(budget);
        assert_eq!(faults(&environment).is_empty(), is_saved, "{budget}");
    }
}

#[test]
fn one_cause_in_many_skills_is_reported_once() {
    assert_eq!(only(&crowd(80, ".claude/skills").faults(&[ClaudeCode]), "over-budget").also.len(), 38);
    assert_eq!(only(&crowd(9, ".claude/skill").faults(&[ClaudeCode]), "wrong-folder").also.len(), 8);
    assert_eq!(
        only(&crowd(9, ".agents/skills").findings(&[Codex]), "descriptions-omitted").severity,
        Severity::Advice
    );
}

#[test]
fn a_path_is_judged_on_the_hosts_that_reach_it_by_a_link() {
    let text = described("Drafts notes: use when a version ships");
    let project = Project::of(&format!(
        "==> .claude/skills/notes/SKILL.md\n{text}==> .agents/skills -> ../.claude/skills\n"
    ));
    for path in [".claude/skills/notes", ".agents/skills/notes/SKILL.md"] {
        let findings = project.survey(&AGENTS, &[path]).check(&Policy::default()).findings;
        assert_eq!(only(&findings, "invalid-yaml").hosts, [Copilot], "{path}");
    }
}

#[test]
fn a_path_without_the_skills_folder_is_wrong() {
    let project = Project::of(&format!("==> .claude/notes/SKILL.md\n{}", skill("", "")));
    for paths in [&[][..], &["."]] {
        let findings = project.survey(&[ClaudeCode], paths).check(&Policy::default()).findings;
        assert_says(&only(&findings, "wrong-folder"), &["lacks the folder `skills`"]);
    }
}

#[test]
fn identical_copies_are_no_fault() {
    let text = skill("", "Steps.");
    let files = format!(
        "==> .claude/skills/notes/SKILL.md\n{text}==> .agents/skills/notes/SKILL.md\n{}",
        text.replace('\n', "\r\n")
    );
    let faults = Project::of(&files).faults(&AGENTS);
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn namesakes_that_differ_are_a_fault_on_each_host_that_reads_both() {
    let files = ["a", "b"].map(|copy| format!("==> .agents/skills/{copy}/SKILL.md\n{}", skill("", copy)));
    for host in [Codex, OpenCode, Gemini, Copilot] {
        let faults = Project::of(&files.concat()).faults(&[host]);
        assert!(
            faults.iter().any(|finding| matches!(finding.rule, "duplicate-name" | "shadowed-name")),
            "{host}"
        );
    }
}

#[test]
fn a_price_is_a_placeholder_only_on_the_hosts_that_fill_it() {
    let project = Project::shared(skill("argument-hint: \"[a]\"", "Quote $ARGUMENTS at $1.50."));
    let faults = project.faults(&AGENTS);
    assert_eq!((only(&faults, "accidental-placeholder").hosts, faults.len()), (vec![OpenCode, Copilot], 1));
}

#[test]
fn a_short_procedure_shows_its_side_effects_by_its_commands() {
    let bodies = [
        "Run `terraform apply -auto-approve`.",
        "Never run `npm publish`.",
        "Confirm, then run `npm publish`.",
    ];
    assert_eq!(bodies.map(|body| Project::of(&skill("", body)).faults(&[ClaudeCode]).len()), [1, 0, 0]);
}

#[test]
fn a_horizontal_rule_does_not_hide_an_unclosed_frontmatter() {
    let project = Project::of(&skill("\n# Notes\nStep: one\n", "More."));
    assert_eq!(only(&project.faults(&[ClaudeCode]), "frontmatter-unclosed").line, 8);
    for comment in ["\n# model: opus\n", "\n# Optional\nversion: 1\n", "\n# The end"] {
        assert!(Project::of(&skill(comment, "More.")).faults(&[ClaudeCode]).is_empty(), "{comment}");
    }
}

#[test]
fn a_misspelt_description_is_pointed_at() {
    let project = Project::of(&skill("", "").replace("description", "descrição"));
    assert_says(&only(&project.faults(&[ClaudeCode]), "missing-description"), &["rename `descrição`"]);
}

#[test]
fn values_without_effect_are_warnings() {
    let cases = [
        ("allowed-tools: bash, Read", "invalid-tool-rule", "`Bash`"),
        ("allowed-tools: Write(docs/**)", "invalid-tool-rule", "`Edit(docs/**)`"),
        ("allowed-tools: \"*\"", "invalid-tool-rule", "not a tool rule"),
        ("allowed-tools: git, Read", "invalid-tool-rule", "`Bash(git *)`"),
        ("model: claude-sonnet-4.5", "invalid-value", "full model id"),
        ("model: sonet", "invalid-value", "`sonnet`"),
        ("effort: ultrathink", "invalid-value", "max"),
    ];
    for (field, rule, phrase) in cases {
        let finding = only(&Project::shared(skill(field, "")).faults(&AGENTS), rule);
        assert_eq!((finding.line, &finding.hosts[..]), (4, &[ClaudeCode][..]), "{field}");
        assert_says(&finding, &[phrase]);
    }
}

#[test]
fn a_long_body_is_advice_with_where_to_split_it() {
    let body = format!("## Start\n\nGo.\n\n## Reference\n\n{}\n## End\n\nStop.", "A line.\n".repeat(500));
    let finding = only(&Project::of(&skill("", &body)).findings(&[ClaudeCode]), "long-body");
    assert_eq!(finding.severity, Severity::Advice);
    assert_says(&finding, &["move \"Reference\" (line 9, 503 lines) into"]);
}

#[test]
fn a_path_is_taken_as_installed_unless_it_lies_in_a_hosts_folder() {
    let text = skill("", "Steps.");
    let project = Project::of(&format!(
        "==> .claude/skills/notes/SKILL.md\n\n{text}==> drafts/notes/SKILL.md\n{text}==> ~/other/.claude/skills/a/notes/SKILL.md\n{text}"
    ));
    let rules = |path| {
        project
            .survey(&[ClaudeCode], &[path])
            .check(&Policy::default())
            .findings
            .iter()
            .map(|finding| finding.rule)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        [rules("drafts"), rules(".claude"), rules("."), rules("../home/other")],
        [vec![], vec!["frontmatter-not-first"], vec!["frontmatter-not-first"], vec!["folder-too-deep"]]
    );
}

#[test]
fn a_policy_regrades_and_suppresses() {
    let project = Project::of(&skill("model: haiku\nultrathink: true\neffort: x", ""));
    let mut policy = Policy::default();
    policy.severities.extend([("model-override", Some(Severity::Error)), ("thinking-key", None)]);
    policy.suppressions.push(
        Suppression::new("invalid-value", &project.case.root.join("project"), ".claude/*/no*", "Known.")
            .unwrap(),
    );
    let report = project.survey(&[ClaudeCode], &[]).check(&policy);
    assert_eq!(
        report.findings.iter().map(|finding| (finding.rule, finding.severity)).collect::<Vec<_>>(),
        [("model-override", Severity::Error)]
    );
    assert_eq!(report.suppressed[0].1, "Known.");
}

#[test]
fn a_file_past_a_limit_is_an_error_beside_the_other_findings() {
    let padded = |text: &str, times| json!({ "text": text, "pad": "x", "times": times });
    let project = Project::of_files(&json!({
        "project/.claude/skills/huge/SKILL.md": padded("", 3_000_000),
        "project/.claude/skills/wide/SKILL.md": format!("---\nx: {}\n---\n", "x".repeat(70_000)),
        "project/.claude/skills/notes/SKILL.md": skill("ultrathink: true", ""),
    }));
    let rules: Vec<_> = project.faults(&[ClaudeCode]).iter().map(|finding| finding.rule).collect();
    assert_eq!(rules, ["skill-file-limit", "thinking-key", "frontmatter-size-limit"]);
}
