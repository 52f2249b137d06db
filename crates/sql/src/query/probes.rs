//! Gives SQLite the functions that audits call. [`Probe`] says what each takes and gives.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use retally_base::doubts::FloatWidth;
use retally_base::value::Value;
use rusqlite::functions::{Aggregate, Context};
use rusqlite::{Connection, Result};

use super::functions::FLAGS;
use super::session::Session;
use crate::cell::Cell;
use crate::checks::Probe;
use crate::compare::Origins;
use crate::kinds::{ColumnSurvey, Kinds};
use crate::operators::Comparison;

type ScalarProbe = fn(&Context, &Session) -> Result<Value<'static>>;

pub fn register(connection: &Connection, session: &Arc<Session>) -> Result<()> {
    let scalars: [(Probe, ScalarProbe); 7] = [
        (Probe::Blame, blame),
        (Probe::Incomparable, incomparable),
        (Probe::Narrowed, narrowed),
        (Probe::KindsOf, |it, session| with_value(it, 0, session, |value| bits(Kinds::of(value)))),
        (Probe::Clash, |it, _| Ok(cause(kinds(it, 0)?.clash(kinds(it, 1)?)))),
        (Probe::Unsortable, |it, _| Ok(cause(kinds(it, 0)?.why_unsortable()))),
        (Probe::Ungroupable, |it, _| Ok(cause(kinds(it, 0)?.why_ungroupable()))),
    ];
    for (probe, call) in scalars {
        let session = session.clone();
        connection.create_scalar_function(&*probe.to_string(), -1, FLAGS, move |context| {
            call(context, &session).map(Cell::Plain)
        })?;
    }
    let survey = Fold { session: session.clone(), step: survey, finish: |it| bits(it.finish()) };
    connection.create_aggregate_function(&*Probe::ColumnSurvey.to_string(), 1, FLAGS, survey)?;
    let first = Fold { session: session.clone(), step: first_cause, finish: cause::<String> };
    connection.create_aggregate_function(&*Probe::FirstCause.to_string(), -1, FLAGS, first)?;
    let varies = Fold { session: session.clone(), step: varies, finish: |it| it.1.into() };
    connection.create_aggregate_function(&*Probe::Varies.to_string(), 1, FLAGS, varies)
}

/// Reads an argument. A cell that could not be read counts as missing here.
fn with_value<T>(
    context: &Context,
    index: usize,
    session: &Session,
    read: impl FnOnce(&Value) -> T,
) -> Result<T> {
    Ok(read(&session.cell(context.get_raw(index))?.value().unwrap_or(Value::Null)))
}

fn kinds(context: &Context, index: usize) -> Result<Kinds> {
    context.get(index).map(Kinds)
}

fn bits(kinds: Kinds) -> Value<'static> {
    Value::Integer(kinds.0.into())
}

fn cause<Text: Into<String>>(cause: Option<Text>) -> Value<'static> {
    cause.map_or(Value::Null, |cause| Value::Text(cause.into().into()))
}

fn width(context: &Context, index: usize) -> Option<FloatWidth> {
    let name = context.get_raw(index).as_str().ok()?;
    let all = [FloatWidth::BrainFloat16, FloatWidth::Float16, FloatWidth::Float32];
    all.into_iter().find(|width| width.name() == name)
}

fn blame(context: &Context, _: &Session) -> Result<Value<'static>> {
    let Some(why) = context.get::<Option<String>>(0)? else { return Ok(Value::Null) };
    let place = match context.get::<Option<i64>>(2)? {
        Some(row) => format!(" in row {row} of `{}`", context.get::<String>(3)?),
        None => String::new(),
    };
    Ok(cause(Some(format!("at `{}`{place}, {why}", context.get::<String>(1)?))))
}

fn incomparable(context: &Context, session: &Session) -> Result<Value<'static>> {
    let comparison = Comparison::ALL[usize::from(context.get::<u8>(2)?)];
    let origins =
        Origins { is_plain_text: context.get(3)?, narrow_beside_literal: width(context, 4) };
    let compared = with_value(context, 0, session, |left| {
        with_value(context, 1, session, |right| comparison.apply(left, right, origins))
    })??;
    Ok(cause(compared.err().and_then(|fault| fault.into_message().ok())))
}

fn narrowed(context: &Context, session: &Session) -> Result<Value<'static>> {
    let number = with_value(context, 0, session, |value| value.number())?;
    let nearest = number.zip(width(context, 1)).map(|(number, width)| width.nearest(number));
    Ok(nearest.filter(|_| nearest != number).map_or(Value::Null, Value::Real))
}

fn survey(survey: &mut ColumnSurvey, context: &Context, session: &Session) -> Result<()> {
    session.hold(with_value(context, 0, session, |value| survey.add(value))?)
}

fn first_cause(first: &mut Option<String>, context: &Context, _: &Session) -> Result<()> {
    if first.is_none() {
        *first = context.get(0)?;
    }
    Ok(())
}

/// The state is the first value, and whether a later one differed.
fn varies(
    state: &mut (Option<Value<'static>>, bool),
    context: &Context,
    session: &Session,
) -> Result<()> {
    with_value(context, 0, session, |value| {
        let first = state.0.get_or_insert_with(|| value.clone().into_owned());
        state.1 |= first.order(value).is_ne();
    })
}

/// An aggregate as a state, a step for each row, and a result.
struct Fold<State> {
    session: Arc<Session>,
    step: fn(&mut State, &Context, &Session) -> Result<()>,
    finish: fn(State) -> Value<'static>,
}

impl<State: Default> Aggregate<AssertUnwindSafe<State>, Cell<'static>> for Fold<State> {
    fn init(&self, _: &mut Context) -> Result<AssertUnwindSafe<State>> {
        Ok(AssertUnwindSafe::default())
    }

    fn step(&self, context: &mut Context, state: &mut AssertUnwindSafe<State>) -> Result<()> {
        (self.step)(state, context, &self.session)
    }

    fn finalize(
        &self,
        _: &mut Context,
        state: Option<AssertUnwindSafe<State>>,
    ) -> Result<Cell<'static>> {
        Ok(Cell::Plain((self.finish)(state.unwrap_or_default().0)))
    }
}
