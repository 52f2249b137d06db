//! Which rows a fact is about.

use std::hash::{Hash, Hasher};

/// One value of one dimension of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Level {
    pub dim: u8,
    pub code: u16,
}

const VACANT: Level = Level { dim: u8::MAX, code: 0 };

/// The rows that have each of a few levels. With none, it is the whole frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scope([Level; Scope::MOST_LEVELS]);

/// In one step, since the search hashes millions.
impl Hash for Scope {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let packed =
            |all: u128, it: &Level| all << 21 ^ u128::from(it.dim) << 14 ^ u128::from(it.code);
        state.write_u128(self.0.iter().fold(0, packed));
    }
}

impl Scope {
    pub const MOST_LEVELS: usize = 6;
    pub const WHOLE: Scope = Scope([VACANT; Self::MOST_LEVELS]);

    /// Its levels, in the order of their dimensions.
    pub fn levels(&self) -> &[Level] {
        &self.0[..self.0.iter().take_while(|level| **level != VACANT).count()]
    }

    /// A bit for each of its dimensions.
    pub fn dims(&self) -> u64 {
        self.levels().iter().fold(0, |all, level| all | 1 << level.dim)
    }

    pub fn level_of(&self, dim: u8) -> Option<Level> {
        self.levels().iter().copied().find(|level| level.dim == dim)
    }

    pub fn has_all(&self, other: &Scope) -> bool {
        other.levels().iter().all(|level| self.0.contains(level))
    }

    /// The part of it that lies in these dimensions.
    pub fn within(&self, dims: u64) -> Scope {
        self.keeping(|level| dims >> level.dim & 1 == 1)
    }

    /// The levels that both have.
    pub fn shared_with(&self, other: &Scope) -> Scope {
        self.keeping(|level| other.levels().contains(&level))
    }

    /// With this level in place of any other of its dimension. `None` if there is no room.
    pub fn with(&self, level: Level) -> Option<Scope> {
        let mut scope = self.within(!(1 << level.dim));
        let vacant = scope.levels().len();
        *scope.0.get_mut(vacant)? = level;
        scope.0.sort_unstable();
        Some(scope)
    }

    pub fn joined(&self, other: &Scope) -> Option<Scope> {
        other.levels().iter().try_fold(*self, |scope, &level| scope.with(level))
    }

    /// Its one level that the other has otherwise, if they are alike in all else.
    pub fn lone_difference(&self, other: &Scope) -> Option<Level> {
        let apart = self.within(!self.shared_with(other).dims());
        match apart.levels() {
            [level] if self.dims() == other.dims() => Some(*level),
            _ => None,
        }
    }

    fn keeping(&self, is_kept: impl Fn(Level) -> bool) -> Scope {
        let mut scope = Self::WHOLE;
        let kept = self.levels().iter().filter(|level| is_kept(**level));
        scope.0.iter_mut().zip(kept).for_each(|(place, level)| *place = *level);
        scope
    }
}
