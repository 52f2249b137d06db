//! `tabular` and its kin. Rows are written as they are typed, `cell & cell \\`, and each cell's
//! place in the grid is noted beside them.

mod captions;
mod columns;
mod layout;

use retally_base::error::Result;

pub use captions::Contents;

use super::Reader;
use super::cursor::Cursor;
use super::environment::Kind;
use crate::prose::BlockKind;
use columns::{Column, NumberColumn};
use layout::{GridCell, Part, Row};

/// The most columns, or rows, that one cell may span.
const WIDEST_SPAN: usize = 1000;

/// A table that is being read.
pub struct Grid {
    /// Empty if they are not known.
    columns: Vec<Column>,
    rows: Vec<Row>,
    /// The finished cells of the current row.
    row: Vec<GridCell>,
    cell: GridCell,
    /// The column that is being read. It is past the cell's own if `@{.}` has joined the two.
    column: usize,
    /// Whether `\multicolumn` has replaced the column's format in this cell.
    is_overridden: bool,
    /// Whether this cell is in a column of numbers, and its number is yet to come.
    expects_number: bool,
    /// A table of one column inside a cell only breaks that cell's lines.
    is_line_breaks: bool,
    /// How many rows belong to the heads and feet of a `longtable` that have ended.
    settled_rows: usize,
    has_first_head: bool,
    /// Why the cells cannot be told apart, if so.
    unrecovered: Option<&'static str>,
}

impl Reader<'_, '_> {
    /// Reads the column specification that follows `\begin{tabular}`.
    pub(super) fn begin_table(&mut self, name: String) -> Result<()> {
        let is_nested = self.environments.last().is_some_and(|open| open.is_in_table);
        self.open_environment(&name, Kind::Table);
        self.style.is_math = name == "array";
        if name.ends_with("tabu") {
            // The `to \linewidth` before the columns.
            self.input.top().skip_while(|c| c != '{');
        }
        self.settings()?;
        self.input.skip_options();
        let specification = self.input.argument();
        if name.starts_with("Nice") {
            self.settings()?;
        }
        let columns = self.columns(specification, name.ends_with("tblr"))?;
        let is_line_breaks = is_nested && columns.len() == 1;
        self.block(if is_line_breaks { BlockKind::Paragraph } else { BlockKind::Row });
        let grid = Grid {
            columns,
            rows: Vec::new(),
            row: Vec::new(),
            cell: GridCell::at(0, 0),
            column: 0,
            is_overridden: false,
            expects_number: false,
            is_line_breaks,
            settled_rows: 0,
            has_first_head: false,
            unrecovered: None,
        };
        if let Some(open) = self.environments.last_mut() {
            open.grid = Some(Box::new(grid));
        }
        self.start_cell(0, true);
        Ok(())
    }

    /// The table that the innermost environment is, if it is one.
    fn grid(&mut self) -> Option<&mut Grid> {
        self.environments.last_mut()?.grid.as_deref_mut()
    }

    /// Whether no brace is open in the current cell.
    fn is_at_cell_level(&self) -> bool {
        self.groups.len() <= self.environment_depth()
    }

    /// `&`.
    pub(super) fn cell_border(&mut self) -> Result<()> {
        let (is_level, joint) = (self.is_at_cell_level(), self.joint());
        let Some(grid) = self.grid() else {
            self.put_typed(1);
            return Ok(());
        };
        if !is_level {
            grid.unrecovered = Some("an unknown command makes its rows");
        }
        let next =
            if grid.is_overridden { grid.cell.column + grid.cell.columns } else { grid.column + 1 };
        if let Some(joint) = joint {
            grid.cell.columns += 1;
            self.join_columns(joint);
            self.start_cell(next, false);
        } else {
            self.finish_cell();
            self.put_typed(1);
            self.start_cell(next, true);
        }
        Ok(())
    }

    /// What is printed between the current column and the next, if they are parts of one value.
    pub(super) fn joint(&self) -> Option<&'static str> {
        let grid = self.environments.last()?.grid.as_deref().filter(|grid| !grid.is_overridden)?;
        grid.columns.get(grid.column)?.joint
    }

    /// Prints what `@{.}` or `@{$\pm$}` puts between two columns, which are then one cell.
    fn join_columns(&mut self, joint: &str) {
        let border = self.input.top().split_off(1);
        self.input.skip_blanks();
        if !self.is_at_cell_end() {
            self.put(joint, &border);
        }
    }

    /// `\\` or `\tabularnewline`. Inside a cell's braces, it only breaks the line.
    pub(super) fn line_end(&mut self, name: &str, site: &Cursor) -> Result<()> {
        self.input.eat("*");
        self.input.skip_length_option();
        let is_level = self.is_at_cell_level() || name == "tabularnewline";
        let is_quoted_row = self.is_quote && is_level && self.environments.is_empty();
        let grid = self.grid().filter(|grid| is_level || grid.unrecovered.is_some());
        let is_row = grid.as_ref().map_or(is_quoted_row, |grid| !grid.is_line_breaks);
        let has_grid = grid.is_some();
        if has_grid {
            self.finish_row();
        }
        if is_row {
            self.put(r" \\", &site.end());
            self.block(BlockKind::Row);
        } else {
            self.wide_gap(site);
        }
        if has_grid {
            self.start_cell(0, true);
        }
        Ok(())
    }

    /// Starts on a column, in a group of its own and with the column's format.
    fn start_cell(&mut self, column: usize, is_new: bool) {
        self.close_groups(self.environment_depth() - 1);
        self.open_group();
        self.forget_last();
        let start = self.scribe.position();
        let Some(grid) = self.grid() else { return };
        let format = grid.columns.get(column).cloned().unwrap_or_default();
        if is_new {
            grid.cell = GridCell::at(start, column);
        }
        (grid.column, grid.is_overridden) = (column, false);
        grid.expects_number = format.numbers.is_some();
        if format.is_math {
            self.set_math(true);
        }
        if format.is_bold {
            self.embolden(None);
        }
        if format.is_hidden {
            self.skip_cell();
        }
    }

    /// Passes over the cell of a hidden column.
    fn skip_cell(&mut self) {
        self.input.skip_blanks();
        while !self.is_at_cell_end() && !self.input.top().rest().starts_with(r"\multicolumn") {
            self.input.argument();
            self.input.skip_blanks();
        }
    }

    fn is_at_cell_end(&mut self) -> bool {
        let rest = self.input.top().rest();
        rest.is_empty()
            || ["&", "}", r"\\", r"\tabularnewline", r"\end{"]
                .iter()
                .any(|end| rest.starts_with(end))
    }

    fn finish_cell(&mut self) {
        let (end, last) = (self.scribe.position(), self.output.last);
        let Some(grid) = self.grid() else { return };
        let suffix = grid.columns.get(grid.column).and_then(|column| column.suffix.clone());
        let has_text = grid.cell.text.start < end && last.is_some();
        if let Some(suffix) = suffix.filter(|_| has_text && !grid.is_overridden) {
            self.put("%", &suffix);
        }
        self.close_groups(self.environment_depth());
        let end = self.scribe.position();
        let Some(grid) = self.grid() else { return };
        let cell = &grid.cell;
        let text = if cell.holds_table { end..end } else { cell.text.start..end };
        grid.row.push(GridCell { text, ..cell.clone() });
    }

    fn finish_row(&mut self) {
        self.finish_cell();
        if let Some(grid) = self.grid() {
            grid.rows.push(Row { cells: std::mem::take(&mut grid.row), part: Part::Body });
        }
    }

    /// Hands the innermost environment's table to the scribe, if it is one.
    pub(super) fn end_table(&mut self) -> Result<()> {
        self.finish_row();
        let Some(open) = self.environments.last_mut() else { return Ok(()) };
        let Some(grid) = open.grid.take().filter(|grid| !grid.is_line_breaks) else {
            return Ok(());
        };
        let has_rows = grid.rows.iter().filter(|row| row.cells.len() > 1).count() > 1;
        let mut outer = self.environments.iter_mut().rev().take_while(|open| open.is_in_table);
        match outer.find_map(|open| open.grid.as_deref_mut()) {
            Some(outer) if has_rows => outer.cell.holds_table = true,
            // It only lays out the text of one cell.
            Some(_) => return Ok(()),
            None => {}
        }
        if let Some(table) =
            layout::lay_out(grid.rows, grid.unrecovered).filter(|_| !self.scribe.muted)
        {
            let id = self.scribe.add_table(table);
            self.add_table(id);
        }
        Ok(())
    }

    /// The commands that make a cell span, and those that end a `longtable`'s heads and feet.
    pub(super) fn table_command(&mut self, name: &str, site: &Cursor) -> Result<()> {
        if name.starts_with("end") {
            self.input.skip_spaces();
            self.end_head_or_foot(name);
            return Ok(());
        }
        let (mut rows, mut columns) = (None, None);
        let count =
            |text: &str| text.trim().parse::<f64>().ok().map(|count| count.round() as isize);
        let mut text = "t";
        match name {
            "multicolumn" => {
                columns = Some(count(&self.spelled_argument()?));
                let specification = self.input.argument();
                let format = self.columns(specification, false)?.pop().unwrap_or_default();
                self.override_column(&format);
            }
            "SetCell" => {
                for (key, value) in self.input.option().map(Cursor::pairs).unwrap_or_default() {
                    *if key == "r" { &mut rows } else { &mut columns } = Some(count(value.rest()));
                }
                if self.input.argument().rest().contains(r"\bfseries") {
                    self.embolden(None);
                }
                text = "";
            }
            "Block" => {
                self.input.skip_options();
                let size = self.spelled_argument()?;
                let (down, across) = size.split_once('-').unwrap_or(("1", "1"));
                (rows, columns) = (Some(count(down)), Some(count(across)));
                self.input.delimited("<", ">");
            }
            _ => {
                self.input.skip_options();
                rows = Some(count(&self.spelled_argument()?));
                text = if name == "multirow" { "omot" } else { "ot" };
            }
        }
        if let Some(grid) = self.grid() {
            let widest = WIDEST_SPAN as isize;
            match columns {
                Some(Some(columns)) if (1..=widest).contains(&columns) => {
                    grid.cell.columns = grid.column - grid.cell.column + columns as usize;
                }
                Some(_) => grid.unrecovered = Some("only TeX can work out how far a cell spans"),
                None => {}
            }
            grid.cell.rows =
                rows.flatten().map_or(grid.cell.rows, |rows| rows.clamp(-widest, widest));
        }
        self.arguments(text, site)
    }

    /// Replaces the format that the current cell took from its column.
    fn override_column(&mut self, format: &Column) {
        let Some(grid) = self.grid() else { return };
        (grid.is_overridden, grid.expects_number) = (true, false);
        if self.is_at_cell_level() {
            self.close_groups(self.environment_depth() - 1);
            self.open_group();
        }
        if format.is_bold {
            self.embolden(None);
        }
    }

    fn end_head_or_foot(&mut self, name: &str) {
        let Some(grid) = self.grid() else { return };
        let part = match name {
            "endhead" if grid.has_first_head => Part::Repeated,
            "endfoot" => Part::Repeated,
            "endlastfoot" => Part::LastFoot,
            _ => Part::Body,
        };
        grid.has_first_head |= name == "endfirsthead";
        grid.rows[grid.settled_rows..].iter_mut().for_each(|row| row.part = part);
        grid.settled_rows = grid.rows.len();
    }

    /// Has the current cell start after a caption that a `longtable` holds.
    fn restart_cell(&mut self) {
        let start = self.scribe.position();
        if let Some(grid) = self.grid() {
            grid.cell.text.start = start;
        }
    }

    /// Reads the number that starts here, if a package formats the cell's column.
    pub(super) fn number_cell(&mut self) -> Result<bool> {
        let is_level = self.is_at_cell_level() && !self.output.is_captured();
        let Some(grid) = self.grid().filter(|grid| grid.expects_number && is_level) else {
            return Ok(false);
        };
        let column = grid.columns[grid.column].numbers.clone();
        let Some(number) = super::siunitx::split_off_number(self.input.top()) else {
            return Ok(false);
        };
        self.grid().into_iter().for_each(|grid| grid.expects_number = false);
        let style = match column {
            Some(NumberColumn::Siunitx(options)) => self.number_style(options)?.in_table(),
            _ => self.style.numbers.of_numprint(),
        };
        self.number(number, &style).map(|()| true)
    }
}
