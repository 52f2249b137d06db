//! Whether an input is what an extraction would make today. Starts nothing and writes nothing.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::health::{demand_complete, demand_sound, unbound};
use super::job::{self, Job, Site};
use super::rows::Split;
use crate::receipt::{Folder, Layout, RUN, Run};
use retally_base::digest::{Blake3, Sha256};
use retally_base::error::{Error, Kind, Result};
use retally_base::limits::TEXT_BYTES;
use retally_base::progress::Progress;
use retally_base::table::Table;
use retally_contract::{Contract, Input};
use retally_store::snapshot::Snapshot;

/// Gives an input or a table with all its columns, or `None` if it rests on a private input that
/// is absent.
pub type Tables<'a> = &'a mut dyn FnMut(&str) -> Result<Option<Arc<Table>>>;

/// What a report says of an input that an extraction made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    pub name: String,
    pub checked: Checked,
    /// `None` only where nothing but the pin was checked.
    #[serde(flatten)]
    pub identity: Option<Identity>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// The SHA-256 of `run.json`.
    pub run: Sha256,
    /// One hash for all the code, which is the one part of a run that the contract does not fix.
    pub code: Sha256,
    /// What the worker said of itself.
    pub worker: serde_json::Value,
}

/// How far an input could be held to its extraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Checked {
    Everything,
    /// Claims that need the input are skipped, like others that rest on an absent private input.
    AllButPrivateRows,
    /// A snapshot or a bundle holds `run.json` and the output's receipt, but no chunks or code.
    Receipt,
    /// Only the pin was checked, as a snapshot or bundle holds nothing of a private output.
    Pin,
}

impl Checked {
    pub fn caveat(self) -> Option<&'static str> {
        match self {
            Checked::Everything => None,
            Checked::AllButPrivateRows => {
                Some("a private input is absent, so its extraction was not held to today's rows")
            }
            Checked::Receipt => {
                Some("its extraction's code, rows and chunks are not at hand, and were not checked")
            }
            Checked::Pin => Some("its extraction is not at hand, so only its pin was checked"),
        }
    }
}

/// Demands that `input`, whose bytes hash to `found`, is a consolidated output of a complete and
/// current extraction. An error that does not hold says why the input is `changed`.
///
/// The snapshot gains `run.json` and the output's receipt, unless the input is private.
pub fn provenance(
    snapshot: &Snapshot,
    contract: &Contract,
    input: &Input,
    found: Blake3,
    tables: Tables,
    progress: &dyn Progress,
) -> Result<Provenance> {
    let name = input.extraction.as_ref().expect("the input names an extraction").as_str();
    let output = Output { snapshot, contract, name, found, private: input.is_secret() };
    let outcome = match snapshot.root() {
        Some(root) => output.hold_to_folder(Site { contract, root }, tables, progress),
        None => output.hold_to_receipt(),
    };
    let (checked, run) = outcome.map_err(|error| Error {
        message: format!("extraction `{name}`: {}", error.message),
        ..error
    })?;
    let identity =
        run.map(|run| Identity { run: run.id, code: run.recipe.code_digest(), worker: run.worker });
    Ok(Provenance { name: name.into(), checked, identity })
}

/// Today's [`Identity::code`], for a gate that has a report of an output but not the output.
pub fn code_digest(site: Site, name: &str) -> Result<Sha256> {
    Job::new(site, name).map(|job| job.recipe.code_digest())
}

struct Output<'a> {
    snapshot: &'a Snapshot,
    contract: &'a Contract,
    name: &'a str,
    found: Blake3,
    private: bool,
}

impl Output<'_> {
    fn hold_to_folder(
        &self,
        site: Site,
        tables: Tables,
        progress: &dyn Progress,
    ) -> Result<(Checked, Option<Run>)> {
        let job = Job::new(site, self.name)?;
        job.check_command().map_err(|error| Error { kind: Kind::DoesNotHold, ..error })?;
        let (folder, chunk_rows) = (job.output()?, job.extraction.chunk_rows);
        let run = folder.bound_run(&job.recipe)?.ok_or_else(|| unbound(&folder))?;
        let (mut checked, mut own_split) = (Checked::Everything, None);
        for (split, source) in &job.extraction.splits {
            let layout = match tables(source)? {
                Some(table) => Split::new(split, &table, chunk_rows)?.layout,
                None => {
                    checked = Checked::AllButPrivateRows;
                    let missing = format!("split `{split}` has not been extracted");
                    let bound = folder.layout(&run, split)?;
                    Layout { chunk_rows, ..bound.ok_or_else(|| Error::does_not_hold(missing))? }
                }
            };
            let survey = folder.survey(&run, &layout, progress)?;
            demand_sound(&survey.damage)?;
            demand_complete(&folder, &layout, &survey, None)?;
            if survey.whole.is_some_and(|whole| whole.blake3 == self.found) {
                own_split = Some(split);
            }
        }
        let own_split = own_split.ok_or_else(|| self.not_an_output(&folder))?;
        if !self.private {
            self.document(&folder, RUN)?;
            self.document(&folder, &folder.whole(own_split).receipt)?;
        }
        Ok((checked, Some(run)))
    }

    fn hold_to_receipt(&self) -> Result<(Checked, Option<Run>)> {
        let extraction = &self.contract.extractions[self.name];
        let folder = job::folder_at(extraction, extraction.output.value.as_ref());
        if self.private {
            return Ok((Checked::Pin, None));
        }
        let run =
            folder.parse_run(&self.document(&folder, RUN)?.ok_or_else(|| unbound(&folder))?)?;
        let recipe = job::recipe(self.contract, extraction, run.recipe.code.clone())?;
        folder.demand_recipe(&run, &recipe)?;
        for split in extraction.splits.keys() {
            let receipt = self.document(&folder, &folder.whole(split).receipt)?;
            if receipt.is_some_and(|receipt| folder.vouches(&receipt, &run, split, self.found)) {
                return Ok((Checked::Receipt, Some(run)));
            }
        }
        Err(self.not_an_output(&folder))
    }

    /// Reads a file of the folder through the snapshot, which keeps it.
    fn document(&self, folder: &Folder, name: &str) -> Result<Option<Arc<[u8]>>> {
        self.snapshot.document(&folder.shown.join(name).to_string_lossy(), TEXT_BYTES as u64)
    }

    fn not_an_output(&self, folder: &Folder) -> Error {
        let splits = self.contract.extractions[self.name].splits.keys();
        let outputs = splits.map(|split| folder.shown.join(folder.whole(split).data));
        let outputs: Vec<_> = outputs.map(|path| path.display().to_string()).collect();
        Error::does_not_hold("the input is not one of its consolidated outputs")
            .hint(format!("point `path` at {}", outputs.join(" or ")))
    }
}
