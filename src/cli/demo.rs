//! `demo`.

use std::fs;
use std::path::{Path, PathBuf};

use super::verify::{self, StudyFiles};
use super::{Exit, Global, console};
use retally_base::error::{Error, IoContext, Result};
use retally_base::files;
use retally_store::durable::Destination;

const FILES: [(&str, &str); 3] = [
    ("results.csv", include_str!("demo/results.csv")),
    ("post.md", include_str!("demo/post.md")),
    ("retally.toml", include_str!("demo/retally.toml")),
];

const NEXT_STEPS: &str = "\
Go to that folder, and try:
  retally verify --report report.html   See the write-up with each figure marked
  retally explain retally.toml gain     See how one claim is recomputed
  retally verify                        After changing 77.1 in post.md, see it caught
  retally update                        Put the figure right again
To start on your own files: retally init results.csv post.md";

/// Write a small example on synthetic data, and verify it
#[derive(clap::Args)]
pub struct Demo {
    /// The folder to write it in
    #[arg(value_name = "DIR", default_value = "retally-demo")]
    folder: PathBuf,
}

impl Demo {
    pub(super) fn run(self, global: &Global) -> Result<Exit> {
        write(&self.folder)?;
        let kept = StudyFiles::at(&self.folder.join("retally.toml")).verify(global, &[])?;
        console::print(&if global.json {
            kept.json
        } else {
            retally_report::terminal(&kept.report)
        })?;
        if !global.json {
            let folder = self.folder.display();
            console::line("")?;
            console::line(&format!(
                "A write-up, its synthetic data and a contract are in {folder}"
            ))?;
            console::print(&format!("{NEXT_STEPS}\n"))?;
        }
        Ok(verify::exit(kept.report.verdict, false))
    }
}

/// Writes nothing if a file is there with other contents.
fn write(folder: &Path) -> Result<()> {
    let mut missing = Vec::new();
    for (name, text) in FILES {
        let path = folder.join(name);
        match files::unless_absent(fs::read(&path)).cannot("read", &path)? {
            None => missing.push((path, text)),
            Some(found) if found == text.as_bytes() => {}
            Some(_) => {
                let message = format!("{} is there already, and is not the demo's", path.display());
                return Err(
                    Error::could_not_run(message).hint("name a new folder: retally demo DIR")
                );
            }
        }
    }
    missing.iter().try_for_each(|(path, text)| Destination::vacant(path)?.write(text.as_bytes()))
}
