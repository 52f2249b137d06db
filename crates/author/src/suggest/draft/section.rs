//! One `[kind.name]` section of a contract, and the names for such sections.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use retally_base::text::printable;

/// A list that is longer than this gets a line for each item, or for each few short ones.
const LINE_WIDTH: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub struct Section {
    pub kind: &'static str,
    pub name: String,
    pub comment: Option<String>,
    /// Each key and its value, in TOML.
    pub keys: Vec<(String, String)>,
    /// The sections that it refers to.
    pub needs: Vec<Arc<Section>>,
    /// If it is a query that only adds columns.
    pub widening: Option<Widening>,
    /// The columns that an input reads as text. A contract lists only those that it uses.
    pub texts: Vec<String>,
}

/// The columns that a query adds to a table. A contract gets only those that it uses.
#[derive(Clone, Debug, PartialEq)]
pub struct Widening {
    pub parent: Source,
    /// The name and the SQL of each.
    pub columns: Vec<(String, String)>,
}

/// Something that an entry can name under `from`.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub relation: String,
    /// `None` if the contract has it already.
    pub section: Option<Arc<Section>>,
}

/// Hands out names that need no quotes in TOML or SQL, each once.
#[derive(Clone, Default)]
pub struct FreshNames(HashSet<String>);

impl Section {
    pub fn new(kind: &'static str, name: &str) -> Self {
        let (keys, needs, widening, texts) = Default::default();
        Self { kind, name: name.into(), comment: None, keys, needs, widening, texts }
    }

    pub fn set(&mut self, key: &str, text: &str) -> &mut Self {
        self.set_toml(key, string(text))
    }

    pub fn set_toml(&mut self, key: &str, toml: String) -> &mut Self {
        self.keys.push((key.into(), toml));
        self
    }

    /// One text is written bare, and none leaves the key out.
    pub fn set_list(&mut self, key: &str, texts: &[impl AsRef<str>]) -> &mut Self {
        match texts {
            [] => self,
            texts => self.set_toml(key, one_or_list(texts)),
        }
    }

    /// Sets `from`, and notes the need.
    pub fn read(&mut self, source: &Source) -> &mut Self {
        self.needs.extend(source.section.clone());
        self.set("from", &source.relation)
    }

    /// The path and the pattern of the input that it is, or that it rests on.
    pub fn files(&self) -> Option<(&str, Option<&str>)> {
        let text =
            |key: &str| self.keys.iter().find(|it| it.0 == key).map(|it| it.1.trim_matches('"'));
        text("path").map(|path| (path, text("pattern"))).or_else(|| self.needs.first()?.files())
    }

    /// It reads the plain table in place of a widened one, if it needs none of the new columns.
    pub fn narrowed(&self) -> Self {
        let mut own = self.clone();
        // A table passes columns on to whatever reads it.
        for need in self.needs.iter().filter(|_| self.kind != "tables") {
            let is_idle = |it: &&Widening| it.used_by([self]).columns.is_empty();
            let Some(Widening { parent, .. }) = need.widening.as_ref().filter(is_idle) else {
                continue;
            };
            own.needs.retain(|it| it != need);
            own.needs.extend(parent.section.clone());
            own.keys
                .iter_mut()
                .filter(|it| it.0 == "from")
                .for_each(|it| it.1 = string(&parent.relation));
        }
        own
    }

    pub fn into_source(self) -> Source {
        let relation = match self.kind {
            "models" => format!("models.{}", self.name),
            _ => self.name.clone(),
        };
        Source { relation, section: Some(Arc::new(self)) }
    }
}

impl Widening {
    pub fn sql(&self) -> String {
        let columns = self.columns.iter().map(|(name, sql)| format!(",\n  {sql} as {name}"));
        format!("select *{}\nfrom {}", columns.collect::<String>(), self.parent.relation)
    }

    /// With only the columns that these sections name.
    pub fn used_by<'a>(&self, sections: impl IntoIterator<Item = &'a Section>) -> Self {
        let texts = sections.into_iter().flat_map(|it| &it.keys).map(|it| &it.1);
        let words: HashSet<&str> =
            texts.flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && c != '_')).collect();
        let columns = self.columns.iter().filter(|it| words.contains(&*it.0)).cloned().collect();
        Self { parent: self.parent.clone(), columns }
    }
}

impl fmt::Display for Section {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out)?;
        if let Some(comment) = &self.comment {
            writeln!(out, "# {}", printable(comment))?;
        }
        writeln!(out, "[{}.{}]", self.kind, self.name)?;
        self.keys.iter().try_for_each(|(key, value)| writeln!(out, "{key} = {value}"))?;
        let types = self.texts.iter().map(|name| format!("{} = \"text\"", key(name)));
        match Vec::from_iter(types).join(", ") {
            types if types.is_empty() => Ok(()),
            types => writeln!(out, "types = {{ {types} }}"),
        }
    }
}

impl FreshNames {
    pub fn reserve(&mut self, name: &str) {
        self.0.insert(name.to_ascii_lowercase());
    }

    pub fn fresh(&mut self, words: &str) -> String {
        let words = words.to_ascii_lowercase();
        let parts =
            words.split(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty());
        let stem = parts.take(6).collect::<Vec<_>>().join("_");
        let is_plain = stem.starts_with(char::is_alphabetic)
            && !stem.starts_with("sqlite")
            && !["models", "means", "anova", "variances", "values", "all", "claims"]
                .contains(&&*stem)
            && crate::suggest::data::identifier(&stem) == stem;
        let stem =
            if is_plain { stem } else { format!("data_{stem}").trim_end_matches('_').into() };
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        [stem.clone()]
            .into_iter()
            .chain(numbered)
            .find(|name| self.0.insert(name.clone()))
            .expect("numbers do not run out")
    }
}

/// An input's files, as messages show them.
pub fn shown(path: &str, pattern: Option<&str>) -> String {
    match pattern {
        Some(pattern) if path == "." => pattern.into(),
        Some(pattern) => format!("{path}/{pattern}"),
        None => path.into(),
    }
}

/// A TOML string, in the form that needs the fewest escapes. JSON's escapes are all TOML's too.
pub fn string(text: &str) -> String {
    let is_plain = |line: &str| printable(line) == line;
    let needs_escapes = text.contains(['"', '\\']);
    match text.split('\n').all(is_plain) && !text.contains("'''") && !text.ends_with('\'') {
        true if text.contains('\n') => format!("'''\n{text}'''"),
        true if needs_escapes && text.contains('\'') => format!("'''{text}'''"),
        true if needs_escapes => format!("'{text}'"),
        _ => retally_base::text::json(&text).trim_end().into(),
    }
}

/// A TOML key, bare if it can be.
pub fn key(text: &str) -> String {
    let is_bare = text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    if is_bare && !text.is_empty() {
        text.into()
    } else {
        retally_base::text::json(&text).trim_end().into()
    }
}

pub fn one_or_list(texts: &[impl AsRef<str>]) -> String {
    match texts {
        [only] => string(only.as_ref()),
        texts => list(texts),
    }
}

pub fn list(texts: &[impl AsRef<str>]) -> String {
    let items: Vec<String> = texts.iter().map(|text| string(text.as_ref())).collect();
    if items.iter().map(|item| item.len() + 2).sum::<usize>() < LINE_WIDTH - 12 {
        return format!("[{}]", items.join(", "));
    }
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        match lines.last_mut() {
            Some(line) if line.len() + item.len() < LINE_WIDTH && !item.contains('{') => {
                *line += &format!(" {item},")
            }
            _ => lines.push(format!("  {item},")),
        }
    }
    format!("[\n{}\n]", lines.join("\n"))
}
