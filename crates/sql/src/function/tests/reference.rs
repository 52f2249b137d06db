//! Prints `docs/functions.md` from the registry, and keeps it current.

use crate::function::{Entry, entries};

#[test]
fn the_reference_is_current() {
    let entries: Vec<Entry> = entries().collect();
    let sections: String = entries.chunk_by(|a, b| a.family == b.family).map(section).collect();
    let page = include_str!("introduction.md").to_string() + &sections;
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/functions.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap() == page;
    assert!(is_current, "run `UPDATE_DOCS=1 cargo test -p retally-sql reference`");
}

fn section(family: &[Entry]) -> String {
    let head = format!("\n## {}\n\n{}", family[0].family, family[0].conventions);
    let tables = family.chunk_by(|a, b| a.is_aggregate == b.is_aggregate).map(table);
    format!("{}\n{}", head.trim_end(), tables.collect::<String>())
}

fn table(rows: &[Entry]) -> String {
    let width = if rows.iter().all(|row| row.manual.hard_cases.is_empty()) { 3 } else { 4 };
    let line = |cells: [&str; 4]| format!("| {} |\n", cells[..width].join(" | "));
    let kind = if rows[0].is_aggregate { "aggregate" } else { "per row" };
    let body = rows.iter().map(|row| {
        let call = format!("`{}`{}", row.signature, if row.can_be_resampled { "" } else { " †" });
        line([&call, row.manual.about, row.manual.twin, row.manual.hard_cases])
    });
    let head = line([kind, "value", "twin", "hard cases"]) + &line(["---"; 4]);
    format!("\n{head}{}", body.collect::<String>())
}
