//! Tells a link whose text only points somewhere from one whose text may state a result.

use std::sync::LazyLock;

use regex::Regex;

use crate::numeral::lowered;

/// The most bytes in a link that only points.
const LONGEST: usize = 500;

static POINTER: LazyLock<Regex> = LazyLock::new(|| {
    let part = "(?i-u:tables?|fig(?:ure)?s?|sec(?:tion)?s?|chapters?|parts?|appendix|eq(?:uation)?s?\
                |pages?|steps?|notes?|issues?|pr|rfc|pep)";
    let forms = [
        // [12], Table 2, Lee et al. (2019)
        r"\[[0-9][0-9, –-]*\]".to_string(),
        format!(r"(?:{part}\.?|§) ?[A-Z]?[0-9.]+[a-z]?"),
        r"\(?[A-Z][^0-9]*(?:[A-Z][a-z]+,? \(?|al\.,? \(?|, | \()(?:19|20)[0-9][0-9][a-z]?\)?"
            .into(),
        // runs/77.csv, 12.png, a DOI, an arXiv number
        r"[!-~&&[^=<>%]]*(?:[A-Za-z]{2}[/._]|[/.][A-Za-z]{2})[!-~&&[^=<>%]]*".into(),
        r"10\.[0-9]{4,}/[!-~]+|[0-9]{4}\.[0-9]{5}(?:v[0-9]+)?".into(),
    ];
    Regex::new(&format!("^(?:{})$", forms.join("|"))).expect("the pattern is fixed")
});

/// Whether a link's digits are no figures. An internal link leads to a place in its own document.
pub fn only_points(text: &str, is_internal: bool) -> bool {
    let is_digit = |c: char| lowered(c).is_ascii_digit();
    if text.len() > LONGEST || !text.contains(is_digit) {
        return false;
    }
    // A citation's number, or an entry of a table of contents: `2.1 Methods`.
    let title = text.trim_start_matches(|c: char| is_digit(c) || "()[].,– \t".contains(c));
    let is_reference =
        title.chars().next().is_none_or(char::is_uppercase) && !title.contains(is_digit);
    (is_internal && is_reference) || POINTER.is_match(text)
}
