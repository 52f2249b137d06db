//! The grid that a builder lays out, and the words that name a table.

use super::*;
use crate::prose::BlockKind;
use crate::scribe::Scribe;

/// Cells as `(row, column, rows, columns, text)`.
fn laid_out(cells: &[(usize, usize, usize, usize, &str)]) -> (Table, String) {
    let (mut scribe, mut builder) = (Scribe::default(), TableBuilder::default());
    scribe.block(BlockKind::Row);
    for &(row, column, rows, columns, text) in cells {
        let start = scribe.position();
        scribe.push_str(&format!(" {text}"), 0..0);
        builder.place(Cell::new(row, column, start..scribe.position()).spanning(rows, columns));
    }
    scribe.add_table(builder);
    let (prose, mut tables) = scribe.finish_with_tables();
    let table = tables.remove(0);
    let grid = crate::tests::grid(&prose.text, &table);
    (table, grid)
}

#[test]
fn a_blank_cell_gives_way_to_a_span_from_above_or_below() {
    let (table, grid) = laid_out(&[
        (0, 0, 2, 1, "a"),
        (0, 1, 1, 1, ""),
        (1, 0, 1, 1, ""),
        (0, 1, 2, 1, "b"),
        (2, 0, 1, 2, "c"),
    ]);
    assert_eq!((grid.as_str(), table.cells.len()), ("a|b / a|b / c|c", 3));
}

#[test]
fn a_span_ends_at_the_next_cell_with_text_and_at_the_last_row() {
    let (table, grid) = laid_out(&[(0, 0, 3, 1, "a"), (2, 0, 9, 1, "b"), (0, 1, 1, 1, "c")]);
    assert_eq!(grid, "a|c / a| / b|");
    assert_eq!(table.cells.iter().map(|cell| cell.rows).collect::<Vec<_>>(), [2, 1, 1]);
}

#[test]
fn a_grid_that_cannot_be_laid_out_has_no_cells() {
    for cells in [[(0, 0, 1, 2, "a"), (0, 1, 1, 1, "b")], [(0, 0, 1, 1, "a"), (0, 900, 1, 1, "b")]]
    {
        let (table, _) = laid_out(&cells);
        assert!(table.unrecovered.is_some() && table.cells.is_empty());
    }
}
