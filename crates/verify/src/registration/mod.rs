//! Definitions fixed in advance, and how today's differ.
//!
//! A registration is a contract with nothing reported. It keeps SQL as it was written, and both
//! sides are put in canonical form by the same release, so it outlives any change to that form.

mod definition;
mod record;

use indexmap::IndexMap;

pub use record::record;

use crate::judge::shown_path;
use crate::report::{Registration, Standing};
use retally_base::digest::Sha256;
use retally_base::error::{Error, Kind, Result};
use retally_base::limits::TEXT_BYTES;
use retally_contract::plan::Plan;
use retally_contract::{Contract, Pins};
use retally_store::snapshot::Snapshot;

/// The report's entry for the registration, if there is one, and how each claim stands.
pub fn check(
    today: &Plan,
    snapshot: &Snapshot,
) -> Result<(Option<Registration>, IndexMap<String, Standing>)> {
    let contract = today.contract;
    let Some(pinned) = &contract.registration else { return Ok(Default::default()) };
    let mut entry = Registration {
        path: shown_path(&pinned.path).into(),
        sha256: pinned.sha256.value,
        deviations: contract
            .deviations
            .iter()
            .map(|(key, reason)| (key.clone(), reason.value.clone()))
            .collect(),
        undeclared: IndexMap::new(),
        message: None,
    };
    let registered = match open(contract, snapshot) {
        Ok(registered) => registered.expect("the contract names one"),
        Err(error) if error.kind == Kind::DoesNotHold => {
            return Ok((
                Some(Registration { message: Some(error.to_string()), ..entry }),
                IndexMap::new(),
            ));
        }
        Err(error) => return Err(error),
    };
    let then = Plan::new(&registered)?;
    let mut standings: IndexMap<_, _> =
        contract.claims.keys().map(|name| (name.clone(), Standing::PostHoc)).collect();
    for name in registered.claims.keys() {
        let departure = match standings.get_mut(name) {
            None => Some("it was removed".into()),
            Some(standing) => {
                let changes = definition::changes(&then, today, name);
                *standing =
                    if changes.is_empty() { Standing::Preregistered } else { Standing::Amended };
                (!changes.is_empty()).then(|| format!("it was amended in {}", changes.join(", ")))
            }
        };
        entry.undeclared.extend(departure.map(|what| (format!("claims.{name}"), what)));
    }
    for (name, input) in registered.inputs.iter().filter(|(_, input)| input.is_pinned()) {
        let departure = match contract.inputs.get(name) {
            None => Some("it was removed"),
            Some(now) => (!keeps(&now.pins, &input.pins)).then_some("its pin moved"),
        };
        entry.undeclared.extend(departure.map(|what| (format!("inputs.{name}"), what.into())));
    }
    entry.undeclared.retain(|key, _| !contract.deviations.contains_key(key));
    Ok((Some(entry), standings))
}

/// The contract as it was registered. An absent or changed registration does not hold.
pub fn open(contract: &Contract, snapshot: &Snapshot) -> Result<Option<Contract>> {
    let Some(pinned) = &contract.registration else { return Ok(None) };
    let name = shown_path(&pinned.path);
    let fault = |what: &str| {
        Error::does_not_hold(format!("the registration {name} {what}"))
            .hint("restore the file that was registered")
    };
    let bytes =
        snapshot.document(&pinned.path, TEXT_BYTES as u64)?.ok_or_else(|| fault("is absent"))?;
    if Sha256::of(&bytes) != pinned.sha256.value {
        return Err(fault("does not match its `sha256`"));
    }
    Contract::parse(name, &bytes).map(Some)
}

/// A pin may be added. One that was registered must still be there, as it was.
fn keeps(now: &Pins, registered: &Pins) -> bool {
    fn same<T: PartialEq>(now: Option<&T>, registered: Option<&T>) -> bool {
        registered.is_none() || now == registered
    }
    same(now.sha256.as_deref(), registered.sha256.as_deref())
        && same(now.blake3.as_deref(), registered.blake3.as_deref())
        && same(now.sealed.as_deref(), registered.sealed.as_deref())
}
