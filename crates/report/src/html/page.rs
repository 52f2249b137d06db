//! Cuts each write-up into blocks, and each block into plain text and marked figures.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::{Value as Json, json};

use retally_verify::evaluate::Basis;
use retally_verify::judge::{Anchor, Status};
use retally_verify::report::wording::mark;
use retally_verify::report::{Report, Writeup};
use retally_writeup::BlockKind;

/// Marked figures by where they start: where they end, and what the template shows.
type Marks = BTreeMap<usize, (usize, Json)>;

pub fn claim_id(claim: usize) -> String {
    format!("c{claim}")
}

pub fn figure_id(claim: usize, figure: usize) -> String {
    format!("f{claim}-{figure}")
}

pub fn writeups(report: &Report) -> Vec<Json> {
    let all = report.writeups.iter().zip(marks(report));
    let readable = all.filter(|((_, writeup), _)| writeup.message.is_none());
    let shown = readable.map(|((path, writeup), marks)| {
        let (figures, checked) = (writeup.coverage.figures, writeup.coverage.checked);
        json!({ "path": path, "figures": figures, "checked": checked, "runs": runs(writeup, &marks) })
    });
    shown.collect()
}

/// The marks of each write-up. A figure that several claims quote takes the worst status, and one
/// that only a constant claim quotes stays unchecked.
fn marks(report: &Report) -> Vec<Marks> {
    let unchecked = |writeup: &Writeup| {
        let spans = writeup.coverage.unchecked.iter().map(|figure| &figure.span);
        spans
            .map(|span| (span.start, (span.end, json!({ "status": "unchecked", "mark": "?" }))))
            .collect()
    };
    let mut marks: Vec<Marks> = report.writeups.values().map(unchecked).collect();
    let mut checks: Vec<_> = (report.claims.iter().enumerate())
        .flat_map(|(index, claim)| {
            claim
                .figures
                .iter()
                .enumerate()
                .map(move |(number, check)| (index, claim, number, check))
        })
        .filter(|(_, claim, _, check)| claim.basis != Basis::Constant || check.status.fails())
        .collect();
    checks.sort_by_key(|(.., check)| check.status);
    for (index, claim, number, check) in checks {
        let Some(Anchor::Writeup(writeup, span)) = &check.place.anchor else { continue };
        let shown = json!({
            "status": check.status, "mark": mark(check.status), "label": claim.label(),
            "id": figure_id(index, number), "claim": claim_id(index),
            "correction": check.recomputed.as_ref().filter(|_| check.status == Status::Refuted && check.wanted.is_none()),
        });
        if let Some(marks) = marks.get_mut(*writeup) {
            marks.insert(span.start, (span.end, shown));
        }
    }
    marks
}

/// Runs of blocks of one kind. Each block is a list of cells, and only a table's row has several.
fn runs(writeup: &Writeup, marks: &Marks) -> Vec<Json> {
    let run = |blocks: &[(Range<usize>, BlockKind)]| {
        let kind = match blocks[0].1 {
            BlockKind::Paragraph => "paragraph",
            BlockKind::Heading => "heading",
            BlockKind::Item => "item",
            BlockKind::Row => "row",
            BlockKind::Code => "code",
        };
        let blocks = blocks.iter().filter_map(|(range, _)| {
            let cells = match kind {
                "row" => cells(&writeup.text, range)?,
                "heading" => vec![past_hashes(&writeup.text, range)],
                _ => vec![range.clone()],
            };
            Some(
                cells
                    .into_iter()
                    .map(|cell| pieces(&writeup.text, cell, marks))
                    .collect::<Vec<_>>(),
            )
        });
        json!({ "kind": kind, "blocks": blocks.collect::<Vec<_>>() })
    };
    writeup.blocks.chunk_by(|a, b| a.1 == b.1).map(run).collect()
}

fn past_hashes(text: &str, heading: &Range<usize>) -> Range<usize> {
    heading.end - text[heading.clone()].trim_start_matches('#').len()..heading.end
}

/// `None` for the rule under the head of a table in plain text.
fn cells(text: &str, row: &Range<usize>) -> Option<Vec<Range<usize>>> {
    let line = &text[row.clone()];
    if line.contains('-') && line.chars().all(|c| "|-: \n".contains(c)) {
        return None;
    }
    let bars = line.match_indices('|').map(|(at, _)| row.start + at);
    let starts = [row.start].into_iter().chain(bars.clone().map(|bar| bar + 1));
    let cells = starts.zip(bars.chain([row.end])).map(|(start, end)| start..end);
    let outside = |cell: &Range<usize>| cell.start == row.start || cell.end == row.end;
    Some(cells.filter(|cell| !outside(cell) || !text[cell.clone()].trim().is_empty()).collect())
}

fn pieces(text: &str, range: Range<usize>, marks: &Marks) -> Vec<Json> {
    let (mut pieces, mut done) = (Vec::new(), range.start);
    for (&start, (end, shown)) in marks.range(range.clone()) {
        if start >= done {
            pieces.push(json!({ "text": &text[done..start] }));
            let end = range.end.min(*end);
            // A mark between a figure and its per cent sign would read badly.
            let unit = if text[end..range.end].starts_with('%') { "%" } else { "" };
            pieces.push(json!({ "text": &text[start..end], "unit": unit, "figure": shown }));
            done = end + unit.len();
        }
    }
    pieces.push(json!({ "text": &text[done..range.end] }));
    pieces
}
