//! Meanings that the words around a figure rule out. A figure that is some other group's is an
//! error, and must never be explained as that group's.

use super::Prior;
use crate::suggest::data::{Fact, Level, MeasureKind, Scope, Stat};
use crate::suggest::words::EXACT;
use retally_verify::judge::loose;

/// A column of more values than this holds items, and not groups.
const MOST_GROUPS: usize = 60;

/// Some rows, and a measure if it is known.
type Subject<'a> = (&'a Scope, Option<u16>);

impl Prior<'_> {
    /// Whether the words name another level than one of these, at least so strongly.
    pub fn contradicts(&self, subject: Subject, strength: f64) -> bool {
        self.contradicts_beside(self, subject, strength)
    }

    /// The same for the headings on one side of a cell, given those on its other side.
    pub fn contradicts_beside(&self, other: &Prior, subject: Subject, strength: f64) -> bool {
        // A sentence names other answers than the one that it counts.
        let counted = self.counted(subject).filter(|_| strength >= EXACT);
        let may_be_named = |it: &&Level| self.dims[usize::from(it.dim)].strongest >= strength;
        subject.0.levels().iter().chain(&counted).filter(may_be_named).any(|&level| {
            let own = self.level_mention(level);
            let is_rival = |(rival, bits): (Level, f64)| match () {
                _ if bits < strength || self.are_alike(rival, level) => false,
                // Its words may be there for another reason, as in a confusion matrix. That excuses
                // them only if other words name the subject's own level.
                _ if self.is_shared(rival, subject) || self.is_in_a_name(rival, subject) => {
                    own.max(other.level_mention(level)) < strength
                }
                _ => strength >= EXACT && own >= EXACT || own < strength && bits > own + 2.0,
            };
            self.mentioned_levels(level.dim).any(is_rival)
        })
    }

    /// Whether a fact takes in rows outside a group that the words name. In a sentence it is
    /// enough that some of its rows are inside, since a sentence names groups in passing.
    pub fn names_other_rows(&self, fact: &Fact, strength: f64) -> bool {
        let (frame, scope) = (self.frame, &fact.scope);
        let is_used = |level: &Level| {
            let kind = &frame.measure(fact.measure).kind;
            matches!(kind, MeasureKind::Indicator(it) if it.dim == level.dim)
                || fact.stat == Stat::Count
                    && frame.level(*level).to_string().eq_ignore_ascii_case("n")
                || self.is_shared(*level, fact.subject())
        };
        let mut open = (0..)
            .zip(&frame.dims)
            .filter(|(dim, it)| scope.level_of(*dim).is_none() && !it.is_numeric())
            // Among many answers or titles, some are spelled like any heading.
            .filter(|(_, it)| it.is_structural || it.levels.len() <= MOST_GROUPS);
        open.any(|(dim, dimension)| {
            let named = self.mentioned_levels(dim).filter(|it| it.1 >= strength && !is_used(&it.0));
            let named: Vec<u16> = named.map(|(level, _)| level.code).collect();
            let is_named = |&row: &u32| named.contains(&dimension.codes[row as usize]);
            !named.is_empty()
                && match strength >= EXACT {
                    true => !frame.rows(scope).iter().all(is_named),
                    false => !frame.rows(scope).iter().any(is_named),
                }
        })
    }

    /// The level whose rows the measure counts, if it is such a one.
    fn counted(&self, (_, measure): Subject) -> Option<Level> {
        match self.frame.measure(measure?).kind {
            MeasureKind::Indicator(level) => Some(level),
            _ => None,
        }
    }

    fn words_of(&self, level: Level) -> &[String] {
        self.frame.lexicon.words_of(self.frame.dim(level.dim).place_of(level))
    }

    fn are_alike(&self, one: Level, other: Level) -> bool {
        let [own, others] = [one, other].map(|it| self.frame.level(it));
        own == others
            || self.words_of(one) == self.words_of(other)
                && loose(&own.to_string()) == loose(&others.to_string())
    }

    /// Whether the subject has a level's value in another dimension.
    fn is_shared(&self, level: Level, subject: Subject) -> bool {
        let mut fixed = subject.0.levels().iter().copied().chain(self.counted(subject));
        fixed.any(|own| own.dim != level.dim && self.are_alike(own, level))
    }

    /// Whether a level's words are part of the name of another column of the subject.
    fn is_in_a_name(&self, level: Level, subject: Subject) -> bool {
        let (named, counted) = (self.words_of(level), self.counted(subject));
        let dims = subject.0.levels().iter().chain(&counted).filter(|it| it.dim != level.dim);
        let measure = subject.1.filter(|_| counted.is_none()).map(usize::from);
        let mut columns = dims.map(|it| self.frame.dim(it.dim).lexicon_id).chain(measure);
        !named.is_empty()
            && columns.any(|id| named.iter().all(|it| self.frame.lexicon.words_of(id).contains(it)))
    }
}
