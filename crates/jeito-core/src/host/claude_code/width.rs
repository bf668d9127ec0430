//! Terminal columns, the unit in which Claude Code counts its budget.

use icu_properties::CodePointMapData;
use icu_properties::props::{EastAsianWidth, GeneralCategory};
use unicode_segmentation::UnicodeSegmentation;

use super::text::{category, is_printable_ascii};

/// The columns of `text`, which has been cleaned for the listing.
pub(super) fn columns(text: &str) -> usize {
    if is_printable_ascii(text) {
        return text.len();
    }
    // Only emoji and Hangul need clusters, and segmenting is the slow part.
    let may_cluster = |character: char| matches!(character, '\u{1100}'..='\u{11ff}' | '\u{200d}' | '\u{fe0f}' | '\u{1f000}'..);
    if !text.contains(may_cluster) {
        return text.chars().map(character_columns).sum();
    }
    text.graphemes(true).map(cluster_columns).sum()
}

fn cluster_columns(cluster: &str) -> usize {
    let is_sequence = cluster.chars().nth(1).is_some();
    if is_sequence && emojis::get(cluster).is_some() {
        2
    } else {
        cluster.chars().map(character_columns).sum()
    }
}

fn character_columns(character: char) -> usize {
    // Measured over the whole of the first plane and the emoji: where Claude Code departs from Unicode's tables.
    match character {
        '\0'..='\u{7f}' => return usize::from(!character.is_ascii_control()),
        '\u{980}' | '\u{c80}' | '\u{d3a}' => return 0,
        '\u{20e3}' => return 1,
        '\u{17a4}'
        | '\u{17d8}'
        | '\u{2e3a}'
        | '\u{2e3b}'
        | '\u{3248}'..='\u{324f}'
        | '☝'
        | '⛹'
        | '✌'
        | '✍'
        | '\u{1f1e6}'..='\u{1f1ff}'
        | '🏋'
        | '🏌'
        | '🕴'
        | '🕵'
        | '🖐'
        | '🤻'
        | '🥆' => return 2,
        _ => {}
    }
    let is_zero = matches!(
        category(character),
        GeneralCategory::NonspacingMark | GeneralCategory::EnclosingMark | GeneralCategory::Format
    ) || matches!(character, '\u{1160}'..='\u{11ff}' | '\u{d7b0}'..='\u{d7ff}');
    if is_zero {
        return 0;
    }
    let is_wide = matches!(
        CodePointMapData::<EastAsianWidth>::new().get(character),
        EastAsianWidth::Wide | EastAsianWidth::Fullwidth
    );
    1 + usize::from(is_wide)
}
