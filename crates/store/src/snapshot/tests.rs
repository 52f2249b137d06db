//! The digests that `docs/store.md` publishes, and what no run of the binary can show cheaply.

use std::fs;

use super::*;
use crate::Blob;
use retally_base::digest::Sha256;
use retally_base::progress::Silent;
use retally_contract::Contract;

// Each was worked out with `sha256sum`, `b3sum` and `printf`, by the recipes in `docs/store.md`.
const FOLDER_SHA256: &str = "a5b3d927772b6e174ebf9ecb920b7c5ef6e59aef1c38e1ff24d8457e7736e625";
const FOLDER_BLAKE3: &str = "35523c0cf770238c124bdc28471d670e60f2b4acbfc0ac865f37740211e945c3";
const SEAL: &str = "0c6a70aba3290978cef82e03d9155de82e0e870e164c8414252a976c9559223a";
const SNAPSHOT: &str = "0ddf6849e07e4b4b9d047a95155f4dda385e4bb6914f95744966e4f46064022a";

fn folder_of(files: &[(&str, &str)]) -> tempfile::TempDir {
    let scratch = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = scratch.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    scratch
}

fn held(contract: &Path, budget: &Budget) -> Result<(Snapshot, HeldInput)> {
    let mut snapshot = Snapshot::of_contract(contract)?;
    let contract = Contract::parse(snapshot.contract_name(), snapshot.contract_bytes())?;
    let request =
        Request { needs: &|_| true, keep: &|_| true, overrides: &[], budget, progress: &Silent };
    let held = snapshot.hold(&Plan::new(&contract)?, &request)?.swap_remove("d").unwrap();
    Ok((snapshot, held))
}

#[test]
fn the_published_vectors_hold() {
    let contract =
        format!("format = 1\n[inputs.d]\npath = \"data\"\nsha256 = \"{FOLDER_SHA256}\"\n");
    let files = [("data/a.txt", "one\n"), ("data/a/b.txt", "two\n"), ("data/.hidden", "")];
    let scratch = folder_of(&[&files[..], &[("retally.toml", &contract)]].concat());
    let (snapshot, held) = held(&scratch.path().join("retally.toml"), &Budget::default()).unwrap();
    assert_eq!(held.status, Status::Ok);
    assert_eq!(held.blake3.unwrap().to_string(), FOLDER_BLAKE3);
    assert_eq!(snapshot.finish().unwrap().id.to_string(), SNAPSHOT);
    let mut salt = [0; 32];
    salt[31] = 7;
    assert_eq!(seal::commitment(salt, Sha256::of(b"one\n")).to_string(), SEAL);
    let docs = include_str!("../../../../docs/store.md");
    assert!([FOLDER_SHA256, FOLDER_BLAKE3, SEAL, SNAPSHOT].iter().all(|hex| docs.contains(hex)));
}

#[test]
fn packs_end_where_the_names_say() {
    // Of the names 000 to 599, `b3sum` gives a hash that starts with 00 to 031, 145 and 160.
    let names: Vec<String> = (0..600).map(|number| format!("d/{number:03}")).collect();
    let mut files: Vec<_> = names.iter().map(|name| (name.as_str(), "x")).collect();
    files.push(("c.toml", "format = 1\n[inputs.d]\npath = 'd'\n"));
    let scratch = folder_of(&files);
    let (snapshot, _) = held(&scratch.path().join("c.toml"), &Budget::default()).unwrap();
    let parts = &snapshot.deposits["d"].0.input.folder.as_ref().unwrap().parts;
    assert_eq!(*parts, [32, 114, 15, 439].map(|count| Blob::of(&vec![b'x'; count])));
}

#[test]
fn a_folder_is_the_same_however_its_path_is_spelled() {
    let scratch = folder_of(&[("d/a.txt", "one\n"), ("d/a/b.txt", "two\n"), ("d/.hidden", "")]);
    std::os::unix::fs::symlink("d", scratch.path().join("link")).unwrap();
    for spelling in ["d", "d/", "d//", "./d/.", "d/a/..", "link", "link/"] {
        let hashes = hash_path(&scratch.path().join(spelling), &[], true, &Silent).unwrap();
        assert_eq!(hashes.unwrap().sha256.unwrap().to_string(), FOLDER_SHA256, "{spelling}");
    }
}

#[test]
fn only_the_bytes_that_are_handed_on_stay_charged() {
    let contract = "format = 1\n[inputs.d]\npath = 'd'\nfiles = '*.csv'\n";
    let wrong = format!("{contract}blake3 = '{FOLDER_BLAKE3}'\n");
    let files = [("d/a.csv", "x\n1\n"), ("d/deep/b.csv", "x\n22\n"), ("d/c.bin", "123456789")];
    let scratch = folder_of(&[&files[..], &[("ok.toml", contract), ("no.toml", &wrong)]].concat());
    let budget = Budget::new(Some(7), None);
    let (_, changed) = held(&scratch.path().join("no.toml"), &budget).unwrap();
    assert_eq!((changed.status, changed.files.len(), budget.remaining()), (Status::Changed, 0, 7));
    let (_, good) = held(&scratch.path().join("ok.toml"), &budget).unwrap();
    assert_eq!((good.files[0].member.as_deref(), budget.remaining()), (Some("a.csv"), 3));
    let refusal = held(&scratch.path().join("ok.toml"), &budget).err().unwrap();
    assert!(refusal.to_string().contains("--max-memory"), "{refusal}");
}
