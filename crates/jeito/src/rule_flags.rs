//! Tool rules on the command line.

use clap::Args;
use jeito_core::{Permissions, Verdict};

use crate::failure::Failure;

#[derive(Args)]
#[command(next_help_heading = "Permissions")]
pub(crate) struct RuleFlags {
    /// Pre-approve the calls that match, such as 'Bash(npm test *)' or 'Edit(src/**)'
    #[arg(long, value_name = "RULE")]
    allow: Vec<String>,
    /// Refuse the calls that match, whatever else allows them
    #[arg(long, value_name = "RULE")]
    deny: Vec<String>,
}

impl RuleFlags {
    pub(crate) fn add_to(&self, permissions: &mut Permissions) -> Result<(), Failure> {
        for (verdict, flag, rules) in
            [(Verdict::Allow, "--allow", &self.allow), (Verdict::Deny, "--deny", &self.deny)]
        {
            for rule in rules {
                permissions.add(verdict, rule, flag).map_err(Failure::from_reason)?;
            }
        }
        Ok(())
    }
}
