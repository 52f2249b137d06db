//! Reads a repository's R, Python and Stata scripts for the variables, samples and models of its
//! analysis. Nothing is run. What a script says is only a guess, which the figures must bear out.

mod expression;
mod formula;
mod pipelines;
mod replay;
mod stata;
mod tokens;

use serde_json::Value as Json;

pub use replay::{Built, Model, replay};
use tokens::{Language, Token};

/// Stands for text that only running the script would give, such as a loop's outcome.
const UNKNOWN: &str = "unknown_";

const LONGEST_CALL: usize = 1000;

/// What one script does to its data, in order.
pub struct Script(Vec<Step>);

enum Step {
    /// Sets a column, in the rows that meet a condition if there is one.
    Define {
        name: String,
        value: Vec<Token>,
        condition: Option<Vec<Token>>,
    },
    /// Gives some rows a name.
    Select {
        name: String,
        rows: Selection,
    },
    Fit {
        formula: Vec<Token>,
        rows: Selection,
        options: Options,
    },
    /// Errors are clustered by these columns somewhere.
    Cluster(Vec<String>),
}

/// The rows of an earlier selection that meet some conditions.
#[derive(Default)]
struct Selection {
    source: String,
    conditions: Vec<Vec<Token>>,
}

#[derive(Clone, Default)]
struct Options {
    /// `None` is linear.
    method: Option<&'static str>,
    weights: Option<Vec<Token>>,
    is_maximum_likelihood: bool,
}

impl Script {
    pub const EXTENSIONS: [&str; 7] = ["r", "rmd", "qmd", "rnw", "py", "ipynb", "do"];

    /// `extension` is in lower case.
    pub fn parse(extension: &str, text: &str) -> Self {
        Self(match extension {
            "do" => stata::steps(text),
            "r" => pipelines::steps(text, Language::R),
            "py" => pipelines::steps(text, Language::Python),
            "ipynb" => {
                let notebook: Json = serde_json::from_str(text).unwrap_or_default();
                let is_r = notebook["metadata"]["kernelspec"]["language"] == "R";
                pipelines::steps(
                    &cells(&notebook),
                    if is_r { Language::R } else { Language::Python },
                )
            }
            _ if text.contains("```{python") => pipelines::steps(&chunks(text), Language::Python),
            _ => pipelines::steps(&chunks(text), Language::R),
        })
    }

    /// The models that R names in its printed summaries, as those of a stepwise search are.
    pub fn of_printout(text: &str) -> Self {
        let call = |(at, _): (usize, &str)| {
            let start = text[..at].rfind(char::is_whitespace).map_or(0, |it| it + 1);
            let rest = &text[text.ceil_char_boundary(start)..];
            let (mut depth, own) = (0, &rest[..rest.floor_char_boundary(LONGEST_CALL)]);
            let closes = |c: char| {
                depth += i32::from(c == '(') - i32::from(c == ')');
                c == ')' && depth == 0
            };
            Some(own[..=own.find(closes)?].replace("##", "").replace("#>", "") + "\n")
        };
        let calls: String = text.match_indices("(formula = ").filter_map(call).collect();
        Self(pipelines::steps(&calls, Language::R))
    }
}

/// The code of a notebook.
fn cells(notebook: &Json) -> String {
    let cells = notebook["cells"].as_array().into_iter().flatten();
    let code = |cell: &Json| match &cell["source"] {
        Json::Array(lines) => lines.iter().filter_map(Json::as_str).collect::<String>() + "\n",
        other => format!("{}\n", other.as_str().unwrap_or_default()),
    };
    cells.filter(|cell| cell["cell_type"] == "code").map(code).collect()
}

/// The code of R Markdown, Quarto or Sweave.
fn chunks(text: &str) -> String {
    let mut is_code = false;
    let keeps = |line: &&str| {
        let (line, was_code) = (line.trim(), is_code);
        let opens = line.starts_with("```{") || line.starts_with("<<") && line.ends_with(">>=");
        is_code = opens || is_code && line != "```" && line != "@";
        was_code && is_code
    };
    text.split_inclusive('\n').filter(keeps).collect()
}
