//! The work that an analysis sends to the pool. One pool serves every kind, so a shard names its own.

use std::any::type_name;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::inquiry::{Attribute, Score};
use super::retrain::Retrain;
use super::{ANALYSES, Bench};
use crate::job::{Pool, Run, Task, pack, unpack};
use crate::{Error, Result};

/// A shard. Its output must depend on nothing but itself and the bench.
pub trait Chore: Serialize + DeserializeOwned + 'static {
    type Output: Serialize + DeserializeOwned;

    fn work(self, bench: &Bench<'_>) -> impl Future<Output = Result<Self::Output>>;
}

pub struct ChoreEntry {
    name: fn() -> &'static str,
    work: for<'a> fn(&'a Bench<'a>, Vec<u8>) -> Task<'a, Vec<u8>>,
}

/// Registers a kind of chore.
pub const fn chore<C: Chore>() -> ChoreEntry {
    ChoreEntry {
        name: type_name::<C>,
        work: |bench, shard| {
            Box::pin(async move { pack(&unpack::<C>(&shard)?.work(bench).await?) })
        },
    }
}

const SHARED: &[ChoreEntry] = &[chore::<Score>(), chore::<Attribute>(), chore::<Retrain>()];

/// A chore's name and its bytes. Lead and hands are one build, so they agree on the names of types.
type Packed = Result<(String, Vec<u8>)>;

pub struct Chores<'a>(Pool<'a, Packed, Vec<u8>>);

/// A hand does not return from this: see [`Run::pool`].
pub async fn open_pool<'a>(run: &'a Run, bench: &'a Bench<'a>) -> Result<Chores<'a>> {
    let work = move |packed: Packed| async move {
        let (name, shard) = packed?;
        let mut known = SHARED.iter().chain(ANALYSES.iter().flat_map(|analysis| analysis.chores));
        let unknown = || Error::internal(format!("No analysis lists the chore {name}."));
        let entry = known.find(|entry| (entry.name)() == name).ok_or_else(unknown)?;
        (entry.work)(bench, shard).await
    };
    run.pool(work).await.map(Chores)
}

impl Chores<'_> {
    pub(super) async fn map<C: Chore>(
        &self,
        chores: impl IntoIterator<Item = C>,
        mut fold: impl FnMut(C::Output),
    ) -> Result<()> {
        let mut packed = chores.into_iter().map(|it| Ok((type_name::<C>().into(), pack(&it)?)));
        let mut unpacked = Ok(());
        let mut read = |output: Vec<u8>| {
            if unpacked.is_ok() {
                unpacked = unpack(&output).map(&mut fold);
            }
        };
        // Passing both as `dyn` compiles the pool's loop once for all kinds of chore.
        let packed: &mut dyn Iterator<Item = Packed> = &mut packed;
        self.0.map(packed, &mut read as &mut dyn FnMut(Vec<u8>)).await?;
        unpacked
    }
}
