//! Checks that the best of some cells is bold, and that no worse one is.

use std::ops::Range;

use indexmap::IndexMap;

use super::matching::{ReadCell, ReadTable};
use super::results::{EntryResults, HoleClaim};
use crate::judge::stated::unit_of;
use retally_contract::printed::{Best, BoldScope};
use retally_writeup::Reading;

/// A cell that should be bold and is not, or the other way round.
pub struct WrongBold<'a> {
    pub rival: Rival<'a>,
    pub why: String,
}

/// A checked cell, by its first figure.
#[derive(Clone)]
pub struct Rival<'a> {
    pub cell: &'a ReadCell,
    pub hole: HoleClaim<'a>,
    pub span: &'a Range<usize>,
    pub is_bold: bool,
    /// The result and the figure in the same units, signed so that more is better.
    result: f64,
    figure: f64,
}

pub fn wrong_bold<'a>(results: &EntryResults<'a>, table: &'a ReadTable) -> Vec<WrongBold<'a>> {
    let printed = results.printed;
    let mut contests: IndexMap<_, Vec<Rival>> = IndexMap::new();
    for cell in &table.cells {
        let Some(best) = cell.bold.map(|index| printed.bold[index].setting) else { continue };
        let line = match printed.bold_within {
            BoldScope::Column => (cell.headed.column, None),
            BoldScope::Panel => (cell.headed.column, cell.headed.panel),
            BoldScope::Row => (cell.headed.row, None),
        };
        // Cells under different headings of `bold` are different measures, and do not compete.
        let contest = contests.entry((line, cell.bold, best)).or_default();
        contest.extend(rival(results, table, cell, best));
    }
    let scope = match printed.bold_within {
        BoldScope::Column => "its column",
        BoldScope::Panel => "its column of the panel",
        BoldScope::Row => "its row",
    };
    let mut wrong = Vec::new();
    for ((.., best), rivals) in contests {
        let Some(winner) = rivals.iter().max_by(|a, b| a.result.total_cmp(&b.result)) else {
            continue;
        };
        let most = if best == Best::Max { "highest" } else { "lowest" };
        // Of cells that are exactly equal, one in bold is enough.
        let is_marked = rivals.iter().any(|it| it.result == winner.result && it.is_bold);
        for rival in &rivals {
            let why = if rival.result == winner.result && !is_marked {
                format!("it is the {most} in {scope}, and is not bold")
            } else if rival.is_bold && rival.result < winner.result && rival.figure < winner.figure
            {
                let figure = table.listed.writeup.excerpt(winner.span.clone());
                format!("it is bold, and the {most} in {scope} is {figure}")
            } else {
                continue;
            };
            wrong.push(WrongBold { rival: rival.clone(), why });
        }
    }
    wrong
}

fn rival<'a>(
    results: &EntryResults<'a>,
    table: &ReadTable,
    cell: &'a ReadCell,
    best: Best,
) -> Option<Rival<'a>> {
    let (&[template], &[group]) = (&cell.templates[..], &cell.groups[..]) else { return None };
    let claims = &results.printed.cells[template].setting.claims;
    let (name, (_, span, reading)) = claims.iter().zip(&cell.fit.as_ref()?.figures).next()?;
    let (hole, Reading::Figure(figure)) = (results.hole(name), reading) else { return None };
    let sign = if best == Best::Max { 1.0 } else { -1.0 };
    let result = sign * hole.value(results.keys[group])?.number()?;
    let figure = sign * figure.value * unit_of(hole.claim, figure);
    Some(Rival { cell, hole, span, is_bold: table.listed.writeup.is_bold(span), result, figure })
}
