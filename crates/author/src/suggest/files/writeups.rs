//! Chooses the write-ups among a folder's files, and reads them.

use std::collections::HashSet;

use rayon::prelude::*;

use super::{Left, Listed};
use crate::suggest::page::Page;
use crate::suggest::words::has_word;
use retally_base::error::{Error, IoContext, Result};
use retally_base::files::{self, unless_absent};
use retally_base::limits::{TEXT_BYTES, WRITEUP_FILE_BYTES};
use retally_base::progress::{Progress, Unit};
use retally_store::snapshot::Root;
use retally_writeup::Writeup;

const MOST_WRITEUPS: usize = 60;
/// A LaTeX file of up to this size, such as one table, counts as a fifth of one.
const FRAGMENT_BYTES: u64 = 8 << 10;
const MOST_RENDERED: usize = 12;
/// A file that was not named is left out if it is larger.
const MOST_BYTES: u64 = 30 << 20;
const MOST_FIGURES: usize = 20_000;
/// Past the likeliest write-up, others are searched while all have at most so many figures.
const ALL_FIGURES: usize = 5_000;

/// A rendering with so many long figures that its source lacks is searched too.
const FEWEST_ADDED: usize = 12;
const PAPER_FIGURES: usize = 100;
const LIKELY: &str = "paper main manuscript preprint article report result results benchmark benchmarks readme \
    analysis findings evaluation table tables leaderboard thesis";
const NEVER: &str = "license licence copying changelog changes history news contributing conduct security \
    authors notice citation todo";
const PICTURES: &str = "fig figs figure figures img images plot plots";
/// Formats that are usually made from another.
const RENDERED: [&str; 5] = ["pdf", "docx", "html", "htm", "xhtml"];
/// In a folder these are mostly logs and data.
const PLAIN: [&str; 4] = ["txt", "text", "log", ""];

pub struct Writeups {
    /// The likeliest first.
    pub pages: Vec<Page>,
    /// The paths of those that repeat one of the pages.
    pub renderings: Vec<String>,
}

/// `files` are those that are not data.
pub fn read_writeups(
    root: &Root,
    files: &[&Listed],
    decimal: char,
    left: &mut Vec<Left>,
    progress: &dyn Progress,
) -> Writeups {
    let is_rendered = |file: &Listed| RENDERED.contains(&&*file.extension());
    let is_writeup = |file: &&Listed| {
        let is_picture = is_rendered(file) && has_word(&file.path, PICTURES);
        let is_likely =
            !PLAIN.contains(&&*file.extension()) && !has_word(file.name(), NEVER) && !is_picture;
        Writeup::reads(&file.path) && !file.extension().is_empty() && (file.is_named || is_likely)
    };
    let mut chosen: Vec<&Listed> = files.iter().copied().filter(is_writeup).collect();
    chosen.sort_by_key(|file| {
        (!file.is_named, file.depth() + 2 * usize::from(!has_word(&file.path, LIKELY)))
    });
    let (mut fifths, mut rendered, all) = (0, 0, chosen.len());
    chosen.retain(|file| {
        rendered += usize::from(is_rendered(file));
        let has_room =
            fifths < 5 * MOST_WRITEUPS && (rendered <= MOST_RENDERED || !is_rendered(file));
        let is_fragment = file.extension() == "tex" && file.size <= FRAGMENT_BYTES;
        fifths += usize::from(has_room) * if is_fragment { 1 } else { 5 };
        file.is_named || has_room
    });
    if chosen.len() < all {
        let path = retally_base::text::counted(all - chosen.len(), "more write-up");
        left.push(Left {
            path,
            why: "only the likeliest are read; name the others to search them".into(),
        });
    }
    // A source comes before what is made from it, and a paper before the notebooks behind it.
    chosen.sort_by_key(|file| (is_rendered(file), ["pdf", "ipynb"].contains(&&*file.extension())));
    let task = progress.start("Reading write-ups", Some(chosen.len() as u64), Unit::Items("files"));
    let read = |file: &&Listed| {
        let page = read(root, file, decimal).map(|writeup| Page::new(writeup, decimal));
        task.advance(1);
        page
    };
    let read: Vec<Result<Page>> = chosen.par_iter().map(read).collect();
    let included: HashSet<String> = read
        .iter()
        .flatten()
        .flat_map(|page| page.writeup.includes())
        .map(|(path, _)| path.into())
        .collect();
    let mut writeups = Writeups { pages: Vec::new(), renderings: Vec::new() };
    let (mut crowded, mut notebooks) = (Vec::new(), Vec::new());
    for (file, page) in
        chosen.into_iter().zip(read).filter(|(file, _)| !included.contains(&file.path))
    {
        match page {
            Err(why) => left.push(file.left(why)),
            Ok(page) if page.slots.len() > MOST_FIGURES && !file.is_named => {
                left.push(
                    file.left("it has too many figures for a write-up; name it to search it"),
                );
            }
            Ok(page) if is_rendered(file) && writeups.pages.iter().any(|it| repeats(&page, it)) => {
                writeups.renderings.push(file.path.clone());
            }
            Ok(_) if !file.is_named && file.extension() == "ipynb" && writeups.has_paper() => {
                notebooks.push(&*file.path)
            }
            Ok(page) if !file.is_named && !writeups.has_room_for(&page) => {
                crowded.push(&*file.path)
            }
            Ok(page) => {
                writeups.pages.extend((file.is_named || !page.slots.is_empty()).then_some(page))
            }
        }
    }
    let why =
        "the likelier write-ups have enough figures for one search; name the others to search them";
    left.extend(Left::of_writeups(&crowded, why));
    left.extend(Left::of_writeups(
        &notebooks,
        "beside a paper, notebooks are searched only if they are named",
    ));
    writeups
}

impl Writeups {
    fn has_paper(&self) -> bool {
        self.pages.iter().any(|it| it.writeup.path.ends_with(".tex") && it.counted >= PAPER_FIGURES)
    }

    fn has_room_for(&self, page: &Page) -> bool {
        let figures: usize = self.pages.iter().map(|it| it.counted).sum();
        self.pages.is_empty() || figures + page.counted <= ALL_FIGURES
    }
}

/// Whether most of the longer figures of a page are its source's too.
fn repeats(page: &Page, source: &Page) -> bool {
    let longer = |page: &Page| -> HashSet<u64> {
        let decimals =
            page.slots.iter().filter(|slot| slot.bits > 5.0 && slot.figure.half_unit < 0.5);
        decimals.map(|slot| slot.figure.value.to_bits()).collect()
    };
    let stem = |page: &Page| page.writeup.path.rsplit_once('.').map(|(stem, _)| stem.to_owned());
    let (own, other) = (longer(page), longer(source));
    let shared = own.intersection(&other).count();
    // Chunks of code add figures to what is knitted. A PDF has more only from its pictures.
    let is_pdf = page.writeup.path.to_ascii_lowercase().ends_with(".pdf");
    let adds_many = !is_pdf && own.len() - shared >= FEWEST_ADDED.max(own.len() / 4);
    let is_like = (stem(page) == stem(source) && 4 * other.len() >= own.len())
        || (shared >= 5 && 2 * shared >= own.len());
    is_like && !adds_many
}

fn read(root: &Root, file: &Listed, decimal: char) -> Result<Writeup> {
    let read = |path: &str, limit: u64| {
        let bytes = unless_absent(files::read_at_most(&root.confine(path)?, limit))
            .cannot("read", path.as_ref())?;
        let too_large = || Error::could_not_run(format!("{path} is too large for a write-up"));
        bytes.map(|bytes| bytes.ok_or_else(too_large)).transpose()
    };
    let bytes = read(&file.path, if file.is_named { WRITEUP_FILE_BYTES } else { MOST_BYTES })?
        .unwrap_or_default();
    Writeup::read(&file.path, &bytes, decimal, &mut |path| read(path, TEXT_BYTES as u64))
}
