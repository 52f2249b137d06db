//! Word's equations, whose structure prints signs that are not in their text.

use super::body::Walker;
use super::styles::Look;
use super::xml::Element;
use crate::prose::Script;

impl<'a> Walker<'a> {
    /// Writes a part of an equation. Any other element is just its children.
    pub fn equation_or_children(&mut self, element: &'a Element) {
        let properties = element.properties();
        match element.name.as_str() {
            "sup" | "deg" => self.scripted(Script::Raised, element),
            "sub" | "lim" => self.scripted(Script::Lowered, element),
            "rad" => {
                element.child("deg").into_iter().for_each(|degree| self.element(degree));
                self.sign("√");
                element.child("e").into_iter().for_each(|radicand| self.grouped(radicand));
            }
            "f" => {
                // The space keeps the 2 of 2⅓ out of the numerator.
                self.sign(" ");
                element.child("num").into_iter().for_each(|above| self.grouped(above));
                self.sign("/");
                element.child("den").into_iter().for_each(|below| self.grouped(below));
                self.sign(" ");
            }
            "d" => {
                self.sign(properties.value("begChr").unwrap_or("("));
                for (index, item) in
                    element.children.iter().filter(|child| child.name == "e").enumerate()
                {
                    if index > 0 {
                        self.sign(properties.value("sepChr").unwrap_or("|"));
                    }
                    self.children(item);
                }
                self.sign(properties.value("endChr").unwrap_or(")"));
            }
            "nary" => {
                self.sign(properties.value("chr").unwrap_or("∫"));
                self.children(element);
            }
            // A matrix's row, and lines of equations set one above another.
            "mr" | "eqArr" | "oMathPara" => {
                for item in &element.children {
                    self.scribe.wide_gap(0..0);
                    self.element(item);
                }
                self.scribe.wide_gap(0..0);
            }
            "phant" if properties.switch("show") == Some(false) => {}
            _ => self.children(element),
        }
    }

    fn sign(&mut self, sign: &str) {
        self.write(sign, Look::default());
    }

    fn scripted(&mut self, script: Script, element: &'a Element) {
        let outer = self.script.replace(script);
        self.children(element);
        self.script = outer;
    }

    /// Puts brackets around a sum, so that no term of it reads as standing alone.
    fn grouped(&mut self, element: &'a Element) {
        let is_sum = has_operator(element);
        self.sign(if is_sum { "(" } else { "" });
        self.children(element);
        self.sign(if is_sum { ")" } else { "" });
    }
}

fn has_operator(element: &Element) -> bool {
    let runs = element.children.iter().filter(|child| child.name == "r");
    let texts = runs.filter_map(|run| run.child("t"));
    texts.flat_map(|text| text.text.chars()).skip(1).any(|c| "+-−±×·⋅".contains(c))
}
