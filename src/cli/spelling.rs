//! Comparing what people type.

use icu_normalizer::ComposingNormalizerBorrowed;

/// In lower case, and with one form for each letter: Macs write "ë" as two characters.
pub fn folded(text: &str) -> String {
    if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        ComposingNormalizerBorrowed::new_nfkc().normalize(text).to_lowercase()
    }
}

fn joined(text: &str, joint: &str) -> String {
    let text = folded(text);
    text.split(|symbol: char| !symbol.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(joint)
}

/// Without case, spaces or punctuation.
pub fn squashed(text: &str) -> String {
    joined(text, "")
}

/// `Voter ID` becomes `voter_id`.
pub fn clean_name(heading: &str) -> String {
    joined(heading, "_")
}
