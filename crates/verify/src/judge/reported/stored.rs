//! Figures at a pointer into a JSON input.

use serde_json::Value as Json;

use super::reader::{ENDS, Expected, Holder, Reader};
use super::references::loaded;
use crate::evaluate::Halt;
use crate::judge::finding::Origin;
use crate::judge::scope::{Scope, names};
use retally_base::text::suggest;
use retally_base::value::Scalar;

impl Reader<'_> {
    pub(super) fn stored(&mut self, input: &str, pointer: &str, slot: Expected, scope: &Scope) {
        let mut holder = self.holder(input, Origin::Stored);
        holder.place.pointer = Some(pointer.into());
        holder.is_own_data = self.points_at_own_data(input, pointer);
        let document = match loaded(&self.references.documents, input) {
            Ok(document) => document,
            Err(halt) => return self.halt(halt, &holder, slot, scope),
        };
        let by = &self.claim.by;
        let slots: Vec<String> = by.iter().map(|column| format!("{{{}}}", column.value)).collect();
        let named = |column: usize| position(pointer, &slots[column]).is_some();
        let keyed = scope.prefix.len();
        let columns =
            (keyed..by.len()).rfind(|&column| named(column)).map_or(keyed, |last| last + 1);
        if let Some(passed) = (keyed..columns).find(|&column| !named(column)) {
            let message = format!("the pointer lacks `{}`", slots[passed]);
            return self.halt(Halt::Error(message), &holder, slot, scope);
        }
        let scopes = if columns == keyed { vec![scope.clone()] } else { scope.split(columns) };
        if scopes.is_empty() {
            let halt = Halt::Error("the data has no such group".into());
            return self.halt(halt, &holder, slot, scope);
        }
        for scope in scopes {
            let fills: Vec<_> = slots.iter().map(String::as_str).zip(&scope.prefix).collect();
            let (found, spelled) = follow(document, pointer, &fills, holder.private);
            holder.place.pointer = Some(spelled);
            match found {
                Ok(node) => self.json(node, &holder, slot, &scope),
                Err(message) => self.halt(Halt::Error(message), &holder, slot, &scope),
            }
        }
    }

    /// Whether a pointer ends at the one cell from which each group's value is read.
    fn points_at_own_data(&self, input: &str, pointer: &str) -> bool {
        let rows = self.plan.contract.inputs[input].read.pointer.as_deref().unwrap_or_default();
        let mut steps = rows.split('/').zip(pointer.split('/'));
        let is_among_rows = steps.all(|(row, step)| row == "*" || row == step);
        // A member that is a bare number is a row, whose one column is called `value`.
        let column = pointer.rsplit('/').next().filter(|last| !last.contains('{'));
        is_among_rows
            && self.groups.iter().all(|group| group.rows == Some(1))
            && self.plan.takes_value_from(self.claim, input, column.unwrap_or("value"))
    }

    fn json(&mut self, node: &Json, holder: &Holder, slot: Expected, scope: &Scope) {
        let inside = |step: &str| {
            let mut inner = holder.clone();
            inner.place.pointer.get_or_insert_default().push_str(&format!("/{}", escaped(step)));
            inner
        };
        let scalar = match node {
            Json::Object(groups) if !groups.is_empty() && self.unkeyed(scope).is_some() => {
                for (key, inner) in groups {
                    self.json(inner, &inside(key), slot, &scope.narrow(key));
                }
                return;
            }
            Json::Array(ends) if slot == Expected::Pair && ends.len() == 2 => {
                for ((end, slot), step) in ends.iter().zip(ENDS).zip(["0", "1"]) {
                    self.json(end, &inside(step), slot, scope);
                }
                return;
            }
            Json::Null => {
                let halt = Halt::Error("the stored result is missing: null or NaN".into());
                return self.halt(halt, holder, slot, scope);
            }
            Json::Object(_) | Json::Array(_) => None,
            Json::Bool(truth) => Some(Scalar::Boolean(*truth)),
            Json::String(text) => Some(Scalar::Text(text.clone())),
            Json::Number(number) => {
                number.as_i64().map(Scalar::Integer).or(number.as_f64().map(Scalar::Real))
            }
        };
        match scalar {
            Some(scalar) => self.figure(scalar.clone(), scalar.to_string(), holder, slot, scope),
            None => self.misshapen(holder, slot, scope),
        }
    }
}

/// Follows a JSON Pointer with its `{COLUMN}`s filled, and spells out the pointer that it took.
fn follow<'a>(
    document: &'a Json,
    pointer: &str,
    fills: &[(&str, &Scalar)],
    private: bool,
) -> (Result<&'a Json, String>, String) {
    let (mut node, mut spelled) = (Ok(document), String::new());
    for step in pointer.split('/').skip(1) {
        let whole = fills.iter().find(|(slot, _)| step.eq_ignore_ascii_case(slot));
        let step = filled(&step.replace("~1", "/").replace("~0", "~"), fills);
        spelled += &format!("/{}", escaped(&step));
        node = node.and_then(|node| {
            let by_value = || {
                let part = whole?.1;
                Some(node.as_object()?.iter().find(|(key, _)| names(key, part))?.1)
            };
            node.pointer(&format!("/{}", escaped(&step))).or_else(by_value).ok_or_else(|| {
                let keys =
                    node.as_object().filter(|_| !private).into_iter().flat_map(|all| all.keys());
                let hint = suggest(&step, keys.map(String::as_str)).map(|hint| format!("; {hint}"));
                format!("nothing is stored under `{step}`{}", hint.unwrap_or_default())
            })
        });
    }
    (node, spelled)
}

/// One pass from left to right, so that braces in a group's name stay as they are.
fn filled(step: &str, fills: &[(&str, &Scalar)]) -> String {
    let found = fills.iter().filter_map(|&(slot, part)| Some((position(step, slot)?, slot, part)));
    match found.min_by_key(|(start, ..)| *start) {
        Some((start, slot, part)) => {
            format!("{}{part}{}", &step[..start], filled(&step[start + slot.len()..], fills))
        }
        None => step.into(),
    }
}

/// Column names match without regard to ASCII case.
fn position(text: &str, slot: &str) -> Option<usize> {
    text.to_ascii_lowercase().find(&slot.to_ascii_lowercase())
}

fn escaped(step: &str) -> String {
    step.replace('~', "~0").replace('/', "~1")
}
