//! What a newer version of a skill adds to an older one.

use std::collections::{HashMap, HashSet};

use crate::{Audit, Finding, Kind, Power, Severity, grant};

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

    /// The findings that `older` did not have.
    ///
    /// Moving or rewording a line adds none. Another address, path, secret or hidden text, a higher severity, and
    /// one more of a kind each do.
    pub fn new_findings(&self, older: &Audit) -> Vec<&Finding> {
        let (before, after) = (fingerprints(older), fingerprints(self));
        let mut gone: HashMap<(&str, &str), Vec<Severity>> = HashMap::new();
        for finding in older.findings.iter().filter(|finding| !after.contains(&*finding.fingerprint)) {
            gone.entry((finding.rule, &finding.subject)).or_default().push(finding.severity);
        }
        let mut changed: Vec<&Finding> =
            self.findings.iter().filter(|finding| !before.contains(&*finding.fingerprint)).collect();
        // Each takes the place of at most one that is gone: the mildest that was as grave.
        changed.retain(|finding| {
            let Some(grades) = gone.get_mut(&(finding.rule, &*finding.subject)) else { return true };
            let replaced =
                (0..grades.len()).filter(|&at| grades[at] >= finding.severity).min_by_key(|&at| grades[at]);
            replaced.map(|at| grades.swap_remove(at)).is_none()
        });
        changed
    }
}

fn fingerprints(audit: &Audit) -> HashSet<&str> {
    audit.findings.iter().map(|finding| finding.fingerprint.as_str()).collect()
}
