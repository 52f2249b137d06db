//! The registry as a reader sees it.

use serde::Serialize;

use super::{FAMILIES, Manual};

/// One function, as `retally functions` and the manual show it.
#[derive(Serialize)]
pub struct Entry {
    pub name: &'static str,
    pub signature: &'static str,
    pub family: &'static str,
    /// What holds for the whole family.
    pub conventions: &'static str,
    pub is_aggregate: bool,
    pub can_be_resampled: bool,
    #[serde(flatten)]
    pub manual: &'static Manual,
}

/// Every function, family by family, with aggregates first in each.
pub fn entries() -> impl Iterator<Item = Entry> {
    FAMILIES.iter().flat_map(|family| {
        let entry = |name, signature, manual| Entry {
            name,
            signature,
            family: family.title,
            conventions: family.about,
            is_aggregate: false,
            can_be_resampled: true,
            manual,
        };
        let aggregates = family.aggregates.iter().map(move |row| Entry {
            is_aggregate: true,
            can_be_resampled: row.statistic.is_some(),
            ..entry(row.name, row.signature, &row.manual)
        });
        let per_row = family.per_row.iter();
        aggregates.chain(per_row.map(move |row| entry(row.name, row.signature, &row.manual)))
    })
}
