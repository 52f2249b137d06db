//! Chooses the analysis scripts among a folder's files, and reads them.

use rayon::prelude::*;

use super::Listed;
use crate::suggest::page::Page;
use crate::suggest::scripts::Script;
use crate::suggest::words::has_word;
use retally_base::files;
use retally_store::snapshot::Root;

const MOST_SCRIPTS: usize = 200;
/// A notebook is mostly its pictures.
const MOST_BYTES: u64 = 500 << 10;
const MOST_NOTEBOOK_BYTES: u64 = 8 << 20;
/// Such folders hold other people's code, and tests.
const FOREIGN: &str = "ado test tests vendor packrat";

/// In the order of their paths, which is often that in which they run. One that cannot be read is
/// only a hint the fewer.
pub fn read_scripts(root: &Root, all: &[Listed], pages: &[Page]) -> Vec<Script> {
    let is_script = |file: &&Listed| {
        Script::EXTENSIONS.contains(&&*file.extension()) && !has_word(&file.path, FOREIGN)
    };
    let mut chosen: Vec<&Listed> = all.iter().filter(is_script).collect();
    chosen.sort_by_key(|file| file.depth());
    chosen.truncate(MOST_SCRIPTS);
    chosen.sort_by_key(|file| &file.path);
    let read = |file: &&Listed| {
        let most = if file.extension() == "ipynb" { MOST_NOTEBOOK_BYTES } else { MOST_BYTES };
        let bytes = files::read_at_most(&root.confine(&file.path).ok()?, most).ok()??;
        Some(Script::parse(&file.extension(), &String::from_utf8_lossy(&bytes)))
    };
    let printouts = pages.par_iter().map(|page| Script::of_printout(page.writeup.text()));
    chosen.par_iter().filter_map(read).chain(printouts).collect()
}
