//! `\input` and `\include`.

use super::Reader;
use super::cursor::Cursor;
use crate::Source;
use crate::read::too_long;
use retally_base::error::{Error, Result};
use retally_base::limits::TEXT_BYTES;

impl Reader<'_> {
    /// As in LaTeX, a name is relative to the main file, whichever file gives it.
    pub(super) fn include(&mut self, cursor: &mut Cursor) -> Result<()> {
        cursor.skip_blanks();
        let name = if cursor.rest().starts_with('{') {
            cursor.argument()
        } else {
            let bare = cursor.skip_while(|c| !c.is_whitespace() && !"\\%}".contains(c));
            cursor.part(bare)
        };
        self.include_named(&[name], cursor)
    }

    /// The name is its parts run together, with any macros in them expanded.
    pub(super) fn include_named(&mut self, parts: &[Cursor], cursor: &Cursor) -> Result<()> {
        let name: String = parts.iter().map(|part| self.spell(part.clone(), 0)).collect();
        let place = self.place(cursor);
        let Some(file) = self.open(name.trim().trim_matches('"'))? else {
            // A preamble also loads files that come with TeX, and a quote loads none.
            if self.scribe.muted || self.files.is_none() {
                return Ok(());
            }
            return Err(Error::does_not_hold(format!("{place} includes {name}, which is absent")));
        };
        if self.including.contains(&file.file) {
            return Err(Error::does_not_hold(format!(
                "{place} includes {name}, which includes itself"
            )));
        }
        self.including.push(file.file);
        self.read(file)?;
        self.including.pop();
        Ok(())
    }

    fn open(&mut self, name: &str) -> Result<Option<Cursor>> {
        let Some((sources, include)) = &mut self.files else { return Ok(None) };
        let main = &sources[0].path;
        let folder =
            main.rfind('/').filter(|_| !name.starts_with('/')).map_or("", |slash| &main[..=slash]);
        let path = format!("{folder}{}", name.trim_start_matches("./"));
        let extended = (!path.ends_with(".tex")).then(|| format!("{path}.tex"));
        for path in extended.into_iter().chain([path]) {
            if let Some(known) = sources.iter().position(|source| source.path == path) {
                return Ok(Some(Cursor::over(known, sources[known].text.clone())));
            }
            if let Some(bytes) = include(&path)? {
                if bytes.len() + sources.iter().map(|source| source.text.len()).sum::<usize>()
                    > TEXT_BYTES
                {
                    return Err(too_long(&sources[0].path));
                }
                let source = Source::decode(&path, &bytes)?;
                let whole = Cursor::over(sources.len(), source.text.clone());
                sources.push(source);
                return Ok(Some(whole));
            }
        }
        Ok(None)
    }
}
