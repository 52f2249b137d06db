//! What an edit has to know of the LaTeX around it, so that the paper still compiles.

use std::ops::Range;

/// How far back a formula or a command's argument is taken to start.
const REACH: usize = 2000;

const DISPLAYS: [&str; 7] =
    ["equation", "align", "gather", "multline", "eqnarray", "math", "displaymath"];

/// Where the formula that holds `at` opens. `None` in ordinary text.
pub fn formula_start(source: &str, at: usize) -> Option<usize> {
    let far = source.ceil_char_boundary(at.saturating_sub(REACH));
    let near = &source[far..at];
    // No formula spans a blank line, and hardly any spans the rows of a long table.
    let paragraph = ["\n\n", "\n\r\n"].iter().filter_map(|blank| near.rfind(blank)).max();
    let from = far + paragraph.or(near.rfind('\n').filter(|_| far > 0)).unwrap_or(0);
    let (mut open, mut letters) = (None, source[from..at].char_indices().peekable());
    while let Some((offset, c)) = letters.next() {
        let (place, rest) = (from + offset, &source[from + offset..]);
        let names_display = |command: &str| {
            rest.strip_prefix(command)
                .is_some_and(|name| DISPLAYS.iter().any(|one| name.starts_with(one)))
        };
        match c {
            '%' => _ = letters.find(|&(_, c)| c == '\n'),
            '$' if open.is_some() && source[..place].ends_with('$') && open == Some(place - 1) => {}
            '$' if open.is_some_and(|start: usize| source[start..].starts_with("$$")) => {
                letters.next_if(|&(_, c)| c == '$');
                open = None;
            }
            '$' => open = open.xor(Some(place)),
            '\\' if names_display("\\begin{") => open = Some(place),
            '\\' if names_display("\\end{") => open = None,
            '\\' => match letters.next() {
                Some((_, '(' | '[')) => open = Some(place),
                Some((_, ')' | ']')) => open = None,
                _ => {}
            },
            _ => {}
        }
    }
    open
}

/// Where the siunitx command starts whose number starts at `at`.
pub fn number_command_start(source: &str, at: usize) -> Option<usize> {
    let mut head = source[..at].strip_suffix('{')?;
    if head.ends_with(']') {
        head = &head[..head.rfind('[')?];
    }
    let commands = ["\\num", "\\tablenum", "\\qty", "\\SI"];
    commands.iter().find_map(|command| head.strip_suffix(command)).map(str::len)
}

/// A symbol that only a formula prints properly, as it has to be typed at `at`.
pub fn symbol(source: &str, at: usize, symbol: &str) -> String {
    let line = source[..at].rsplit('\n').next().unwrap_or_default();
    if formula_start(source, at).is_some() || number_command_start(source, at).is_some() {
        symbol.into()
    } else if ["\\newcommand", "\\renewcommand", "\\def"].iter().any(|one| line.contains(one)) {
        // A macro may be used both in a formula and outside one.
        format!("\\ensuremath{{{symbol}}}")
    } else {
        format!("${symbol}$")
    }
}

/// Widens a range until it opens and closes each of its groups, and unless `within_formula`, each
/// of its formulas. `None` if that would leave its line.
pub fn balanced(
    source: &str,
    mut span: Range<usize>,
    within_formula: bool,
) -> Option<Range<usize>> {
    let line_start = source[..span.start].rfind('\n').map_or(0, |end| end + 1);
    let line_end = source[span.end..].find('\n').map_or(source.len(), |end| span.end + end);
    span.start = number_command_start(source, span.start).unwrap_or(span.start);
    loop {
        let (unopened, unclosed) = unmatched_braces(&source[span.clone()]);
        let formula = |at| formula_start(source, at).filter(|_| !within_formula);
        if unopened > 0 {
            let head = &source[..source[..span.start].rfind('{')?];
            let before_name = head.trim_end_matches(|c: char| c.is_ascii_alphabetic());
            span.start = before_name.strip_suffix('\\').unwrap_or(head).len();
        } else if unclosed > 0 || source[span.end..].starts_with('{') {
            span.end += source[span.end..].find('}')? + 1;
        } else if let Some(start) = formula(span.start) {
            span.start = start;
        } else if let Some(start) = formula(span.end) {
            let close = if source[start..].starts_with('$') { "$" } else { "\\)" };
            span.end += source[span.end..].find(close)? + close.len();
        } else {
            return Some(span);
        }
        if span.start < line_start || span.end > line_end {
            return None;
        }
    }
}

/// How many groups a text closes without opening them, and how many it leaves open.
fn unmatched_braces(text: &str) -> (usize, usize) {
    let (mut unopened, mut depth, mut letters) = (0, 0, text.chars());
    while let Some(c) = letters.next() {
        match c {
            '\\' => _ = letters.next(),
            '{' => depth += 1,
            '}' if depth == 0 => unopened += 1,
            '}' => depth -= 1,
            _ => {}
        }
    }
    (unopened, depth)
}
