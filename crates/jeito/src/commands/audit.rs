//! The inventory of one skill.
pub(crate) fn inventory(
    audit: &jeito_audit::Audit,
    output: &mut crate::output::Output,
) -> std::io::Result<()> {
    audit
        .powers
        .iter()
        .try_for_each(|it| output.paragraph(2, &format!("{} {}", it.kind.name(), it.detail)))?;
    audit
        .findings
        .iter()
        .try_for_each(|it| output.paragraph(2, &format!("{} {}", it.severity.name(), it.message)))
}
