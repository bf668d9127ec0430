//! What a newer version of a skill adds to an older one.

use std::collections::{HashMap, HashSet};

use crate::{Audit, Finding, Kind, Power, grant};

impl Audit {
    /// The powers that `older` did not have.
    ///
    /// Moving a line, rewording prose or narrowing a grant adds none. A new host, sending to a known one, a wider
    /// grant, a changed hook or inline command, a new variable or package, and a changed binary each do.
    pub fn new_powers(&self, older: &Audit) -> Vec<&Power> {
        let mut known: HashMap<(Kind, &str), HashSet<(bool, bool)>> = HashMap::new();
        for power in &older.powers {
            known.entry((power.kind, &power.subject)).or_default().insert((power.is_wide, power.unasked));
        }
        let grants: Vec<&Power> = older.powers.iter().filter(|power| power.kind == Kind::Grant).collect();
        let is_known = |power: &Power| match known.get(&(power.kind, power.subject.as_str())) {
            Some(forms) => {
                forms.iter().any(|&(is_wide, unasked)| is_wide >= power.is_wide && unasked >= power.unasked)
            }
            None => {
                power.kind == Kind::Grant
                    && grants.iter().any(|old| grant::covers(&old.subject, &power.subject))
            }
        };
        self.powers.iter().filter(|power| !is_known(power)).collect()
    }

    /// The findings that `older` did not have, wherever they are now.
    pub fn new_findings(&self, older: &Audit) -> Vec<&Finding> {
        let known: HashSet<&str> =
            older.findings.iter().map(|finding| finding.fingerprint.as_str()).collect();
        self.findings.iter().filter(|finding| !known.contains(finding.fingerprint.as_str())).collect()
    }
}
