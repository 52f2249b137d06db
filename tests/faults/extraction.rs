//! `extract`, on the frozen project of format 1.

use std::fs;
use std::path::{Path, PathBuf};

use super::trial::{STORE, Trial};
use retally_base::error::Result;
use retally_base::progress::Silent;
use retally_contract::Contract;
use retally_extract::{self as extract, Job, Options, Site, Split};
use retally_formats::{self as formats, File, Wanted};
use retally_store::Store;
use retally_store::snapshot::Root;

#[test]
fn extract_survives() {
    Trial::new(project, |root| run(root, &[])).survives_every_fault("extract");
}

#[test]
fn a_merge_survives() {
    let prepare = |root: &Path| {
        project(root);
        run(root, &[]).unwrap();
        fs::rename(root.join("arrays"), root.join("shard")).unwrap();
    };
    Trial::new(prepare, |root| run(root, &[root.join("shard")])).survives_every_fault("merge");
}

fn project(root: &Path) {
    let frozen = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/format-1/extraction");
    Store::create(&root.join(STORE), &Silent).unwrap();
    fs::create_dir(root.join("saved")).unwrap();
    for name in ["retally.toml", "rows.csv", "worker.sh", "saved/0.npz", "saved/1.npz"] {
        fs::copy(frozen.join(name), root.join(name)).unwrap();
    }
}

fn run(root: &Path, reuse: &[PathBuf]) -> Result<()> {
    let read = |name| fs::read(root.join(name)).unwrap();
    let (contract, root) =
        (&Contract::parse("retally.toml", &read("retally.toml"))?, &Root::at(root)?);
    #[expect(clippy::disallowed_methods, reason = "these are the frozen sample's own rows")]
    let rows = vec![File::vouch_for("rows.csv", None, read("rows.csv"))];
    let all = Wanted { all: true, ..Wanted::default() };
    let (table, _) = formats::read(rows, &contract.inputs["rows"].read, &all, &Default::default())?;
    let job = Job::new(Site { contract, root }, "arrays")?;
    let splits = [Split::new("rows", &table, job.extraction.chunk_rows)?];
    let options = Options {
        jobs: 1,
        repair: false,
        reuse,
        shard: None,
        private: false,
        readers: Default::default(),
        echo: None,
        progress: &Silent,
    };
    extract::extract(&job, &splits, &job.output()?, &options).map(drop)
}
