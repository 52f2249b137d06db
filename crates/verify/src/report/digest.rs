//! `results_digest`: one line that two checkers on different machines can compare.
//!
//! It is the SHA-256 of a run of netstrings (`LENGTH:BYTES,`), which `docs/reports.md` defines.
//! It covers no message, path or version, and not the order of the contract.

use indexmap::IndexMap;

use super::{Claim, Input};
use retally_base::digest::Sha256;
use retally_base::value::Scalar;

/// The digest of a report's inputs and entries. Withheld results are not among them, so they
/// cannot be guessed from it.
pub fn results_digest(inputs: &IndexMap<String, Input>, claims: &[Claim]) -> Sha256 {
    Sha256::of(digested(inputs, claims).as_bytes())
}

fn digested(inputs: &IndexMap<String, Input>, claims: &[Claim]) -> String {
    let mut inputs: Vec<_> = inputs.iter().collect();
    inputs.sort_by_key(|(name, _)| *name);
    let mut claims: Vec<_> = claims.iter().collect();
    claims.sort_by_key(|claim| &claim.name);

    let mut fields = vec!["retally results 1".to_owned()];
    for (name, Input { status, pins, .. }) in inputs {
        fields.extend(["input".into(), name.clone(), status.to_string()]);
        fields.extend([hex(pins.sha256), hex(pins.blake3), hex(pins.sealed)]);
    }
    for claim in claims {
        fields.extend(["claim".into(), claim.name.clone(), claim.group.len().to_string()]);
        fields.extend(claim.group.iter().map(tagged));
        fields.push(claim.status.to_string());
        fields.push(claim.value.as_ref().map(tagged).unwrap_or_default());
        let ends = claim.interval.map(|ends| ends.map(|end| tagged(&Scalar::Real(end))));
        fields.extend(ends.unwrap_or_default());
    }
    fields.iter().map(|field| format!("{}:{field},", field.len())).collect()
}

fn hex(hash: Option<impl ToString>) -> String {
    hash.map(|hash| hash.to_string()).unwrap_or_default()
}

fn tagged(scalar: &Scalar) -> String {
    match scalar {
        Scalar::Boolean(truth) => format!("b{}", u8::from(*truth)),
        Scalar::Integer(integer) => format!("i{integer}"),
        Scalar::Real(real) => format!("r{:016x}", real.to_bits()),
        Scalar::Text(text) => format!("t{text}"),
    }
}
