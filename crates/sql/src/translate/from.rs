//! Translates a `from`, and gives the current frame its items and columns.

use retally_base::table::Table;
use sqlparser::ast::{self, Expr, JoinConstraint, JoinOperator, TableFactor, TableWithJoins};

use super::comparison::{Compared, Operand};
use super::expression::replace;
use super::objection::Objection;
use super::scope::{Condition, Frame, FromItem, ItemSet, Join, ScopeColumn, Stored};
use super::term::{Profile, Term};
use super::translator::{OutputColumn, Translated, Translator};
use crate::builtin;
use crate::checks::{Check, Collation};
use crate::kinds::Kinds;
use crate::mistake::Mistake;
use crate::names::{key, literal, quoted};
use crate::node::Comparison;
use crate::syntax;

/// An item of a `from`, and what joins it. The first item, and one after a comma, has nothing.
type Joined<'f> = (&'f mut TableFactor, Join, Option<&'f mut JoinConstraint>);

fn joined(from: &mut [TableWithJoins]) -> Translated<Vec<Joined<'_>>> {
    use JoinOperator::*;
    let mut items = Vec::new();
    for TableWithJoins { relation, joins } in from {
        items.push((relation, self::Join::Inner, None));
        for ast::Join { relation, join_operator, .. } in joins {
            let (join, constraint) = match join_operator {
                Join(how) | Inner(how) | CrossJoin(how) => (self::Join::Inner, how),
                Left(how) | LeftOuter(how) => (self::Join::Left, how),
                Right(how) | RightOuter(how) => (self::Join::Right, how),
                FullOuter(how) => (self::Join::Full, how),
                _ => return Err(syntax::unsupported(relation)),
            };
            items.push((relation, join, Some(constraint)));
        }
    }
    match items.len() > ItemSet::BITS as usize {
        true => Err(Mistake::new("a `from` can join at most 64 tables")),
        false => Ok(items),
    }
}

impl<'a> Translator<'a> {
    /// Opens a frame with these items, and gives the objections to their subqueries.
    /// An `on` can use the names of result columns, so it is left for [`Self::join_conditions`].
    pub fn open_frame(&mut self, from: &mut [TableWithJoins]) -> Translated<Objection> {
        self.frames.push(Frame::default());
        let mut objections = Vec::new();
        for (factor, join, constraint) in joined(from)? {
            let mut item = FromItem { join, ..FromItem::default() };
            let (mut columns, objection) = self.item(factor, &mut item)?;
            objections.push(objection);
            let frame = self.frame_mut();
            columns.iter_mut().for_each(|column| column.items = 1 << frame.items.len());
            frame.items.push(FromItem { sql: factor.to_string(), ..item });
            self.join(columns, constraint)?;
        }
        Ok(Objection::first(objections))
    }

    /// Translates each `on` of the current frame.
    pub fn join_conditions(&mut self, from: &mut [TableWithJoins]) -> Translated<()> {
        for (index, (.., constraint)) in joined(from)?.into_iter().enumerate() {
            // An `on` that stands for a `using` has its conditions already.
            if let Some(JoinConstraint::On(expr)) = constraint
                && self.frame().items[index].conditions.is_empty()
            {
                self.frame_mut().items[index].conditions = self.conditions(expr)?;
            }
        }
        Ok(())
    }

    fn item(
        &mut self,
        factor: &mut TableFactor,
        item: &mut FromItem<'a>,
    ) -> Translated<(Vec<ScopeColumn>, Objection)> {
        let named = |alias: &Option<ast::TableAlias>, name: String| {
            alias.as_ref().map_or(name, |alias| syntax::name(&alias.name))
        };
        Ok(match factor {
            TableFactor::Table { name, alias, args: None, .. } => {
                let (name, alias) = (syntax::dotted(name), named(alias, syntax::dotted(name)));
                (in_scope(&alias, self.named_table(&name, &alias, item)), Objection::NONE)
            }
            TableFactor::Table { name, alias, args: Some(list), .. } => {
                let function = builtin::row_source(name)?;
                for (index, expr) in syntax::plain_arguments(&mut list.args).enumerate() {
                    let argument = match function.checks.get(index) {
                        Some(&Check::Argument(parameter)) => self.argument(expr, parameter)?,
                        Some(&check) => self.value(expr)?.checked(check),
                        None => self.value(expr)?,
                    };
                    replace(expr, &argument.sql);
                    item.arguments.push(argument);
                }
                let column = |&(name, kinds): &(&str, Kinds)| OutputColumn {
                    name: name.into(),
                    profile: Profile::of(kinds),
                };
                let columns = function.columns.iter().chain(function.hidden).map(column).collect();
                let mut columns = in_scope(&named(alias, syntax::dotted(name)), columns);
                columns[function.columns.len()..].iter_mut().for_each(|it| it.is_hidden = true);
                (columns, Objection::NONE)
            }
            TableFactor::Derived { subquery, alias, .. } => {
                // It can read the `select`s around this one, but not the items beside it.
                let frame = self.frames.pop().expect("the frame is open");
                let relation = self.query(subquery)?;
                let unnamed = format!(" subquery {} of {}", frame.items.len(), self.frames.len());
                self.frames.push(frame);
                let alias = alias.get_or_insert_with(|| syntax::alias(syntax::ident(&unnamed)));
                (in_scope(&syntax::name(&alias.name), relation.columns), relation.objection)
            }
            TableFactor::NestedJoin { table_with_joins, alias } => {
                let from = std::slice::from_mut(&mut **table_with_joins);
                let outer = self.frames.pop().expect("the frame is open");
                let of_subqueries = self.open_frame(from)?;
                self.join_conditions(from)?;
                let objection = of_subqueries.or(self.audit_rows(&[]));
                let Frame { mut columns, spells_out_using, .. } =
                    self.frames.pop().expect("it was just opened");
                self.frames.push(Frame {
                    spells_out_using: outer.spells_out_using || spells_out_using,
                    ..outer
                });
                if let Some(alias) = alias {
                    let shown = columns.iter().filter(|it| !it.is_merged && !it.is_hidden);
                    let shown = shown.map(|it| OutputColumn {
                        name: it.name.clone(),
                        profile: it.profile.clone(),
                    });
                    columns = in_scope(&syntax::name(&alias.name), shown.collect());
                }
                (columns, objection)
            }
            _ => return Err(syntax::unsupported(factor)),
        })
    }

    /// The columns of a common table or a loaded one.
    fn named_table(&self, name: &str, alias: &str, item: &mut FromItem<'a>) -> Vec<OutputColumn> {
        let (query, wanted) = (self.setting.query, key(name));
        if let Some((_, columns)) = self.common_tables.iter().rfind(|(known, _)| *known == wanted) {
            return columns.clone();
        }
        let Some(&(_, table)) = self.setting.tables.iter().find(|(known, _)| key(known) == wanted)
        else {
            return Vec::new();
        };
        let row = format!("{}._rowid_", quoted(alias));
        let doubtful = table.doubts.rows.iter();
        let doubtful =
            doubtful.filter(|it| it.column.as_ref().is_none_or(|key| query.may_read(key)));
        let doubtful = doubtful.filter(|it| !query.passes_on(it));
        item.stored = Some(Stored {
            place: format!("{row}, {}", literal(name)),
            row,
            doubtful_rows: doubtful.collect(),
        });
        let column =
            |name: &str| OutputColumn { name: name.into(), profile: profile(table, &key(name)) };
        query.columns_of(table).into_iter().map(column).collect()
    }

    /// Adds the columns of the newest item, and merges those that `using` names.
    fn join(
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
        frame.spells_out_using |=
            Collation::between(left.profile.kinds, right.profile.kinds).is_some();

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

/// A table's columns under its alias. As in SQLite, a second `id` becomes `id:1`.
fn in_scope(alias: &str, columns: Vec<OutputColumn>) -> Vec<ScopeColumn> {
    let mut seen = foldhash::HashMap::<String, usize>::default();
    let column = |OutputColumn { name, profile }| {
        let earlier = *seen.entry(key(&name)).and_modify(|count| *count += 1).or_default();
        let name = if earlier == 0 { name } else { format!("{name}:{earlier}") };
        ScopeColumn {
            qualifier: Some(key(alias)),
            sql: format!("{}.{}", quoted(alias), quoted(&name)),
            name,
            profile,
            items: 0,
            is_merged: false,
            is_hidden: false,
        }
    };
    columns.into_iter().map(column).collect()
}

fn profile(table: &Table, key: &str) -> Profile {
    match &table.columns[key] {
        Ok(column) => Profile {
            kinds: Kinds::of_column(column),
            width: table.doubts.narrow_floats.get(key).copied(),
            merged_labels: table.doubts.merged_labels.get(key).map(|cause| cause.as_str().into()),
            unreadable: None,
        },
        Err(cause) => Profile { unreadable: Some(cause.as_str().into()), ..Profile::default() },
    }
}
