//! Joins an item's columns to those before it, and merges the ones that `using` names.

use sqlparser::ast::{self, Expr, JoinConstraint};

use super::comparison::{Compared, Operand};
use super::frame::{Condition, ItemSet, Join, ScopeColumn};
use super::term::Term;
use super::translator::{Translated, Translator};
use crate::kinds::Kinds;
use crate::names::quoted;
use crate::operators::Comparison;
use crate::syntax;

impl Translator<'_> {
    /// Adds the columns of the newest item, and merges those that `using` names.
    pub fn join(
        &mut self,
        columns: Vec<ScopeColumn>,
        constraint: Option<&mut JoinConstraint>,
    ) -> Translated<()> {
        let frame = self.frame_mut();
        let is_shown = |column: &ScopeColumn| !column.is_merged && !column.is_hidden;
        let shared: Vec<String> = match constraint.as_deref() {
            Some(JoinConstraint::Using(names)) => names.iter().map(syntax::dotted).collect(),
            Some(JoinConstraint::Natural) => {
                let has_twin = |it: &&ScopeColumn| {
                    is_shown(it)
                        && frame
                            .unqualified(&it.name)
                            .is_some_and(|twin| is_shown(&frame.columns[twin]))
                };
                columns.iter().filter(has_twin).map(|it| it.name.clone()).collect()
            }
            _ => Vec::new(),
        };
        let (newest, join) = (frame.items.len() - 1, frame.items[frame.items.len() - 1].join);
        let (optional_left, optional_right) =
            (matches!(join, Join::Right | Join::Full), matches!(join, Join::Left | Join::Full));
        frame.columns.extend(columns);

        let (conditions, partners): (Vec<_>, Vec<_>) =
            shared.iter().filter_map(|name| self.merge(name, join)).unzip();
        let frame = self.frame_mut();
        for column in &mut frame.columns {
            let is_optional =
                if column.items == 1 << newest { optional_right } else { optional_left };
            column.profile.kinds |= Kinds::MISSING.only_if(is_optional);
        }
        match constraint {
            // Only an `on` can hold a collation. If a name is not in both, SQLite will say so.
            Some(constraint)
                if frame.spells_out_using
                    && !shared.is_empty()
                    && conditions.len() == shared.len() =>
            {
                let all =
                    Vec::from_iter(conditions.iter().map(|it| it.term.sql.as_str())).join(" and ");
                *constraint = JoinConstraint::On(Expr::Identifier(ast::Ident::new(all)));
            }
            _ => {
                frame.items[newest].using =
                    shared.iter().map(|name| quoted(name)).zip(partners).collect()
            }
        }
        frame.items[newest].conditions = conditions;
        Ok(())
    }

    /// Makes one column of the two with this name, and gives the condition that they are equal, with
    /// the earlier items that have the column.
    fn merge(&mut self, name: &str, join: Join) -> Option<(Condition, ItemSet)> {
        let (index, frame) = (self.frames.len() - 1, self.frame_mut());
        let newest: ItemSet = 1 << (frame.items.len() - 1);
        let is_right = |it: &ScopeColumn| {
            it.items == newest && !it.is_merged && it.name.eq_ignore_ascii_case(name)
        };
        let places = [frame.unqualified(name)?, frame.columns.iter().position(is_right)?];
        let [left, right] = places.map(|place| frame.columns[place].clone());
        if left.items == newest {
            return None;
        }
        let (sql, items) = match join {
            Join::Inner => (left.sql.clone(), left.items | newest),
            Join::Left => (left.sql.clone(), left.items),
            Join::Right => (right.sql.clone(), newest),
            Join::Full => (format!("coalesce({}, {})", left.sql, right.sql), newest),
        };
        let profile =
            if join == Join::Left { left.profile.clone() } else { left.profile.or(&right.profile) };
        places.iter().for_each(|&place| frame.columns[place].is_merged = true);
        let merged = ScopeColumn { qualifier: None, sql, items, profile, ..left.clone() };
        frame.columns.insert(places[0], merged);
        frame.spells_out_using |= left.profile.collation(&right.profile).is_some();

        let first_read = self.reads.len();
        // The condition names the first item's column, even if it is merged with others.
        let partners = left.items;
        let left = ScopeColumn { items: 1 << partners.trailing_zeros(), ..left };
        let mut sides = [left, right].map(|column| Operand::single(self.read(index, column)));
        let text = format!("using ({name})");
        let whole = Term { text, reads: first_read..self.reads.len(), ..Term::default() };
        let compared = Compared {
            operator: "=".into(),
            comparison: Comparison::Equal,
            matches_missing: false,
        };
        Some((self.condition_of(&compared, &mut sides, whole), partners))
    }
}
