//! What a skill needs that the container does not have.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jeito_audit::{Audit, Kind, python_imports};
use jeito_check::{Finding, Severity, upload};

use crate::Destination;
use crate::package::SKILL_FILE;

/// The modules of the packages that the API's documentation lists, then of some that those depend on.
const MODULES: &str = "pandas numpy scipy sklearn statsmodels matplotlib mpl_toolkits seaborn pyarrow openpyxl \
    xlsxwriter xlrd PIL pptx docx pypdf pdfplumber pypdfium2 pdf2image pdfkit tabula reportlab img2pdf sympy mpmath \
    tqdm dateutil pytz joblib \
    lxml pdfminer packaging typing_extensions six pyparsing fontTools";

/// One finding for each file and kind of need.
pub(crate) fn needs(dir: &Path, audit: &Audit, destination: Destination) -> Vec<Finding> {
    let (severity, network) = match destination {
        Destination::Api => (Severity::Warning, "the API's container has no network"),
        Destination::ClaudeAi => (Severity::Advice, "claude.ai has the network only if a setting allows it"),
    };
    let finding = |path: &str, line, message: String, hint: &str| {
        let mut finding = Finding::of(&upload::CONTAINER, severity, &dir.join(path), message, hint);
        finding.line = line;
        finding
    };
    let (mut findings, mut seen) = (Vec::new(), BTreeSet::new());
    for power in audit.powers.iter().filter(|power| !is_reference(&power.path)) {
        let (need, hint) = match power.kind {
            Kind::Network | Kind::RemoteCode | Kind::RemoteInstructions => {
                ("the network", "bundle what it fetches")
            }
            Kind::Install => ("an install", "use the packages that are there, or bundle the code"),
            _ => continue,
        };
        if seen.insert((&power.path, need)) {
            findings.push(finding(
                &power.path,
                power.line,
                format!("this needs {need} ({}), and {network}", power.detail),
                hint,
            ));
        }
    }
    let mut lacking: BTreeMap<String, (usize, Vec<String>)> = BTreeMap::new();
    for import in python_imports(dir)
        .into_iter()
        .filter(|import| !MODULES.split(' ').any(|known| known == import.module))
    {
        lacking
            .entry(import.path)
            .or_insert((import.line, Vec::new()))
            .1
            .push(format!("`{}`", import.module));
    }
    for (path, (line, modules)) in lacking {
        let message =
            format!("this imports {}, which the API's container is not known to have", modules.join(", "));
        findings.push(finding(
            &path,
            line,
            message,
            "use the standard library or a listed package, or bundle the code",
        ));
    }
    findings
}

/// Such a page mostly shows code for the user's own project.
fn is_reference(path: &str) -> bool {
    !path.eq_ignore_ascii_case(SKILL_FILE)
        && Path::new(path).extension().is_some_and(|extension| extension == "md")
}
