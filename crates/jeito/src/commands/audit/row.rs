//! One row of an inventory, fitted to the terminal.

use crate::output::text::{one_line, width, wrapped};
use crate::output::{DIM, Paint, WARN};

/// Where the facts start, beside their labels.
const INDENT: usize = 22;
/// On a terminal narrower than this, they go below them.
const NARROW: usize = 60;
const UNASKED: &str = "unasked";

pub(super) struct Row {
    fact: String,
    is_unasked: bool,
    /// Where or why, in brackets.
    aside: String,
}

impl Row {
    pub(super) fn new(fact: &str, aside: &str) -> Self {
        Self { fact: one_line(fact).into_owned(), is_unasked: false, aside: format!("({})", one_line(aside)) }
    }

    pub(super) fn unasked(self) -> Self {
        Self { fact: format!("{}, {UNASKED}", self.fact), is_unasked: true, ..self }
    }

    /// Without `columns`, it is one line.
    pub(super) fn laid_out(&self, label: &str, columns: Option<usize>, paint: Paint) -> String {
        let columns = columns.unwrap_or(usize::MAX);
        let indent = if columns < NARROW { 4 } else { INDENT };
        let (room, newline) = (columns.saturating_sub(indent), format!("\n{:indent$}", ""));
        let label = match format!("  {label}") {
            start if start.len() < indent => format!("{start:indent$}"),
            start => start + &newline,
        };
        let lines = wrapped(&self.fact, room);
        let aside_fits = lines.last().is_some_and(|last| width(last) + 2 + width(&self.aside) <= room);
        let mut fact = lines.join(&newline);
        if self.is_unasked {
            fact.replace_range(fact.len() - UNASKED.len().., &paint.with(WARN, UNASKED).to_string());
        }
        let aside = wrapped(&self.aside, room).join(&newline);
        format!("{label}{fact}{}{}", if aside_fits { "  " } else { &newline }, paint.with(DIM, aside))
    }
}

#[cfg(test)]
mod tests {
    use super::{Paint, Row};

    #[test]
    fn a_row_fits_any_terminal_and_loses_no_word() {
        let row = Row::new(&["pip left"; 20].join(", "), "scripts/setup.sh:12 +19").unasked();
        let laid_out = |columns| row.laid_out("remote-instructions", columns, Paint { has_colour: false });
        assert_eq!(laid_out(None).lines().count(), 1);
        for columns in 24..120 {
            let text = laid_out(Some(columns));
            assert!(text.lines().all(|line| line.len() <= columns), "{text}");
            assert!(text.split_whitespace().eq(laid_out(None).split_whitespace()), "{text}");
        }
    }
}
