//! The files that `\input` and its kin name.

use retally_base::error::{Error, Result};

use super::Reader;
use super::cursor::Cursor;
use crate::prose::BlockKind;
use crate::read::plain::{self, Borders, Joined, Passage};
use crate::source::SourceFile;

#[derive(Default)]
pub struct Inclusion {
    /// Where the file that is being read stands in the input.
    height: usize,
    /// The folders that `\import` and `\subfile` have entered, from the main file's.
    folders: Vec<String>,
}

impl Reader<'_, '_> {
    pub(super) fn include(&mut self, command: &str, site: &Cursor) -> Result<()> {
        self.input.eat("*");
        let imports = command.ends_with("import") || command.ends_with("from");
        let defined = if command == "CatchFileDef" { self.defined_name()? } else { String::new() };
        let options = self.settings()?;
        self.input.skip_options();
        let mut folder = if imports { self.spelled_argument()? } else { String::new() };
        if imports && command.starts_with("sub") {
            folder.insert_str(0, self.inclusion.folders.last().map_or("", String::as_str));
        }
        if !folder.is_empty() && !folder.ends_with('/') {
            folder.push('/');
        }
        let name = folder + &self.included_name()?;
        let is_listing = command.to_lowercase().contains("verbatim") || command.starts_with("lst");
        // The lines that such an option leaves out would be taken for printed.
        if is_listing && options.iter().any(|(key, _)| key.contains("line")) {
            return Ok(());
        }
        let found = self.find(&name)?;
        if command == "InputIfFileExists" {
            let (before, otherwise) = (self.input.argument(), self.input.argument());
            self.read(if found.is_some() { before } else { otherwise })?;
        }
        let Some(file) = found else {
            // A preamble also loads files that come with TeX, and a quote loads none.
            let may_be_absent = is_listing
                || ["InputIfFileExists", "@input"].contains(&command)
                || self.scribe.muted
                || self.files.is_none()
                || self.undecided().is_some();
            let message = format!("{} includes {name}, which is absent", self.place(site));
            return if may_be_absent { Ok(()) } else { Err(Error::does_not_hold(message)) };
        };
        if is_listing {
            self.scribe.file = file.file;
            plain::code(self.scribe, file.source(), file.span());
            self.block(BlockKind::Paragraph);
        } else if command.starts_with("csv") {
            self.csv_table(&file, &options);
        } else if command == "CatchFileDef" {
            self.input.argument();
            let meaning = self.macro_of(Some(Vec::new()), file, site);
            self.assign(&defined, meaning, None);
        } else {
            let enters = imports || command == "subfile";
            let folder = name.rfind('/').map_or("", |slash| &name[..=slash]);
            self.inclusion.folders.extend(enters.then(|| folder.to_string()));
            self.read_file(file, site)?;
            self.inclusion.folders.pop_if(|_| enters);
        }
        Ok(())
    }

    fn csv_table(&mut self, file: &Cursor, options: &[(String, Cursor)]) {
        let separator = options.iter().find(|(key, _)| key == "separator");
        let delimiter = match separator.map(|(_, value)| value.word()) {
            Some("semicolon") => ';',
            Some("tab") => '\t',
            Some("pipe") => '|',
            _ => ',',
        };
        let Some(files) = &self.files else { return };
        let rows = plain::records(&Passage::whole(files, file.file).lines(), delimiter, '"');
        let write = |scribe: &mut _, lines: &[Passage]| Joined::of(lines).write_all(scribe);
        let table = plain::write_table(self.scribe, &rows, Borders::Bars, write);
        let table = self.scribe.add_table(table);
        self.add_table(table);
        self.block(BlockKind::Paragraph);
    }

    /// Takes `{name}`, or the bare name that TeX's own `\input` accepts.
    fn included_name(&mut self) -> Result<String> {
        self.input.skip_blanks();
        let top = self.input.top();
        let name = match top.rest().starts_with('{') {
            true => top.argument(),
            false => {
                let bare = top.skip_while(|c| !c.is_whitespace() && !"\\%}".contains(c));
                top.part(bare)
            }
        };
        Ok(self.spell(name)?.trim_matches('"').to_string())
    }

    /// Takes the name in `\IfFileExists`. A picture, or a package that TeX may have, is not looked for.
    pub(super) fn file_exists(&mut self) -> Result<Option<bool>> {
        let name = self.included_name()?;
        let extension = name.rsplit_once('.').map(|(_, end)| end).filter(|end| !end.contains('/'));
        Ok(match extension {
            None | Some("tex" | "txt" | "csv") if self.files.is_some() => {
                Some(self.find(&name)?.is_some())
            }
            _ => None,
        })
    }

    /// As in LaTeX, a name is relative to the main file, whichever file gives it, or else to a
    /// folder that was imported. Failing that it is relative to a folder above, where the project
    /// may be compiled.
    pub(super) fn find(&mut self, name: &str) -> Result<Option<Cursor>> {
        let is_package = self.packages.is_reading();
        let Some(files) = self.files.as_mut().filter(|_| !name.is_empty()) else { return Ok(None) };
        let folders = self.inclusion.folders.iter().rev().map(String::as_str).chain([""]);
        let beside = folders.map(|folder| files.beside(0, &format!("{folder}{name}")));
        let is_downward = !is_package && !name.starts_with(['/', '.']) && name.contains('/');
        let above = files.folders_above().into_iter().rev().skip(1).filter(|_| is_downward);
        for path in Vec::from_iter(beside.chain(above.map(|folder| format!("{folder}{name}")))) {
            let is_whole = [".tex", ".sty", ".cls"].iter().any(|end| path.ends_with(end));
            for path in (!is_whole).then(|| format!("{path}.tex")).into_iter().chain([path]) {
                let known = files.sources.len();
                let file = if is_package {
                    files.load_with(&path, SourceFile::decode_leniently)?
                } else {
                    files.load(&path)?
                };
                // A look for a file costs as much as many macros.
                self.input.steps += 100;
                if let Some(file) = file {
                    let whole = Cursor::over(file, files.sources[file].text.clone());
                    self.source_bytes += if file < known { 0 } else { whole.rest().len() };
                    self.packages.files.extend(is_package.then_some(file));
                    return Ok(Some(whole));
                }
            }
        }
        Ok(None)
    }

    pub(super) fn read_file(&mut self, mut file: Cursor, site: &Cursor) -> Result<()> {
        let place = self.place(site);
        self.files.as_mut().map_or(Ok(()), |files| files.enter(file.file, &place))?;
        file.doubt = site.doubt.clone();
        let outer = std::mem::replace(&mut self.inclusion.height, self.input.height());
        self.read(file)?;
        self.inclusion.height = outer;
        self.files.iter_mut().for_each(|files| files.leave());
        Ok(())
    }

    /// `\end{document}`, or `\endinput`, which lets its line finish.
    pub(super) fn end_file(&mut self, after_line: bool) {
        if self.undecided().is_none() {
            let file = self.input.at_height(self.inclusion.height);
            let line = file.rest().find(['\n', '\r']).unwrap_or(file.rest().len());
            file.truncate(if after_line { line } else { 0 });
            self.input.bytes += line;
        }
    }

    /// Whether the input ends where a file of the document's own does.
    pub(super) fn is_reading_document_file(&self) -> bool {
        self.files.is_some()
            && !self.packages.is_reading()
            && self.input.is_reading(self.inclusion.height)
    }

    pub(super) fn is_package(&self, cursor: &Cursor) -> bool {
        self.packages.files.contains(&cursor.file)
    }

    /// What `\jobname` prints, or else `\currfiledir`.
    pub(super) fn file_name(&self, is_job: bool, site: &Cursor) -> String {
        let Some(files) = &self.files else { return String::new() };
        let (main, own) = (&files.sources[0].path, &files.sources[site.file].path);
        let folder = |path: &str| path.rfind('/').map_or(0, |slash| slash + 1);
        let name = match is_job {
            true => main[folder(main)..].rsplit_once('.').map(|(stem, _)| stem),
            false => own[..folder(own)].strip_prefix(&main[..folder(main)]),
        };
        name.unwrap_or_default().to_string()
    }
}
