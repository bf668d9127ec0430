//! What new skills would add to a host's catalog.

use jeito_core::{Budget, Host, Library, Reason};

use crate::transaction::unwritable;
use crate::tree::SKILL_FILE;
use crate::{Change, Site, meaning};

impl Site {
    /// The estimated tokens that `changes` add to every request on `host`, and its budget with them.
    pub fn cost(&self, changes: &[&Change], host: Host) -> Result<(u64, Budget), Reason> {
        let failed = |error| unwritable(&std::env::temp_dir(), &error);
        let (stage, mut environment) = (tempfile::tempdir().map_err(failed)?, self.environment.clone());
        // A user-only skill gets a switch on each host, and costs nothing.
        for change in changes.iter().filter(|change| !meaning::is_user_only(&change.content)) {
            let dir = stage.path().join(&change.name);
            std::fs::create_dir(&dir).map_err(failed)?;
            std::fs::write(dir.join(SKILL_FILE), meaning::skill_file(&change.content)).map_err(failed)?;
            environment.candidates.push(dir.join(SKILL_FILE));
        }
        let libraries = [&self.environment, &environment].map(|it| Library::discover(host, it));
        let [before, after] = libraries.each_ref().map(Library::catalog);
        // Some hosts give the model each skill's path.
        let text = after.text.replace(&*stage.path().to_string_lossy(), &self.store().to_string_lossy());
        let added = text.len().saturating_sub(before.text.len());
        Ok((libraries[1].estimate_tokens(added as u64), after.budget))
    }
}
