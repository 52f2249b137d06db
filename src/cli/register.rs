//! `register` and `seal`.

use std::path::PathBuf;

use serde_json::json;

use super::progress::Stderr;
use super::{ContractPath, Exit, Global, console};
use retally_base::digest::Sha256;
use retally_base::error::{Error, Result};
use retally_base::text::counted;
use retally_contract::plan::Plan;
use retally_contract::{self as contract, Contract};
use retally_store::durable::Destination;
use retally_store::snapshot::{self, Snapshot};
use retally_verify::registration;

/// Record each claim's definition and each input's pin, before the outcomes are seen
#[derive(clap::Args)]
#[command(after_help = "Example:\n  retally register --output registration.toml")]
pub struct Register {
    #[command(flatten)]
    contract: ContractPath,
    /// The registration to write
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
}

impl Register {
    pub(super) fn run(self, global: &Global) -> Result<Exit> {
        let snapshot = Snapshot::of_contract(&self.contract.path)?;
        let contract = Contract::parse(snapshot.contract_name(), snapshot.contract_bytes())?;
        Plan::new(&contract)?;
        let text = registration::record(&contract);
        let (path, sha256) = (self.output.display().to_string(), Sha256::of(text.as_bytes()));
        if !self.output.exists() {
            Destination::vacant(&self.output)?.write(text.as_bytes())?;
        } else if Sha256::of_file(&self.output)? != sha256 {
            return Err(Error::could_not_run(format!("{path} is already there, and differs"))
                .hint("a registration is never overwritten: choose another name, or remove it"));
        }
        if global.json {
            console::json(
                &json!({ "path": path, "sha256": sha256, "claims": contract.claims.len() }),
            )?;
            return Ok(Exit::Holds);
        }
        let from_contract = contract::path_from(&self.contract.path, &self.output)?;
        console::line(&format!(
            "Registered {} in {path}.",
            counted(contract.claims.len(), "claim")
        ))?;
        console::line("Publish its hash, and put this line at the top of the contract:")?;
        console::line(&format!(
            "registration = {{ path = {}, sha256 = \"{sha256}\" }}",
            json!(from_contract)
        ))?;
        Ok(Exit::Holds)
    }
}

/// Commit to a file of outcomes without showing it: write FILE.salt and print the commitment
#[derive(clap::Args)]
#[command(after_help = "Example:\n  retally seal outcomes.csv")]
pub struct Seal {
    file: PathBuf,
}

impl Seal {
    pub(super) fn run(self, global: &Global) -> Result<Exit> {
        let sealed = snapshot::seal(&self.file, &Stderr)?;
        let salt = sealed.salt_path.display().to_string();
        if global.json {
            console::json(&json!({ "sealed": sealed.commitment, "salt": salt }))?;
            return Ok(Exit::Holds);
        }
        let how = if sealed.is_new_salt { "Wrote" } else { "Kept" };
        console::note(&format!(
            "{how} {salt}. Keep it secret with the file, and give the input this commitment as `sealed`:"
        ));
        console::line(&sealed.commitment.to_string()).map(|()| Exit::Holds)
    }
}
