//! Turns a survey that found corrupt or missing chunks into an error.

use super::options::Shard;
use crate::receipt::{Damage, Folder, Layout, Survey};
use retally_base::error::{Error, Result};
use retally_base::text::{counted, thousands};

pub fn lacking(survey: &Survey, shard: Option<Shard>) -> impl Iterator<Item = usize> {
    let is_lacking =
        move |&chunk: &usize| survey.chunks[chunk].is_none() && Shard::takes(shard, chunk);
    (0..survey.chunks.len()).filter(is_lacking)
}

pub fn unbound(folder: &Folder) -> Error {
    Error::does_not_hold(format!("nothing has been extracted to {}", folder.shown.display()))
        .hint("run `retally extract`")
}

pub fn demand_sound<'a>(damage: impl IntoIterator<Item = &'a Damage>) -> Result<()> {
    let causes = listed(damage);
    if causes.is_empty() {
        return Ok(());
    }
    Err(Error::does_not_hold(format!("corrupt work: {causes}"))
        .hint("`retally extract --repair` sets it aside and computes it again"))
}

pub fn listed<'a>(damage: impl IntoIterator<Item = &'a Damage>) -> String {
    const SHOWN: usize = 10;
    let mut damage = damage.into_iter();
    let mut causes: Vec<_> = damage.by_ref().take(SHOWN).map(|it| it.cause.clone()).collect();
    if let more @ 1.. = damage.count() {
        causes.push(format!("and {} more", thousands(more as u64)));
    }
    causes.join(";\n")
}

pub fn demand_complete(
    folder: &Folder,
    layout: &Layout,
    survey: &Survey,
    shard: Option<Shard>,
) -> Result<()> {
    let cause = match lacking(survey, shard).next() {
        Some(first) => {
            let count = counted(lacking(survey, shard).count(), "chunk");
            format!("it lacks {count}, from {first:06} on")
        }
        None if shard.is_none() && survey.whole.is_none() => "it is not consolidated".into(),
        None => return Ok(()),
    };
    let split = folder.shown.join(&layout.split);
    Err(Error::does_not_hold(format!("{} is incomplete: {cause}", split.display()))
        .hint("run `retally extract` to finish it"))
}
