//! Makes a table of the numbers in lines that a program printed.

use super::derive::Derived;
use super::frame::Frame;
use super::quantity::identifier;
use retally_sql::literal;

/// Digits in a name, such as `top1`, are no number.
const NUMBER: &str = r"-?\b[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?";
const PLACES: [&str; 6] = ["first", "second", "third", "fourth", "fifth", "sixth"];
const LONGEST_LINE: usize = 240;
/// If fewer lines than this share have decimals, they are sentences.
const NUMBERED: f64 = 0.04;

/// A row for each line that has numbers, with those and its `wording`, in which each is `#`. `nth`
/// and `nth_last` count a file's lines of one wording, from its start and from its end.
pub fn numbers_in_lines(frame: &Frame) -> Option<Derived> {
    let loaded = &frame.loaded;
    let (_, text) =
        loaded.columns().find(|it| it.0 == "text").filter(|_| loaded.has_column("line"))?;
    let has_decimals = |&row: &usize| {
        let line = text.get(row);
        let mut triples = line.text().unwrap_or_default().as_bytes().windows(3);
        triples.any(|it| it[1] == b'.' && it[0].is_ascii_digit() && it[2].is_ascii_digit())
    };
    if ((0..text.len()).filter(has_decimals).count() as f64) < NUMBERED * text.len() as f64 {
        return None;
    }
    let paths: String = loaded.path_columns.iter().map(|it| identifier(it) + ", ").collect();
    let number = |(place, name): (usize, &&str)| {
        format!(
            ",\n  cast(nullif(split_part(numbers, ' ', {}), '') as real) as {name}_number",
            place + 1
        )
    };
    let count = |order: &str| {
        format!("row_number() over (partition by {paths}wording order by line{order})")
    };
    let (each, up_to_each) = (literal(NUMBER), literal(&format!("(?:.*?({NUMBER})|.*)")));
    let sql = format!(
        "select {paths}wording,\n  {} as nth,\n  {} as nth_last{}\nfrom (\n  select *,\n    \
         trim(regexp_replace(regexp_replace(text, {each}, '#', 'g'), '\\s+', ' ', 'g')) as wording,\n    \
         replace(regexp_replace(text, {up_to_each}, '\\1 ', 'g'), ',', '') as numbers\n  \
         from {} where length(text) <= {LONGEST_LINE} and regexp_matches(text, {each})\n)",
        count(""),
        count(" desc"),
        PLACES.iter().enumerate().map(number).collect::<String>(),
        loaded.source.relation
    );
    let settings = ["wording", "nth", "nth_last"].map(String::from).into();
    Some(Derived { settings, ..Derived::new("numbers", sql) })
}
