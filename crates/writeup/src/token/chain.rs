//! Figures that are parts of one thing, such as `1/3`, and so share a run.

use super::surroundings::TIMES;
use super::{Token, symbol};
use crate::numeral::{follows_relation, is_minus};

/// Gives each chain of figures one run, from the start of its first to the end of its last.
pub fn join(text: &str, tokens: &mut [Token]) {
    let mut start = 0;
    for end in 1..=tokens.len() {
        if tokens.get(end).is_some_and(|next| continues(text, &tokens[start..end], next)) {
            continue;
        }
        let first = tokens[start].clone();
        let run = first.run.start..tokens[end - 1].run.end;
        for token in &mut tokens[start..end] {
            token.run = run.clone();
            token.loose_dash = first.loose_dash;
            token.in_name |= first.in_name && !text[first.end..].starts_with([',', ':', '/', ' ']);
        }
        start = end;
    }
}

/// Whether `right` belongs with the chain before it: `1,25`, `3:1`, `1.2.3`, `2^10`, `3 1/2`.
fn continues(text: &str, chain: &[Token], right: &Token) -> bool {
    let (first, left) = (&chain[0], &chain[chain.len() - 1]);
    let digits = |token: &Token| &text[token.body..token.end];
    let is_whole = |token: &Token| digits(token).bytes().all(|byte| byte.is_ascii_digit());
    let is_stated = || follows_relation(text, first.sign);
    let between = &text[left.end..right.sign];
    let signed = right.sign < right.body;
    match between {
        _ if left.is_word || right.is_word => false,
        "/" | " / " | "⁄" | "∕" | "^" | " ^ " | "^(" | "^{" | "*" | "**" | "√" => true,
        _ if is_one(between, symbol::is_unknown) || is_flat_power(text, chain, right) => true,
        "," | "." | ":" | "_" | "'" | "’" | "´" | "·" | "•" => !signed,
        " " if signed || left.in_name => false,
        " " if is_whole(left) && digits(right).len() == 1 && text[right.end..].starts_with('/') => {
            true
        }
        // Copying from a PDF can leave spaces inside a figure: `z = 1 2 .25`, `p = 0. 25`.
        " " => {
            let is_piece = digits(right).len() == 1
                || (is_whole(left) && digits(right).starts_with('.'))
                || (digits(left).len() == 1 && !digits(right).starts_with("0."));
            is_piece && is_stated()
        }
        ". " | " . " => (digits(left) == "0" || between == " . ") && is_whole(right) && is_stated(),
        _ => {
            digits(right) == "10"
                && left.run.end > right.body
                && is_one(between.trim_matches(' '), |c| TIMES.contains(&c))
        }
    }
}

/// Whether `right` is a power of ten that has lost its height: `1.2 × 10−5`, `p < 10 -5`.
fn is_flat_power(text: &str, chain: &[Token], right: &Token) -> bool {
    let (first, ten) = (&chain[0], &chain[chain.len() - 1]);
    let dash = &text[ten.end..right.body];
    if &text[ten.body..ten.end] != "10" || !is_one(dash.trim_matches(' '), is_minus) {
        return false;
    }
    let Ok(power) = text[right.body..right.end].parse::<u16>() else { return false };
    // `n = 10-20` is a range, and so is `10–15 days`.
    let is_range = power > 10 && text[..first.sign].trim_end_matches(' ').ends_with('=');
    let is_stated = follows_relation(text, first.sign) && (dash.contains('−') || !is_range);
    chain.len() > 1 || dash == "−" || is_stated
}

fn is_one(text: &str, test: impl Fn(char) -> bool) -> bool {
    text.strip_prefix(test) == Some("")
}
