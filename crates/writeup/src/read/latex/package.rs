//! The packages and classes beside the document. Those that are not beside it are TeX's own.
//!
//! A package is read only for its definitions, and prints nothing.

use std::collections::{HashMap, HashSet};

use retally_base::error::Result;

use super::Reader;
use super::cursor::Cursor;
use crate::prose::BlockKind;

#[derive(Default)]
pub struct Packages {
    /// The files that were read as packages.
    pub files: HashSet<usize>,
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

impl Packages {
    pub fn is_reading(&self) -> bool {
        !self.open.is_empty()
    }
}

impl Reader<'_, '_> {
    /// `\usepackage` and `\documentclass`, and the commands by which a package takes its options.
    pub(super) fn package_command(&mut self, command: &str, site: &Cursor) -> Result<()> {
        let is_starred = self.input.eat("*");
        match command {
            "AtBeginDocument" => self.packages.hooks.push(self.input.argument()),
            "DeclareOption" => {
                let name = if is_starred { String::new() } else { self.spelled_argument()? };
                let code = self.input.argument();
                if let Some(package) = self.packages.open.last_mut().filter(|_| !is_starred) {
                    package.declared.push((name, code));
                }
            }
            "ExecuteOptions" | "ProcessOptions" => {
                let named = (command == "ExecuteOptions").then(|| keys(self.input.argument()));
                let Some(package) = self.packages.open.last() else { return Ok(()) };
                let chosen = named.as_ref().unwrap_or(&package.chosen);
                self.input.steps += package.declared.len() * chosen.len();
                let options = package.declared.iter().filter(|(name, _)| chosen.contains(name));
                let code: Vec<_> = options.map(|(_, code)| code.clone()).collect();
                code.into_iter().try_for_each(|code| self.read(code))?;
            }
            "PassOptionsToPackage" => {
                let options = keys(self.input.argument());
                let package = self.spelled_argument()?;
                self.packages.passed.entry(package).or_default().extend(options);
            }
            _ => {
                let options = self.input.leading_option().unwrap_or(site.end());
                let is_class = command.to_lowercase().contains("class");
                if command == "documentclass" {
                    self.packages.passed.insert(String::new(), keys(options.clone()));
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
        let passed = ["", name].into_iter().filter_map(|name| self.packages.passed.get(name));
        chosen.extend(passed.flatten().cloned());
        self.input.steps += chosen.len();
        let known = self.packages.files.len();
        self.in_package(chosen, |reader| match reader.find(path)? {
            // A package is loaded once.
            Some(file) if reader.packages.files.len() > known => reader.read_file(file, site),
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
        let weight = self.style.weight.clone();
        self.packages.open.push(Package { chosen, declared: Vec::new() });
        read(self)?;
        self.packages.open.pop();
        self.close_groups(groups);
        self.conditionals.truncate(conditionals);
        self.set_weight(weight);
        (self.scribe.muted, self.style.is_math) = (was_muted, false);
        Ok(())
    }

    pub(super) fn begin_document(&mut self) -> Result<()> {
        for hook in std::mem::take(&mut self.packages.hooks) {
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
