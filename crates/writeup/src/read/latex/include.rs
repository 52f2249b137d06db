//! Other files: those that `\input` and its kin name, and the packages beside the document.
//!
//! A package is read only for its definitions. One that is not beside the document is TeX's own.

use std::collections::{HashMap, HashSet};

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
    /// The files that were read as packages.
    package_files: HashSet<usize>,
    /// The packages that are being read, outermost first.
    open: Vec<Package>,
    /// The options passed to each package. The class's, which all get, have an empty name.
    passed: HashMap<String, Vec<String>>,
    /// What `\AtBeginDocument` has put off.
    hooks: Vec<Cursor>,
}

struct Package {
    chosen: Vec<String>,
    /// The code of each option that it has declared.
    declared: Vec<(String, Cursor)>,
}

impl Inclusion {
    pub fn is_in_package(&self) -> bool {
        !self.open.is_empty()
    }
}

impl Reader<'_, '_> {
    pub(super) fn include(&mut self, command: &str, site: &Cursor) -> Result<()> {
        self.input.eat("*");
        let imports = command.ends_with("import") || command.ends_with("from");
        let defined = if command == "CatchFileDef" { self.defined_name()? } else { String::new() };
        let options = self.titled_options()?;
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
    /// folder that was imported.
    fn find(&mut self, name: &str) -> Result<Option<Cursor>> {
        let is_package = self.inclusion.is_in_package();
        let Some(files) = self.files.as_mut().filter(|_| !name.is_empty()) else { return Ok(None) };
        for folder in self.inclusion.folders.iter().rev().map(String::as_str).chain([""]) {
            let path = files.beside(0, &format!("{folder}{name}"));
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
                    self.inclusion.package_files.extend(is_package.then_some(file));
                    return Ok(Some(whole));
                }
            }
        }
        Ok(None)
    }

    fn read_file(&mut self, mut file: Cursor, site: &Cursor) -> Result<()> {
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
        }
    }

    /// Whether the input ends where a file of the document's own does.
    pub(super) fn is_reading_document_file(&self) -> bool {
        self.files.is_some()
            && !self.inclusion.is_in_package()
            && self.input.is_reading(self.inclusion.height)
    }

    pub(super) fn is_package(&self, cursor: &Cursor) -> bool {
        self.inclusion.package_files.contains(&cursor.file)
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

    /// `\usepackage` and `\documentclass`, and the commands by which a package takes its options.
    pub(super) fn package_command(&mut self, command: &str, site: &Cursor) -> Result<()> {
        let is_starred = self.input.eat("*");
        match command {
            "AtBeginDocument" => self.inclusion.hooks.push(self.input.argument()),
            "DeclareOption" => {
                let name = if is_starred { String::new() } else { self.spelled_argument()? };
                let code = self.input.argument();
                if let Some(package) = self.inclusion.open.last_mut().filter(|_| !is_starred) {
                    package.declared.push((name, code));
                }
            }
            "ExecuteOptions" | "ProcessOptions" => {
                let named = (command == "ExecuteOptions").then(|| keys(self.input.argument()));
                let Some(package) = self.inclusion.open.last() else { return Ok(()) };
                let chosen = named.as_ref().unwrap_or(&package.chosen);
                self.input.steps += package.declared.len() * chosen.len();
                let options = package.declared.iter().filter(|(name, _)| chosen.contains(name));
                let code: Vec<_> = options.map(|(_, code)| code.clone()).collect();
                code.into_iter().try_for_each(|code| self.read(code))?;
            }
            "PassOptionsToPackage" => {
                let options = keys(self.input.argument());
                let package = self.spelled_argument()?;
                self.inclusion.passed.entry(package).or_default().extend(options);
            }
            _ => {
                let options = self.input.leading_option().unwrap_or(site.end());
                let is_class = command.to_lowercase().contains("class");
                if command == "documentclass" {
                    self.inclusion.passed.insert(String::new(), keys(options.clone()));
                }
                for name in self.spelled_argument()?.split(',').map(str::trim) {
                    if name == "siunitx" {
                        self.style.numbers = self.number_style(Some(options.clone()))?;
                    } else {
                        let path = format!("{name}.{}", if is_class { "cls" } else { "sty" });
                        self.read_package(name, &path, keys(options.clone()), site)?;
                    }
                }
                self.input.option();
            }
        }
        Ok(())
    }

    fn read_package(
        &mut self,
        name: &str,
        path: &str,
        mut chosen: Vec<String>,
        site: &Cursor,
    ) -> Result<()> {
        let passed = ["", name].into_iter().filter_map(|name| self.inclusion.passed.get(name));
        chosen.extend(passed.flatten().cloned());
        self.input.steps += chosen.len();
        let known = self.inclusion.package_files.len();
        self.in_package(chosen, |reader| match reader.find(path)? {
            // A package is loaded once.
            Some(file) if reader.inclusion.package_files.len() > known => {
                reader.read_file(file, site)
            }
            _ => Ok(()),
        })
    }

    /// Reads a package's code, which prints nothing and leaves nothing open.
    fn in_package(
        &mut self,
        chosen: Vec<String>,
        read: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (groups, conditionals) = (self.groups.len(), self.conditionals.len());
        let was_muted = std::mem::replace(&mut self.scribe.muted, true);
        self.inclusion.open.push(Package { chosen, declared: Vec::new() });
        read(self)?;
        self.inclusion.open.pop();
        self.close_groups(groups);
        self.conditionals.truncate(conditionals);
        (self.scribe.muted, self.style.is_math) = (was_muted, false);
        Ok(())
    }

    pub(super) fn begin_document(&mut self) -> Result<()> {
        for hook in std::mem::take(&mut self.inclusion.hooks) {
            self.in_package(Vec::new(), |reader| reader.read(hook))?;
        }
        (self.scribe.muted, self.style.is_math) = (false, false);
        self.block(BlockKind::Paragraph);
        Ok(())
    }
}

fn keys(options: Cursor) -> Vec<String> {
    options.pairs().into_iter().map(|(key, _)| key).collect()
}
