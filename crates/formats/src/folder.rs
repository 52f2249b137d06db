//! Which files of a folder hold its rows, and the columns that their paths give.

use globset::{GlobBuilder, GlobMatcher};
use percent_encoding::percent_decode_str;
use retally_base::error::{Error, Result};
use retally_base::text::counted;

use crate::block::Block;
use crate::cells::Cells;
use crate::context::FileContext;
use crate::{File, ReadOptions, lakehouse};

/// The files to read, each with its whole path, and notes on those that are left out.
pub fn data_files(mut files: Vec<File>, options: &ReadOptions) -> Result<(Vec<File>, Vec<String>)> {
    let mut notes = Vec::new();
    if let Some(folder) = files.first().filter(|it| it.member.is_some()).map(|it| it.path.clone()) {
        let selection = options.files.as_deref().and_then(Selection::new);
        let matches = |name: &str| selection.as_ref().is_some_and(|it| it.glob.is_match(name));
        let is_data = |name: &str| selection.as_ref().is_some_and(|it| it.takes(name));
        let removed = lakehouse::removed_files(&folder, &files, &is_data)?;
        let name = |file: &File| file.member.clone().unwrap_or_default();
        let hidden = files.iter().map(name).filter(|it| matches(it) && !is_data(it)).count();
        files.retain(|file| is_data(&name(file)) && !removed.contains(&name(file)));
        for file in &mut files {
            file.path = format!("{}/{}", folder.trim_end_matches('/'), name(file));
        }
        let left_out = [
            (hidden, "hidden or temporary", "; to read one, spell it out in `files`"),
            (removed.len(), "removed", ", as the Delta table's log says"),
        ];
        for (count, kind, rest) in left_out.into_iter().filter(|(count, ..)| *count > 0) {
            notes.push(format!("left out {}{rest}", counted(count, &format!("{kind} file"))));
        }
    }
    if files.is_empty() {
        return Err(Error::does_not_hold("the folder has no file to read").hint(
            "set `files` to a glob that matches some, such as \"**/*.csv\"; a hidden name matches \
             only if it is spelled out",
        ));
    }
    Ok((files, notes))
}

/// An input's `files`, in which a wildcard does not match what tools hide.
struct Selection {
    glob: GlobMatcher,
    /// The steps of the glob that name something hidden.
    hidden_steps: Vec<GlobMatcher>,
}

impl Selection {
    fn new(files: &str) -> Option<Self> {
        let compile = |glob: &str| {
            Some(GlobBuilder::new(glob).literal_separator(true).build().ok()?.compile_matcher())
        };
        let hidden = files.split('/').filter(|step| step.split(['{', ',', '}']).any(is_hidden));
        Some(Self { glob: compile(files)?, hidden_steps: hidden.filter_map(compile).collect() })
    }

    fn takes(&self, name: &str) -> bool {
        let is_spelled_out = |step| self.hidden_steps.iter().any(|glob| glob.is_match(step));
        self.glob.is_match(name) && name.split('/').filter(|it| is_hidden(it)).all(is_spelled_out)
    }
}

/// Dot files, Office's lock files, and the working folders of macOS's zip, Spark and Delta Lake.
fn is_hidden(name: &str) -> bool {
    name.starts_with('.')
        || name.starts_with("~$")
        || ["__MACOSX", "_temporary", "_delta_log", "_change_data"].contains(&name)
}

/// Gives a file a column for each folder above it that is named `column=value`, as Hive, Spark
/// and pyarrow partition a table. A column that the file has itself is left as it is.
pub fn add_partition_columns(block: &mut Block, context: &FileContext) {
    const NO_VALUE: &str = "__HIVE_DEFAULT_PARTITION__";
    let folders = context.member.iter().flat_map(|member| member.rsplit('/').skip(1));
    let partitions = folders.filter_map(|folder| folder.split_once('='));
    let mut partitions: Vec<_> = partitions.filter(|(name, _)| !name.is_empty()).collect();
    partitions.reverse();
    for (name, value) in partitions {
        let [name, value] = [name, value].map(|text| percent_decode_str(text).decode_utf8_lossy());
        let (known, rows) = (block.columns.len(), block.rows);
        let index = block.column(&name);
        if let Some(cells) = block.columns[index].cells.as_mut().filter(|_| index == known)
            && !matches!(&*value, "" | NO_VALUE)
        {
            *cells = Cells::repeating(&value, rows);
        }
    }
}
