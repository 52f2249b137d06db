//! A table's column specification, as far as it changes what the cells print.

use retally_base::error::Result;

use super::WIDEST_SPAN;
use crate::read::latex::Reader;
use crate::read::latex::cursor::Cursor;
use crate::read::latex::define::column_type;

#[derive(Clone, Default)]
pub struct Column {
    pub is_bold: bool,
    pub is_math: bool,
    /// Whether its cells are put in a box that is never printed.
    pub is_hidden: bool,
    pub numbers: Option<NumberColumn>,
    /// The source of a per cent sign that follows each cell.
    pub suffix: Option<Cursor>,
    /// What is printed between it and the next column, if the two are parts of one value.
    pub joint: Option<&'static str>,
}

/// A column in which a package formats the numbers.
#[derive(Clone)]
pub enum NumberColumn {
    /// With the column's options.
    Siunitx(Option<Cursor>),
    Numprint,
}

impl Reader<'_, '_> {
    /// Reads a specification such as `l*{3}{S[table-format=2.1]}`. tabularray's may have keys.
    pub(super) fn columns(&mut self, mut letters: Cursor, has_keys: bool) -> Result<Vec<Column>> {
        if has_keys && letters.rest().contains('=') {
            let mut pairs = letters.clone().pairs().into_iter();
            letters = pairs.find(|(key, _)| key == "colspec").map_or(letters.end(), |(_, it)| it);
        }
        let outer = self.input.enter(letters);
        let columns = self.column_list();
        self.input.leave(outer);
        columns
    }

    fn column_list(&mut self) -> Result<Vec<Column>> {
        let (mut columns, mut next) = (Vec::<Column>::new(), Column::default());
        while columns.len() <= WIDEST_SPAN {
            self.check_limits()?;
            self.input.skip_blanks();
            let Some(c) = self.input.peek().filter(|&c| c != '}') else { break };
            let token = self.input.argument();
            match c {
                '{' => self.input.push(token),
                '\\' => _ = self.expand(&token.clone().name(), &token)?,
                _ if self.expand(&column_type(token.rest()), &token)? => {}
                '*' => {
                    let count = self.spelled_argument()?.parse().unwrap_or(0).min(WIDEST_SPAN);
                    let repeated = self.input.argument();
                    (0..count).for_each(|_| self.input.push(repeated.clone()));
                }
                '>' => {
                    let code = self.input.argument();
                    next.is_math |= code.rest().contains('$') || code.rest().contains(r"\(");
                    next.is_bold |= code.names().any(|name| name == "bf" || name == "bfseries");
                    next.is_hidden |= code.rest().starts_with(r"\setbox0");
                }
                '<' | '@' | '!' => {
                    let code = self.input.argument();
                    let Some(last) = columns.last_mut() else { continue };
                    match printed(&code).as_str() {
                        r"\%" => last.suffix = Some(code),
                        "." if c != '<' => last.joint = Some("."),
                        "," if c != '<' => last.joint = Some(","),
                        r"\pm" | "±" if c != '<' => last.joint = Some(" ± "),
                        _ => {}
                    }
                }
                _ if c.is_alphabetic() => {
                    let options = self.input.option();
                    next.numbers = match c {
                        'S' => Some(NumberColumn::Siunitx(options)),
                        'n' | 'N' if self.input.peek() == Some('{') => Some(NumberColumn::Numprint),
                        _ => None,
                    };
                    next.is_math |= c == 'D';
                    while self.input.peek() == Some('{') {
                        self.input.argument();
                    }
                    columns.push(std::mem::take(&mut next));
                }
                _ => _ = self.input.option(),
            }
        }
        // After the last column, there is nothing to join.
        columns.last_mut().into_iter().for_each(|last| last.joint = None);
        Ok(columns)
    }
}

/// The code between two columns, less its spacing and dollar signs.
fn printed(code: &Cursor) -> String {
    let spacing = [r"\,", r"\;", r"\:", r"\ ", r"\(", r"\)", " ", "~", "$", "{", "}"];
    spacing.iter().fold(code.rest().to_string(), |text, space| text.replace(space, ""))
}
