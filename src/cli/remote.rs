//! `fetch`, `store push` and `store pull`.

use std::path::{Path, PathBuf};

use serde_json::{Map, json};

use super::progress::Stderr;
use super::{ContractPath, Exit, Global, console};
use retally_base::digest::Blake3;
use retally_base::error::{Error, Kind, Result};
use retally_base::text::counted;
use retally_contract::Contract;
use retally_remote::{Fetched, Fetcher, Moved, Remote};
use retally_store::snapshot::{Root, Snapshot, exposed_input};
use retally_store::{Item, Manifest, Store};

const REMOTE_HELP: &str = "\
S3 takes its settings from these variables alone:
  AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN
  AWS_REGION, AWS_ENDPOINT_URL, AWS_CA_BUNDLE";

/// Download the inputs that have a `url`, and hold them to their pins
#[derive(clap::Args)]
pub struct Fetch {
    #[command(flatten)]
    contract: ContractPath,
    /// Replace a file that is here and differs from its pin
    #[arg(long)]
    force: bool,
}

/// Copy snapshots and reports to a folder or to S3
#[derive(clap::Args)]
#[command(after_help = REMOTE_HELP)]
pub struct Push {
    /// A folder, or s3://bucket/prefix
    remote: PathBuf,
}

/// Copy snapshots and reports from a folder or from S3, and rehash them
#[derive(clap::Args)]
#[command(after_help = REMOTE_HELP)]
pub struct Pull {
    /// A folder, or s3://bucket/prefix
    remote: PathBuf,
    /// Read a public bucket, with no credentials
    #[arg(long)]
    no_sign_request: bool,
}

impl Fetch {
    pub(super) fn run(self, global: &Global) -> Result<Exit> {
        let contract = read_contract(&self.contract.path)?;
        let root = &Root::of_contract(&self.contract.path)?;
        let fetcher = Fetcher { root, force: self.force, variables: &variable, progress: &Stderr };
        let (mut entries, mut exit) = (Map::new(), Exit::Holds);
        for (name, input) in &contract.inputs {
            let path = &input.path.value;
            let Some(url) = &input.url else {
                if !input.is_secret() && !root.locate(path).exists() {
                    console::warn(&format!("input `{name}` ({path}) is absent, and has no `url`"));
                }
                continue;
            };
            let entry = match fetcher.fetch(input, url) {
                Ok(fetched) => {
                    if !global.json {
                        console::line(&format!("{path}: {}", describe(fetched)))?;
                    }
                    json!({ "path": path, "status": fetched })
                }
                Err(error) => {
                    let error =
                        Error { message: format!("input `{name}`: {}", error.message), ..error };
                    console::error(&error, false);
                    exit = match (error.kind, exit) {
                        (Kind::DoesNotHold, Exit::Holds | Exit::DoesNotHold) => Exit::DoesNotHold,
                        _ => Exit::CouldNotRun,
                    };
                    json!({ "path": path, "status": "failed", "message": error.to_string() })
                }
            };
            entries.insert(name.clone(), entry);
        }
        if global.json {
            console::json(&json!({ "inputs": entries }))?;
        } else if entries.is_empty() {
            console::line("Nothing to fetch: no input has a `url`.")?;
        }
        Ok(exit)
    }
}

fn describe(fetched: Fetched) -> &'static str {
    match fetched {
        Fetched::Present => "already here, and matches its pin",
        Fetched::New => "fetched, and matches its pin",
        Fetched::Replaced => "differed from its pin, and was replaced",
    }
}

impl Push {
    /// `contract` is the one whose store this is, and need not exist.
    pub(super) fn run(self, folder: &Path, contract: &Path, global: &Global) -> Result<Exit> {
        let remote = Remote::parse(&self.remote, false, &variable)?;
        let store = Store::open(folder, &Stderr)?;
        if store.snapshots()?.is_empty() {
            let message = format!("the store {} has no snapshot to push", folder.display());
            return Err(Error::could_not_run(message).hint("`retally verify` makes one"));
        }
        let contract = contract.exists().then(|| read_contract(contract)).transpose()?;
        let may_leave = |id: Blake3, manifest: &Manifest| {
            let Some(contract) = &contract else { return Ok(true) };
            let Some(name) = exposed_input(contract, &store, manifest)? else { return Ok(true) };
            console::warn(&format!(
                "snapshot {} stays here: it was made before input `{name}` became private",
                id.short()
            ));
            Ok(false)
        };
        summarize("Pushed", &remote.push(&store, &may_leave, &Stderr)?, global)
    }
}

impl Pull {
    pub(super) fn run(self, folder: &Path, global: &Global) -> Result<Exit> {
        let remote = Remote::parse(&self.remote, self.no_sign_request, &variable)?;
        summarize("Pulled", &remote.pull(|| Store::create(folder, &Stderr), &Stderr)?, global)
    }
}

fn summarize(verb: &str, moved: &Moved, global: &Global) -> Result<Exit> {
    let count = |is: fn(&&Item) -> bool| moved.items.keys().filter(is).count();
    let objects = count(|item| matches!(item, Item::Object(_)));
    let snapshots = count(|item| matches!(item, Item::Snapshot(_)));
    let reports = count(|item| matches!(item, Item::Report { .. }));
    let bytes: u64 = moved.items.values().sum();
    let faults: Vec<&str> = moved.faults.iter().map(|fault| fault.message.as_str()).collect();
    if global.json {
        console::json(&json!({
            "objects": objects, "snapshots": snapshots, "reports": reports, "bytes": bytes,
            "faults": faults,
        }))?;
    } else if moved.items.is_empty() && faults.is_empty() {
        console::line("Already up to date.")?;
    } else {
        let [objects, snapshots, reports, bytes] = [
            (objects, "object"),
            (snapshots, "snapshot"),
            (reports, "report"),
            (bytes as usize, "byte"),
        ]
        .map(|(count, noun)| counted(count, noun));
        console::line(&format!("{verb} {snapshots}, {reports} and {objects}: {bytes}."))?;
    }
    if faults.is_empty() {
        return Ok(Exit::Holds);
    }
    let error = Error::does_not_hold(faults.join("\n")).hint(
        "what needs these stayed behind; delete a damaged file, then verify the originals or push \
         from a sound store",
    );
    console::error(&error, false);
    Ok(Exit::DoesNotHold)
}

fn read_contract(path: &Path) -> Result<Contract> {
    let snapshot = Snapshot::of_contract(path)?;
    Contract::parse(snapshot.contract_name(), snapshot.contract_bytes())
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
