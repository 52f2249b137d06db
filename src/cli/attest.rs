//! `sign`, and the signing that `verify --sign` does.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Exit, Global, console};
use retally_base::error::{Error, IoContext, Result};
use retally_report::attest::{self, Key};
use retally_verify::judge::Verdict;
use retally_verify::report::Report;

/// Sign a JSON report with an OpenSSH key
#[derive(clap::Args)]
#[command(after_help = "\
The signature goes in REPORT.KEYID.sig, so several people can sign one report.
For a key in an agent, give its .pub file: retally prints the ssh-keygen command to run.")]
pub struct Sign {
    /// A report written by `verify --report FILE.json`
    report: PathBuf,
    /// An OpenSSH private key file, such as ~/.ssh/id_ed25519
    #[arg(long)]
    key: PathBuf,
}

impl Sign {
    pub(super) fn run(self, global: &Global) -> Result<Exit> {
        let bytes = fs::read(&self.report).cannot("read", &self.report)?;
        let report = Report::parse(&bytes, &self.report.display().to_string())?;
        if report.verdict != Verdict::Confirmed {
            console::warn(&format!("the verdict of this report is {}", report.verdict));
        }
        let (path, fingerprint) = sign(&unlock(&self.key)?, &self.report, &bytes)?;
        if global.json {
            let signature = path.display().to_string();
            console::json(&json!({ "signature": signature, "fingerprint": fingerprint }))?;
        }
        Ok(Exit::Holds)
    }
}

/// Opens a key, and asks for its passphrase if it has one.
pub(super) fn unlock(path: &Path) -> Result<Key> {
    Key::open(path, || {
        let name = retally_base::text::printable(&path.to_string_lossy()).into_owned();
        let given = match io::stdin().is_terminal() {
            true => rpassword::prompt_password(format!("Passphrase for {name}: ")).ok(),
            false => io::stdin().lines().next().and_then(Result::ok),
        };
        given.ok_or_else(|| {
            Error::could_not_run(format!("{name} has a passphrase, and none was given")).hint(
                "run this in a terminal, put the passphrase on stdin, or give the .pub file of a \
                 key in an agent to get the `ssh-keygen -Y sign -n retally` command",
            )
        })
    })
}

/// Signs `bytes`, which the file `report` holds. Returns the signature's path and the fingerprint.
pub(super) fn sign(key: &Key, report: &Path, bytes: &[u8]) -> Result<(PathBuf, String)> {
    let (path, key) = key.sign(report, bytes)?;
    let fingerprint = attest::fingerprint(&key);
    console::note(&format!("signed with {fingerprint}: {}", path.display()));
    Ok((path, fingerprint))
}
