//! The contract's JSON Schema, with which editors complete and check it.

use serde_json::{Map, Value, json};

use super::keys::{CONTRACT, Key, Shape};

/// The JSON Schema of a contract, for editors.
pub fn schema() -> Value {
    let mut schema = describe(&CONTRACT);
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "retally contract".into();
    schema
}

fn describe(shape: &Shape) -> Value {
    match shape {
        Shape::Text => json!({ "type": "string" }),
        Shape::Flag => json!({ "type": "boolean" }),
        Shape::Integer => json!({ "type": "integer" }),
        Shape::Number => json!({ "type": "number" }),
        Shape::Choice(names) => json!({ "enum": names() }),
        Shape::List(item) => json!({ "type": "array", "items": describe(item) }),
        Shape::Named(entry) => json!({ "type": "object", "additionalProperties": describe(entry) }),
        Shape::Either(one, other) => json!({ "anyOf": [describe(one), describe(other)] }),
        Shape::Any => json!({}),
        Shape::Fields(keys, required) => {
            let property = |key: &Key| {
                let mut described = describe(&key.shape);
                described["description"] = key.about.into();
                (key.name.to_string(), described)
            };
            json!({
                "type": "object",
                "properties": keys.iter().map(property).collect::<Map<_, _>>(),
                "required": required,
                "additionalProperties": false,
            })
        }
    }
}
