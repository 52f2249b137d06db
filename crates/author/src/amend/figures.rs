//! Decides which refuted figures may be rewritten, and rewrites them.

use std::collections::HashSet;
use std::ops::Range;
use std::path::PathBuf;

use indexmap::IndexMap;

use super::{Amendment, Change, Left, Revision};
use retally_base::error::{IoContext, Result};
use retally_base::value::Scalar;
use retally_contract::{Contract, Tolerance};
use retally_store::snapshot::{Listing, Root};
use retally_verify::Verified;
use retally_verify::judge::{Anchor, Check, Slot, Status};
use retally_verify::report::Claim;
use retally_writeup::{Figure, Source, Splice, spliced};

/// Where a figure ends: in a write-up's file, or else in the contract.
type Site = (Option<PathBuf>, usize);

/// A figure's new text and the splices that give it, or why a person has to.
type Remedy = Result<(String, Vec<Splice>), &'static str>;

/// Adds the write-ups' revisions to the amendment, and gives the contract's new text.
pub fn rewrite(
    contract: &Contract,
    verified: &Verified,
    root: &Root,
    amendment: &mut Amendment,
) -> Result<String> {
    let mut editor =
        Editor { contract, verified, targets: IndexMap::new(), pinned: HashSet::new() };
    editor.survey(root)?;
    // A macro, or a sentence that two claims quote, puts several checks on one figure.
    let mut sites = IndexMap::<Site, Vec<(&Claim, &Check)>>::new();
    for claim in &verified.report.claims {
        for check in &claim.figures {
            match editor.site(check) {
                Some(site) => sites.entry(site).or_default().push((claim, check)),
                None if check.status == Status::Refuted => {
                    let why = if check.place.anchor.is_some() {
                        NOT_EDITABLE
                    } else {
                        "it is a stored result, which its own program has to write"
                    };
                    amendment.left.push(left(claim, check, why));
                }
                None => {}
            }
        }
    }
    let mut splices = IndexMap::<Option<PathBuf>, Vec<Splice>>::new();
    for ((file, _), checks) in sites {
        let refuted: Vec<_> =
            checks.iter().filter(|(_, check)| check.status == Status::Refuted).collect();
        let remedies: Vec<Remedy> =
            refuted.iter().map(|(claim, check)| editor.remedy(claim, check)).collect();
        let is_agreed =
            refuted.len() == checks.len() && remedies.iter().all(|other| *other == remedies[0]);
        for (index, ((claim, check), remedy)) in refuted.into_iter().zip(remedies).enumerate() {
            match remedy {
                Err(why) => amendment.left.push(left(claim, check, why)),
                Ok(_) if !is_agreed => amendment.left.push(left(
                    claim,
                    check,
                    "another claim or group reads this figure, and gives another value",
                )),
                Ok(_) if file.as_ref().is_some_and(|file| editor.pinned.contains(file)) => {
                    amendment.left.push(left(
                        claim,
                        check,
                        "its file is also an input, and inputs are never rewritten",
                    ));
                }
                Ok((new, own)) if index == 0 => {
                    splices.entry(file.clone()).or_default().extend(own);
                    amendment.changes.push(Change {
                        place: check.place.to_string(),
                        what: label(claim),
                        old: check.text.clone(),
                        new,
                    });
                }
                Ok(_) => {}
            }
        }
    }
    let in_contract = splices.shift_remove(&None).unwrap_or_default();
    amendment
        .files
        .extend(splices.into_iter().filter_map(|(file, splices)| editor.revision(file?, splices)));
    Ok(spliced(&contract.source.text, in_contract))
}

pub fn label(claim: &Claim) -> String {
    let group: Vec<String> = claim.group.iter().map(Scalar::to_string).collect();
    if group.is_empty() {
        claim.name.clone()
    } else {
        format!("{} ({})", claim.name, group.join(", "))
    }
}

fn left(claim: &Claim, check: &Check, why: &str) -> Left {
    let why =
        check.comparison().map_or_else(|| why.into(), |comparison| format!("{comparison}: {why}"));
    Left { place: check.place.to_string(), what: label(claim), why }
}

struct Editor<'a> {
    contract: &'a Contract,
    verified: &'a Verified,
    /// Each file of a write-up by its path in the contract, and where it is once links are resolved.
    targets: IndexMap<&'a str, (&'a Source, PathBuf)>,
    /// The files that inputs pin.
    pinned: HashSet<PathBuf>,
}

impl Editor<'_> {
    fn survey(&mut self, root: &Root) -> Result<()> {
        for source in self.verified.writeups.iter().flatten().flat_map(|writeup| writeup.sources())
        {
            let path = root.confine(&source.path)?;
            self.targets.insert(&source.path, (source, path.canonicalize().cannot("find", &path)?));
        }
        for input in self.contract.inputs.values().filter(|_| !self.targets.is_empty()) {
            if let Some(listing) = Listing::on_disk(&root.locate(&*input.path), &input.exclude)? {
                self.pinned.extend(
                    listing.members.iter().flat_map(|member| listing.source(member).canonicalize()),
                );
            }
        }
        Ok(())
    }

    fn site(&self, check: &Check) -> Option<Site> {
        match check.place.anchor.as_ref()? {
            Anchor::Contract(span) => Some((None, span.end)),
            Anchor::Writeup(index, span) => {
                let (source, span) =
                    self.verified.writeups[*index].as_ref().ok()?.editable(span)?;
                Some((Some(self.targets[source.path.as_str()].1.clone()), span.end))
            }
        }
    }

    fn remedy(&self, claim: &Claim, check: &Check) -> Remedy {
        let is_conclusion = matches!(claim.value, Some(Scalar::Boolean(_) | Scalar::Text(_)));
        let is_drawn = claim.bands.is_some() && !matches!(check.states, Slot::Value | Slot::Level);
        let exact = match check.exact {
            _ if claim.known.is_some() => return Err("the contract lists it as a known erratum"),
            _ if claim.value.is_none() => return Err("the data has no such group"),
            _ if is_drawn => {
                return Err("the interval has no seed, so there is no one right figure");
            }
            _ if check.mistakes_percent() => {
                return Err("it is off by a factor of 100, so the claim's `percent` may be wrong");
            }
            Some(exact) if !is_conclusion => exact,
            _ => return Err("a conclusion has changed"),
        };
        let (source, decimal) = (&self.contract.source.text, self.contract.decimal);
        let printed = || {
            printable_as(check.text.as_deref().and_then(|text| Figure::parse(text, decimal)), exact)
        };
        match check.place.anchor.as_ref().expect("it has a site") {
            Anchor::Contract(span) if source[span.clone()].starts_with(['"', '\'']) => {
                let new = printed()?;
                Ok((new.clone(), vec![super::within_quotes(source, span, new)]))
            }
            Anchor::Contract(span) => bare(source, span, claim, check, exact),
            Anchor::Writeup(index, span) => {
                let writeup = self.verified.writeups[*index].as_ref().ok();
                Ok((
                    printed()?,
                    writeup.and_then(|writeup| writeup.rewrite(span, exact)).ok_or(NOT_A_NUMBER)?,
                ))
            }
        }
    }

    fn revision(&self, target: PathBuf, splices: Vec<Splice>) -> Option<Revision> {
        let sources: Vec<&Source> = self
            .targets
            .values()
            .filter(|(_, path)| *path == target)
            .map(|(source, _)| *source)
            .collect();
        let (names, source) =
            (sources.iter().map(|source| source.path.clone()).collect(), sources.first()?);
        let after = spliced(&source.text, splices);
        let (before, bytes) = (source.text.clone(), source.encode(&after));
        Some(Revision { names, before, after, target, read_as: source.sha256, bytes })
    }
}

const NOT_EDITABLE: &str =
    "only Markdown, text and LaTeX are rewritten, where a figure is written in one piece";
const NOT_A_NUMBER: &str = "it is not written as a number";
const SIGN_CHANGES: &str = "its sign would change, and the words around it may have to";

fn printable_as(figure: Option<Figure>, exact: f64) -> Result<String, &'static str> {
    match figure.ok_or(NOT_A_NUMBER)? {
        figure if figure.comparison.is_some() => Err("an inequality no longer holds"),
        figure if figure.is_negative() != (exact < 0.0) => Err(SIGN_CHANGES),
        figure if figure.is_word() && exact.fract() != 0.0 => {
            Err("a number word cannot say a fraction")
        }
        figure => Ok(figure.restyle(exact)),
    }
}

/// A TOML number keeps its decimals if the tolerance allows, and otherwise gets every digit.
fn bare(source: &str, span: &Range<usize>, claim: &Claim, check: &Check, exact: f64) -> Remedy {
    let old = &source[span.clone()];
    if old.starts_with('-') != (exact < 0.0) {
        return Err(SIGN_CHANGES);
    }
    let room = match claim.definition.tolerance {
        Some(Tolerance::Absolute(room)) => room,
        Some(Tolerance::Relative(share)) => share * exact.abs(),
        None => 0.0,
    };
    // Whole numbers past 2⁵³ are exact only in the judge's own words.
    let is_close = |new: &String| {
        exact.abs() < 9e15
            && new.replace('_', "").parse().is_ok_and(|new: f64| (new - exact).abs() <= room)
    };
    let styled = Figure::parse(&old.replace('_', ","), '.')
        .map(|figure| figure.restyle(exact).replace(',', "_"));
    let new = styled.filter(is_close).or(check.recomputed.clone()).ok_or(NOT_A_NUMBER)?;
    Ok((new.clone(), vec![Splice { span: span.clone(), text: new }]))
}
