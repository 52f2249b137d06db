//! Which digits count as figures when coverage is worked out.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::letters::is_letter;
use super::token::Token;
use super::{BlockKind, Writeup};

/// How far back a name is looked for, so that a long chain such as `1-1-1-…` takes linear time.
const LONGEST_LABEL: usize = 64;

const MONTHS: [&str; 12] = [
    "Jan(?:uary)?",
    "Feb(?:ruary)?",
    "Mar(?:ch)?",
    "Apr(?:il)?",
    "May",
    "June?",
    "July?",
    "Aug(?:ust)?",
    "Sep(?:t|tember)?",
    "Oct(?:ober)?",
    "Nov(?:ember)?",
    "Dec(?:ember)?",
];
const YEAR: &str = "(?:19|20)[0-9][0-9]";
const TIME: &str = "(?:(?:T|,? |,? at )[0-9]{1,2}:[0-9:.]+(?:Z|[+-][0-9:]+)?)?";
const EDGE: &str = r"(?-u:\b)";

/// Addresses, dates in digits and list numbers. Where a pattern has a group, only the group is meant.
static NOT_FIGURES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    compiled(&[
        r"(?:://|www\.|mailto:|doi: ?|DOI: ?|arXiv: ?)[^ \t\n|]+".to_string(),
        format!("{EDGE}{YEAR}[-/](?:0[1-9]|1[0-2])(?:[-/][0-3][0-9]{TIME})?{EDGE}"),
        format!("{EDGE}(?:[0-3]?[0-9]/[0-3]?[0-9]/|[0-3]?[0-9]-[0-3]?[0-9]-){YEAR}{EDGE}{TIME}"),
        // A year alone, where it cannot be counting anything: "in 2019,", "Lee (2019)".
        format!(
            r"(?m){EDGE}(?:[Ii]n|[Ss]ince|[Uu]ntil|[Dd]uring|©) ({YEAR})(?:[.,;:)](?: |$)|$| (?:the|we|a|an|it|and){EDGE})"
        ),
        format!(r"(?:[A-Z][a-z]+|al\.)(?: \(|, )({YEAR})[a-z]?[);]"),
        r"(?m)^(?:#+ |[-+] )?\(?([0-9]{1,3})[.)][ \t]".to_string(),
    ])
});

/// Dates that name their month. They are slow to compile, and many texts name none.
static DATES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let month = format!("(?:{})", MONTHS.join("|"));
    let (number, ordinal) = ("(?:[12][0-9]|3[01]|0?[1-9])", r"(?:\^?(?:st|nd|rd|th))");
    let day = format!("{number}{ordinal}?");
    let days = format!("{day}(?:[-–]{day})?");
    let no_noun = "the|we|I|a|an|it|they|and|or|to|through|until|at|in|for|when|with|was|is";
    let counts_nothing = format!(r"(?:[.,;:)\]](?:[ \t]|$)|$|\t| [|&(–-]| (?:{no_noun}){EDGE})");
    compiled(&[
        format!(r"{EDGE}{month}\.? (?:{YEAR}|{days},? {YEAR}|{number}{ordinal}){EDGE}{TIME}"),
        // Without a year, a day may be a count: "In March 29 patients withdrew".
        format!(r"{EDGE}(?:[Oo]n|[Dd]ated|[A-Z][a-z]+day,?) {month}\.? {days}{EDGE}{TIME}"),
        format!(r"(?m){EDGE}{month}\.? {days}{TIME}{counts_nothing}"),
        format!(
            r"{EDGE}(?:{day}[-–])?{day}\.?[ -](?:of )?{month}{EDGE}(?:\.?,?[ -]{YEAR}{EDGE})?{TIME}"
        ),
    ])
});

fn compiled(patterns: &[String]) -> Vec<Regex> {
    patterns.iter().map(|pattern| Regex::new(pattern).expect("the patterns are fixed")).collect()
}

impl Writeup {
    /// Every figure in digits, in order. One that runs on, as `1/3` does, comes as its parts.
    pub fn figures(&self) -> Vec<Vec<Range<usize>>> {
        let mut excused = vec![false; self.text().len()];
        let names_month = MONTHS.iter().any(|month| self.text().contains(&month[..3]));
        let dates = if names_month { &DATES[..] } else { &[] };
        for pattern in NOT_FIGURES.iter().chain(dates) {
            for found in pattern.captures_iter(self.text()) {
                excused[found.get(1).unwrap_or(found.get_match()).range()].fill(true);
            }
        }
        let runs = self.tokens().all.chunk_by(|left, right| left.run == right.run);
        let counted = runs.filter(|run| !self.is_label(run)).map(|run| {
            let is_figure = |token: &&Token| {
                let is_excused = excused[token.body] && excused[token.end - 1];
                // `??` is also what LaTeX prints for a reference that it cannot find.
                let is_question = self.text()[token.body..token.end].bytes().all(|b| b == b'?');
                !token.is_word && !token.in_name && !is_excused && !is_question
            };
            run.iter().filter(is_figure).map(|token| token.start..token.end).collect::<Vec<_>>()
        });
        counted.filter(|parts| !parts.is_empty()).collect()
    }

    /// The figures in the lines of code blocks that knitr marks as R's output. Coverage counts none.
    pub fn console_figures(&self) -> impl Iterator<Item = Range<usize>> {
        let is_output = |token: &&Token| {
            let (block, kind) = self.prose.block_at(token.body);
            let line = self.text()[block.start..token.start.max(block.start)].trim_start();
            kind == BlockKind::Code && (line.starts_with("## ") || line.starts_with("#> "))
        };
        let is_whole = |it: &&Token| !it.is_word && !it.in_name && it.run == (it.start..it.end);
        self.tokens().all.iter().filter(is_whole).filter(is_output).map(|it| it.start..it.end)
    }

    /// Whether a run of digits names something: a version, a hash, an issue, a section, `top-5`.
    fn is_label(&self, run: &[Token]) -> bool {
        let (text, first, last) = (self.text(), &run[0], &run[run.len() - 1]);
        let (block, kind) = self.prose.block_at(first.body);
        let near = text.ceil_char_boundary(first.body.saturating_sub(LONGEST_LABEL));
        let (head, digits) =
            (&text[block.start.max(near)..first.body], &text[first.body..last.end]);
        let (suffix, tail) = (&text[last.end..last.run.end], &text[last.end..block.end]);
        let is_dotted = digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        let is_version = is_dotted && run.len() > 1 && digits.matches('.').count() > 1;
        let is_hash =
            suffix.starts_with(is_letter) && suffix.contains(|c: char| c.is_ascii_digit());
        let stem = head.trim_end_matches(|c: char| c.is_ascii_digit() || ".-‐‑".contains(c));
        let joint = &head[stem.len()..];
        let is_hyphenated = stem.ends_with(is_letter)
            && joint.ends_with(['-', '‐', '‑'])
            && !joint.starts_with('.')
            && !joint.contains("--");
        let numbers_section = kind == BlockKind::Heading
            && head.trim_end_matches(['#', ' ']).is_empty()
            && is_dotted
            && digits.split('.').all(|level| level.len() <= 2)
            && suffix.is_empty()
            && tail.trim_start_matches(['.', ' ', '\t']).starts_with(char::is_uppercase);
        kind == BlockKind::Code
            || self.prose.asides.touching(&(first.body..first.body + 1)).is_some()
            || head.ends_with('#')
            || is_version
            || is_hash
            || is_hyphenated
            || numbers_section
    }
}
