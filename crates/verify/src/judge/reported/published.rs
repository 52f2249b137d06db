//! Figures in a column of a published table, joined on the claim's `by` columns.

use super::reader::{Expected, Holder, Reader};
use super::references::{Published, loaded};
use crate::evaluate::Halt;
use crate::judge::finding::Origin;
use crate::judge::scope::{Scope, names};
use retally_base::column::Data;
use retally_base::table::Table;
use retally_base::text::{counted, suggest};
use retally_base::value::{Scalar, Value};
use retally_sql as sql;
use retally_writeup::Figure;

/// How published tables leave a cell without a figure.
const BLANKS: [&str; 8] = ["", "NA", "N/A", "NaN", "null", "-", "–", "—"];

impl Reader<'_> {
    pub(super) fn published(&mut self, input: &str, column: &str, slot: Expected, scope: &Scope) {
        let holder = self.holder(input, Origin::Published);
        let joined = loaded(&self.references.published, input).and_then(|published| {
            let declared = self.plan.contract.inputs[input].read.decimal;
            let decimal = declared.unwrap_or_else(|| published.decimal_mark(column));
            let is_own_data = self.plan.takes_value_from(self.claim, input, column);
            let holder = Holder { decimal, is_own_data, ..holder.clone() };
            self.join(&published.table, input, column, holder, slot, scope).map_err(Halt::Error)
        });
        if let Err(halt) = joined {
            self.halt(halt, &holder, slot, scope);
        }
    }

    /// Holds each cell of `column` against the group that its row names.
    fn join(
        &mut self,
        table: &Table,
        input: &str,
        column: &str,
        mut holder: Holder,
        slot: Expected,
        scope: &Scope,
    ) -> Result<(), String> {
        let lacks = |name: &str| {
            let hint = suggest(name, table.names.iter().map(String::as_str)).unwrap_or_default();
            format!("`{input}` has no column `{name}`; {hint}")
        };
        let cells = table.printed.get(&sql::key(column)).ok_or_else(|| lacks(column))?;
        let mut keys = Vec::new();
        for name in &self.claim.by {
            let typed = table.columns.get(&sql::key(name)).ok_or_else(|| lacks(name))?.clone()?;
            // Groups that are text are named by their spelling: `3.10` is not `3.1`.
            let by_spelling = !matches!(typed.data, Data::Text { .. })
                && self.groups.iter().all(|group| matches!(group.key[keys.len()], Scalar::Text(_)));
            let written = table.printed.get(&sql::key(name)).filter(|_| by_spelling);
            keys.push(written.cloned().unwrap_or(typed));
        }
        if keys.is_empty() && table.rows > 1 {
            let rows = counted(table.rows, "row");
            return Err(format!("`{input}` has {rows}, and the claim has no `by` to join them on"));
        }
        let missing = &self.plan.contract.inputs[input].read.missing;
        let blank = |text: &str| BLANKS.contains(&text) || missing.iter().any(|word| word == text);
        let before = self.statements.len();
        for row in 0..table.rows {
            let cell = match cells.get(row) {
                Value::Null => continue,
                Value::Text(text) if blank(text.trim()) => continue,
                cell => Scalar::of(&cell),
            };
            let key: Option<Vec<Scalar>> =
                keys.iter().map(|key| Scalar::of(&key.get(row))).collect();
            let (Some(cell), Some(key)) = (cell, key) else {
                return Err(format!("row {} has no group, or no finite figure", row + 1));
            };
            let (keyed, rest) = key.split_at(scope.prefix.len());
            if keyed.iter().zip(&scope.prefix).all(|(part, own)| names(&part.to_string(), own)) {
                let group = rest.iter().fold(scope.clone(), |s, part| s.narrow(&part.to_string()));
                holder.place.row = Some(row + 1);
                self.figure(cell.clone(), cell.to_string(), &holder, slot, &group);
            }
        }
        if self.statements.len() == before {
            return Err(format!("column `{column}` has no figure for this claim"));
        }
        Ok(())
    }
}

impl Published {
    /// A point, unless the file or the column has figures that only a decimal comma explains.
    fn decimal_mark(&self, column: &str) -> char {
        let only = |mark: char, other: char| {
            let cells = self.table.printed.get(&sql::key(column)).into_iter();
            cells.flat_map(|cells| (0..cells.len()).map(|row| cells.get(row))).any(|cell| {
                let reads = |mark| cell.text().and_then(|text| Figure::parse(text, mark)).is_some();
                reads(mark) && !reads(other)
            })
        };
        let commas = self.decimal == Some(',') || only(',', '.');
        if commas && !only('.', ',') { ',' } else { '.' }
    }
}
