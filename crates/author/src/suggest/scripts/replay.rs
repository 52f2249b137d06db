//! Follows the scripts' steps over one table's columns, and keeps those that make sense for it.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

use super::expression::{Translator, bracketed};
use super::formula::{Factor, Formula, spelled};
use super::tokens::Token;
use super::{Options, Script, Selection, Step};
use crate::suggest::data::identifier;
use crate::suggest::draft::{FreshNames, string};

const LONGEST_SQL: usize = 900;
const MOST_CONDITIONS: usize = 12;

/// What the scripts make of one table.
#[derive(Default)]
pub struct Built {
    /// The SQL of each new column over the table's own, and its name.
    pub columns: IndexMap<String, String>,
    /// The condition of each sample, and the name that a script gives it.
    pub samples: IndexMap<String, String>,
    pub models: IndexSet<Model>,
    /// The columns that errors are clustered by.
    pub clusters: IndexSet<String>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Model {
    /// As a formula spells it. `None` if the script takes one outcome after another.
    pub outcome: Option<String>,
    pub terms: String,
    pub condition: Option<String>,
    pub method: Option<&'static str>,
    /// Further keys, with their values in TOML.
    pub keys: Vec<(&'static str, String)>,
}

#[derive(Clone)]
struct Variable {
    name: String,
    sql: String,
    /// Whether it is one of the table's columns, unchanged.
    is_own: bool,
    /// Whether no column goes into it, so far.
    is_constant: bool,
    factor: Option<Factor>,
}

struct Replay {
    variables: IndexMap<String, Variable>,
    /// The conditions of each selection that has a name.
    selections: HashMap<String, IndexSet<String>>,
    /// A variable becomes a column when it is used, since most are built in several steps.
    columns: RefCell<(IndexMap<String, String>, FreshNames)>,
    built: Built,
}

/// R and janitor change the case and the punctuation of names as they read them.
fn lookup_key(name: &str) -> String {
    name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "_")
}

impl Model {
    pub fn with_outcome(&self, column: &str) -> Self {
        Self { outcome: Some(spelled(column)), ..self.clone() }
    }
}

pub fn replay(scripts: &[Script], columns: &[&str]) -> Built {
    let own = |&name: &&str| {
        (
            lookup_key(name),
            Variable {
                name: name.into(),
                sql: identifier(name),
                is_own: true,
                is_constant: false,
                factor: None,
            },
        )
    };
    let own: IndexMap<String, Variable> = columns.iter().map(own).collect();
    let mut names = FreshNames::default();
    columns.iter().for_each(|name| names.reserve(name));
    let (selections, built) = Default::default();
    let columns = RefCell::new((IndexMap::new(), names));
    let mut replay = Replay { variables: own.clone(), selections, columns, built };
    for Script(steps) in scripts {
        steps.iter().for_each(|step| _ = replay.step(step));
        replay.variables.keys().for_each(|name| _ = replay.column(name));
        // The table may be what this script saved, and then the next must not change it again.
        replay.variables.extend(own.clone());
    }
    Built { columns: replay.columns.into_inner().0, ..replay.built }
}

impl Replay {
    fn step(&mut self, step: &Step) -> Option<()> {
        match step {
            Step::Define { name, value, condition } => {
                self.define(name, value, condition.as_deref())?
            }
            Step::Select { name, rows } => {
                let conditions = self.conditions(rows);
                joined(&conditions)
                    .into_iter()
                    .for_each(|it| _ = self.built.samples.entry(it).or_insert(name.clone()));
                self.selections.insert(name.clone(), conditions);
            }
            Step::Fit { formula, rows, options } => {
                let model = self.model(formula, rows, options)?;
                self.built.models.insert(model);
            }
            Step::Cluster(names) => {
                let columns: Vec<_> = names.iter().filter_map(|name| self.column(name)).collect();
                self.built.clusters.extend(columns.into_iter().map(|it| it.0));
            }
        }
        Some(())
    }

    fn define(&mut self, name: &str, value: &[Token], condition: Option<&[Token]>) -> Option<()> {
        let key = lookup_key(name);
        let (is_reread, is_constant) = (Cell::new(condition.is_some()), Cell::new(true));
        let inlined = |other: &str| {
            let variable = self.variables.get(&lookup_key(other))?;
            is_reread.set(is_reread.get() || lookup_key(other) == key);
            is_constant.set(is_constant.get() && variable.is_constant);
            Some(bracketed(variable.sql.clone()))
        };
        let (old, mut sql) = (self.variables.get(&key), Translator(&inlined).sql(value)?);
        if let Some(condition) = condition {
            let other = old.map_or("null", |it| &it.sql);
            sql = format!("iif({}, {sql}, {other})", Translator(&inlined).sql(condition)?);
        }
        let factor = Factor::of(value);
        // A column that the table has already was saved with it.
        let is_saved = old.is_some_and(|it| it.is_own) && !is_reread.get();
        let renamed = || self.variables.values().find(|it| it.sql == sql && !it.is_constant);
        let variable = match old.filter(|_| is_saved).or_else(renamed) {
            Some(old) => Variable { factor, ..old.clone() },
            None => Variable {
                name: name.into(),
                sql,
                is_own: false,
                is_constant: is_constant.get(),
                factor,
            },
        };
        self.variables.extend(
            (variable.sql.len() <= LONGEST_SQL && !key.is_empty()).then_some((key, variable)),
        );
        Some(())
    }

    /// The column that holds a variable as it is now, and the factor that it is.
    fn column(&self, name: &str) -> Option<(String, Option<Factor>)> {
        let variable = self.variables.get(&lookup_key(name)).filter(|it| !it.is_constant)?;
        let Variable { name, sql, is_own, factor, .. } = variable;
        let (columns, names) = &mut *self.columns.borrow_mut();
        let column = if *is_own {
            name
        } else {
            columns.entry(sql.clone()).or_insert_with(|| names.fresh(name))
        };
        Some((column.clone(), factor.clone()))
    }

    fn sql(&self, tokens: &[Token]) -> Option<String> {
        Translator(&|name| Some(identifier(&self.column(name)?.0))).sql(tokens)
    }

    /// A condition on columns that the table lacks may have been applied before it was saved.
    fn conditions(&self, rows: &Selection) -> IndexSet<String> {
        let earlier = self.selections.get(&rows.source).into_iter().flatten().cloned();
        let own = rows.conditions.iter().filter_map(|it| self.sql(it));
        // `task = task` was a loop's variable.
        let is_idle =
            |sql: &str| sql.trim_matches(['(', ')']).split_once(" = ").is_some_and(|(a, b)| a == b);
        let is_test = |sql: &String| sql.len() <= LONGEST_SQL && !is_idle(sql);
        earlier.chain(own.filter(is_test)).take(MOST_CONDITIONS).collect()
    }

    /// With Stata's `age*` and `first-last` spelled out.
    fn listed(&self, formula: &[Token]) -> Vec<Token> {
        let spelled = |token: &Token| {
            let Token::Text(list) = token else { return vec![token.clone()] };
            let (all, place) =
                (self.variables.keys(), |it| self.variables.get_index_of(&lookup_key(it)));
            let names: Vec<&String> = match list.split_once('-').map(|(a, b)| (place(a), place(b)))
            {
                Some((Some(first), Some(last))) => all.take(last + 1).skip(first).collect(),
                _ => all
                    .filter(|it| {
                        list.strip_suffix('*').is_some_and(|own| it.starts_with(&lookup_key(own)))
                    })
                    .collect(),
            };
            let terms =
                names.into_iter().flat_map(|it| [Token::Mark("+".into()), Token::Name(it.clone())]);
            terms.skip(1).collect()
        };
        formula.iter().flat_map(spelled).collect()
    }

    fn model(&self, formula: &[Token], rows: &Selection, options: &Options) -> Option<Model> {
        let Formula { outcome, terms, references } =
            Formula::of(&self.listed(formula), &|it| self.column(it))?;
        let mut keys = Vec::new();
        if let Some(weights) = &options.weights {
            keys.push(("weights", string(&self.sql(weights)?)));
        }
        keys.extend(options.is_maximum_likelihood.then(|| ("reml", "false".into())));
        keys.extend(
            (!references.is_empty())
                .then(|| ("reference", format!("{{ {} }}", Vec::from_iter(references).join(", ")))),
        );
        Some(Model {
            outcome,
            terms,
            condition: joined(&self.conditions(rows)),
            method: options.method,
            keys,
        })
    }
}

fn joined(conditions: &IndexSet<String>) -> Option<String> {
    let part = |sql: &String| match sql.contains(" or ") && conditions.len() > 1 {
        true => bracketed(sql.clone()),
        false => sql.clone(),
    };
    conditions.iter().map(part).reduce(|all, next| format!("{all} and {next}"))
}
