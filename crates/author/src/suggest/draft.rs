//! Writes the contract: claims for what was found, and commented stubs for the rest.

use super::files::{Contents, DraftInput};
use super::{Finding, Outcome};
use retally_base::text::printable;

pub fn contract(
    inputs: &[DraftInput],
    writeups: &[String],
    decimal: char,
    figures: &[Finding],
) -> String {
    let mut text = String::from("format = 1\n");
    if !writeups.is_empty() {
        text += &format!(
            "writeups = [{}]\n",
            writeups.iter().map(|path| string(path)).collect::<Vec<_>>().join(", ")
        );
    }
    if decimal != '.' {
        text += &format!("decimal = \"{decimal}\"\n");
    }
    for DraftInput { name, path, sha256, contents } in inputs {
        let Contents { sheet, dropped_totals, table } = contents;
        text += &format!("\n[inputs.{name}]\npath = {}\nsha256 = \"{sha256}\"\n", string(path));
        text.extend(sheet.iter().map(|sheet| format!("sheet = {}\n", string(sheet))));
        text.extend(dropped_totals.iter().map(|why| comment(why) + "totals = \"drop\"\n"));
        text.extend(table.as_ref().err().map(|why| comment(&format!("Not searched: {why}"))));
    }
    let from = inputs.first().map_or("", |input| &input.name);
    for (index, finding) in figures.iter().enumerate() {
        text += &entry(finding, &format!("figure_{}", index + 1), from);
    }
    text
}

fn entry(finding: &Finding, spare_name: &str, spare_from: &str) -> String {
    let (place, figure) = (finding.place(), &finding.text);
    let mut lines = Vec::new();
    let mut key = |key: &str, value: &str| lines.push(format!("{key} = {}", string(value)));
    let (name, remark) = match &finding.claim {
        None => {
            key("from", spare_from);
            key("value", "");
            (spare_name, format!("{place}: no statistic was found for {figure}."))
        }
        Some(claim) => {
            key("from", &claim.from);
            claim.condition.iter().for_each(|condition| key("where", condition));
            key("value", &claim.value);
            claim.drops_missing.then(|| key("missing", "drop"));
            lines.extend(claim.percent.then(|| "percent = true".into()));
            let remark = match finding.outcome {
                Outcome::Found => format!("{place}: {figure}"),
                Outcome::NearMiss => format!(
                    "{place}: NEAR MISS. The text says {figure}, but this comes to {}.",
                    claim.prints_as
                ),
                _ => format!("{place}: this comes to {figure} too, which may be chance."),
            };
            (claim.name.as_str(), remark)
        }
    };
    lines.insert(0, format!("[claims.{name}]"));
    lines.push(format!("quote = {}", string(finding.quote.as_deref().unwrap_or(""))));
    let body: String = match finding.outcome {
        Outcome::Found => lines.join("\n") + "\nreview = true\n",
        _ => lines.iter().map(|line| comment(line)).collect(),
    };
    format!("\n{}{body}", comment(&remark))
}

fn comment(text: &str) -> String {
    format!("# {}\n", printable(text))
}

/// A TOML string on one line. JSON's escapes are all TOML's too.
pub fn string(text: &str) -> String {
    retally_base::text::json(&text).trim_end().into()
}
