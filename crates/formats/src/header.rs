//! Finding the header among the first rows of a CSV file or a sheet.

use super::context::Context;
use super::number::{is_number, means_missing};
use retally_base::error::Result;
use retally_base::text::counted;

/// How many rows that are not blank are looked at to detect a layout.
pub const SAMPLE_ROWS: usize = 50;

/// The index of the header among rows that are not blank: the first, unless those above a later
/// row are titles.
pub fn find(rows: &[Vec<String>]) -> usize {
    let heads_a_table = |&index: &usize| {
        let (above, header, below) = (&rows[..index], &rows[index], &rows[index + 1]);
        let is_title = |row: &Vec<String>| {
            !is_number(&row[0]) && (filled(row) < filled(header) || row[0].starts_with('#'))
        };
        let under_one_cell_titles = || {
            above.iter().all(|row| filled(row) == 1) && filled(header) > 1 && !is_number(&header[0])
        };
        let names_over_numbers = || {
            header.iter().all(|cell| cell.is_empty() || !is_number(cell) && !means_missing(cell))
                && below.iter().any(|cell| is_number(cell))
        };
        header.len() == below.len()
            && above.iter().all(is_title)
            && (under_one_cell_titles() || names_over_numbers())
    };
    (1..rows.len().saturating_sub(1)).rfind(heads_a_table).unwrap_or(0)
}

/// Empty cells at the start count, because an index column has no name.
fn filled(row: &[String]) -> usize {
    let named = row.iter().filter(|cell| !cell.is_empty()).count();
    named + row.iter().take_while(|cell| cell.is_empty()).count()
}

/// Checks a header that was detected, and notes what was passed over to reach it.
pub fn vet(header: &[String], titles: usize, context: &Context) -> Result<Option<String>> {
    if header.iter().all(|cell| is_number(cell)) {
        return Err(context.unreadable("its first row holds only numbers, so it may have no header").hint(
            "name the columns with `columns = [...]`, or set `header_row` if these are their names",
        ));
    }
    Ok((titles > 0).then(|| format!("passed over {} above the header", counted(titles, "row"))))
}

/// A note for a table whose last row begins with `first_cell`, if that marks a row of totals.
pub fn totals_note(first_cell: &str) -> Option<String> {
    let label = first_cell.trim().trim_end_matches(':');
    let is_totals =
        ["total", "totals", "grand total"].iter().any(|it| it.eq_ignore_ascii_case(label));
    is_totals.then(|| {
        "the last row looks like a sum of the others, and counts as data; `where` can leave it out".into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles_are_passed_over_and_headers_never_are() {
        for (rows, header) in [
            ("a,b|1,2", 0),
            ("Scores|a,b|x,y", 1),
            ("Scores,,|country,2019,2020|x,1,2", 1),
            ("Scores, by city|a,b,c|x,1,2", 1),
            ("# from: here, there|# on: Monday|a,b|x,1", 2),
            ("Details,,Values|a,b,c|x,y,1", 1),
            (",score|x,NA|y,1", 0),
            (",a,b|x,y,z|p,q,1", 0),
            ("# id,n|x,1|y,2", 0),
            ("v|1,5|2,5", 0),
            ("a,b|x,1,2|y,3,4", 0),
            ("name,city,|x,y,|p,q,note|r,s,", 0),
        ] {
            let cells = |row: &str| row.split(',').map(String::from).collect();
            assert_eq!(find(&rows.split('|').map(cells).collect::<Vec<_>>()), header, "{rows}");
        }
    }
}
