//! Follows a `pointer` to the rows of a document, and tells what shape they are in.

use std::borrow::Cow;

use super::syntax::{JsonFlaw, Members, distinct_members, elements};
use crate::context::FileContext;
use retally_base::text::suggest;

/// The member that a `*` took.
#[derive(Clone, Debug)]
pub enum Key<'a> {
    Name(Cow<'a, str>),
    Index(usize),
}

/// The rows under one of the values that a pointer reached.
pub struct Group<'a> {
    /// One for each `*`.
    pub keys: Vec<Key<'a>>,
    pub rows: Rows<'a>,
}

pub enum Rows<'a> {
    Objects(Vec<&'a str>),
    /// Anything but objects, for the column `value`.
    Values(Vec<&'a str>),
    Keyed(Members<'a>),
    /// Equally long, and at least one.
    Columns(Vec<(Cow<'a, str>, Vec<&'a str>)>),
}

impl Rows<'_> {
    pub fn len(&self) -> usize {
        match self {
            Rows::Objects(rows) | Rows::Values(rows) => rows.len(),
            Rows::Keyed(rows) => rows.len(),
            Rows::Columns(columns) => columns[0].1.len(),
        }
    }
}

type Reached<'a> = Vec<(Vec<Key<'a>>, &'a str)>;

/// What a document is a part of.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// It is the whole input.
    File,
    Folder,
    /// It is a line of JSON Lines.
    Line,
}

/// Finds the rows of `document`. A lone object is a row only after a `*`, or as one of many
/// documents. `passed_over` counts the members that `absent` leaves out.
pub fn groups<'a>(
    document: &'a str,
    origin: Origin,
    passed_over: &mut usize,
    context: &FileContext,
) -> Result<Vec<Group<'a>>, JsonFlaw> {
    let pointer = context.options.pointer.as_deref().unwrap_or_default();
    if !pointer.is_empty() && !pointer.starts_with('/') {
        return Err(JsonFlaw::shape(format!("the pointer `{pointer}` must begin with `/`")));
    }
    let mut reached = vec![(Vec::new(), document)];
    for step in pointer.split('/').skip(1) {
        reached = follow(&reached, step, origin, passed_over, context)?;
    }
    let starred = pointer.split('/').any(|step| step == "*");

    // All objects are read the same way, even one whose own values would allow another.
    let objects = reached.iter().filter(|(_, value)| value.starts_with('{'));
    let objects = objects.map(|(_, object)| distinct_members(object, context));
    let objects = objects.collect::<Result<Vec<_>, _>>()?;
    let all_open_with = |mark| objects.iter().flatten().all(|(_, value)| value.starts_with(mark));
    let (keyed, columns) = (all_open_with('{'), all_open_with('['));
    let mut objects = objects.into_iter();
    let has_lists = reached.iter().any(|(_, value)| value.starts_with('['));
    let group = |(keys, value): (Vec<Key<'a>>, &'a str)| {
        let object = value.starts_with('{').then(|| objects.next()).flatten();
        let rows = match object {
            _ if value.starts_with('[') => listed(elements(value)?),
            Some(members) if keyed || columns && members.is_empty() => Rows::Keyed(members),
            Some(members) if columns => equal_columns(members, context)?,
            Some(_) if origin != Origin::File || starred => Rows::Objects(vec![value]),
            None if starred && has_lists && value == "null" => {
                pass_over(&keys, "is null, where others hold rows", passed_over, context)?;
                Rows::Values(Vec::new())
            }
            None if starred => Rows::Values(vec![value]),
            members => return Err(no_rows(pointer, &members.unwrap_or_default(), context)),
        };
        Ok(Group { keys, rows })
    };
    reached.into_iter().map(group).collect()
}

fn follow<'a>(
    reached: &Reached<'a>,
    step: &str,
    origin: Origin,
    passed_over: &mut usize,
    context: &FileContext,
) -> Result<Reached<'a>, JsonFlaw> {
    let name = step.replace("~1", "/").replace("~0", "~");
    let (mut next, mut others, mut lacking) = (Vec::new(), Vec::new(), Vec::new());
    for (keys, value) in reached {
        let children: Vec<(Key, &str)> = match value.as_bytes()[0] {
            b'{' => distinct_members(value, context)?
                .into_iter()
                .map(|(key, it)| (Key::Name(key), it))
                .collect(),
            b'[' => (0..).map(Key::Index).zip(elements(value)?).collect(),
            _ => {
                lacking.push(keys);
                continue;
            }
        };
        let found_before = next.len();
        for (key, child) in children {
            match key {
                key if step == "*" => next.push(([&keys[..], &[key]].concat(), child)),
                Key::Name(key) if key == name => next.push((keys.clone(), child)),
                Key::Index(index) if name.parse() == Ok(index) => next.push((keys.clone(), child)),
                Key::Name(other) if !context.private && next.is_empty() => others.push(other),
                _ => {}
            }
        }
        lacking.extend((step != "*" && next.len() == found_before).then_some(keys));
    }
    let may_drop_all = origin != Origin::File && context.options.drops_absent;
    if !lacking.is_empty() && lacking.len() == reached.len() && !may_drop_all {
        others.sort();
        others.dedup();
        let mut hints = Vec::from_iter(suggest(&name, others.iter().map(|other| &**other)));
        hints.extend((origin != Origin::File).then(|| DROP_HINT.into()));
        let hint = (!hints.is_empty()).then(|| hints.join("; "));
        return Err(JsonFlaw::Shape {
            cause: format!("`pointer` finds nothing at `{step}`"),
            hint,
        });
    }
    let cause = format!("has nothing at the step `{step}` of `pointer`");
    lacking.into_iter().try_for_each(|keys| pass_over(keys, &cause, passed_over, context))?;
    Ok(next)
}

const DROP_HINT: &str = "to leave out whatever lacks it, set `absent = \"drop\"`";

/// Counts a member that gives no rows, or refuses it unless `absent` allows that.
fn pass_over(
    keys: &[Key],
    cause: &str,
    passed_over: &mut usize,
    context: &FileContext,
) -> Result<(), JsonFlaw> {
    if context.options.drops_absent {
        *passed_over += 1;
        return Ok(());
    }
    let spelled = keys.iter().map(|key| match key {
        Key::Name(name) => name.to_string(),
        Key::Index(index) => index.to_string(),
    });
    let member = context.quote(&spelled.collect::<Vec<_>>().join("/"));
    Err(JsonFlaw::Shape {
        cause: format!("one member{member} {cause}"),
        hint: Some(DROP_HINT.into()),
    })
}

fn listed(items: Vec<&str>) -> Rows<'_> {
    if items.iter().any(|item| item.starts_with('{')) {
        Rows::Objects(items)
    } else {
        Rows::Values(items)
    }
}

fn equal_columns<'a>(members: Members<'a>, context: &FileContext) -> Result<Rows<'a>, JsonFlaw> {
    let columns = members.into_iter().map(|(name, array)| Ok((name, elements(array)?)));
    let columns = columns.collect::<Result<Vec<_>, JsonFlaw>>()?;
    let (first, rows) = (&columns[0].0, &columns[0].1);
    if let Some((other, cells)) = columns.iter().find(|(_, cells)| cells.len() != rows.len()) {
        let (first, other) = (context.quote(first), context.quote(other));
        let (rows, cells) = (rows.len(), cells.len());
        return Err(JsonFlaw::Shape {
            cause: format!(
                "the columns are ragged: one array{first} has {rows} items, and another{other} has {cells}"
            ),
            hint: Some("if one of them holds the rows, set `pointer` to it".into()),
        });
    }
    Ok(Rows::Columns(columns))
}

fn no_rows(pointer: &str, members: &Members, context: &FileContext) -> JsonFlaw {
    let place = if pointer.is_empty() { "the document".into() } else { format!("`{pointer}`") };
    let array = members.iter().find(|(_, value)| value.starts_with('[') && !context.private);
    let example = array.map_or(String::new(), |(key, _)| {
        format!(", such as \"{pointer}/{}\"", key.replace('~', "~0").replace('/', "~1"))
    });
    JsonFlaw::Shape {
        cause: format!("{place} is not an array, an object of objects or an object of arrays"),
        hint: Some(format!("set `pointer` to where the rows are{example}")),
    }
}
