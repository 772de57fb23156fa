//! What a capture stores: work, the edges between it, and what it needs in order to run.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::timeline::StreamLike;
use super::{Access, Extent, Resource, Use};
use crate::Device;
use crate::raw::RawResult;
use crate::work::Work;

/// A graph's piece of work.
pub struct Node {
    pub work: Work<'static>,
    /// That of the stream which it was captured on.
    pub device: usize,
    /// The nodes that it follows, in ascending order.
    pub after: Vec<usize>,
}

/// A place in a capture: the nodes that the next one follows, each after its slot. It stands for a stream
/// and for an event.
#[derive(Clone, Default)]
pub struct Frontier(BTreeSet<(usize, usize)>);

/// Up to this size a frontier keeps every node, as HIP's does, so a graph has the edges that it has there.
/// Past it, a loop that forks and joins would make a quadratic number.
const WHOLE_FRONTIER: usize = 32;

impl Frontier {
    /// Moves it past a new node of `slot`, and gives the nodes which that follows.
    pub fn advance(&mut self, slot: usize, node: usize) -> Vec<usize> {
        let before = std::mem::replace(&mut self.0, [(slot, node)].into());
        let mut after = Vec::from_iter(before.into_iter().map(|(_, node)| node));
        after.sort_unstable();
        after
    }
}

impl StreamLike for Frontier {
    type Point = Self;

    fn mark(&self, _: Device, _: bool) -> RawResult<Self> {
        Ok(self.clone())
    }

    fn follow(&mut self, point: &Self) -> RawResult {
        self.0.extend(&point.0);
        if self.0.len() > WHOLE_FRONTIER {
            // A slot's last node follows its others.
            let mut lasts = BTreeMap::new();
            lasts.extend(self.0.iter().copied());
            self.0 = lasts.into_iter().collect();
        }
        Ok(())
    }
}

/// What a graph needs each time that it runs.
#[derive(Clone, Default)]
pub struct Recording {
    uses: Vec<(Arc<Resource>, Access, Extent)>,
    /// The place of each resource in `uses`, by its key.
    places: BTreeMap<u64, usize>,
    pub peers: Vec<(usize, usize)>,
}

impl Recording {
    /// A graph's uses of one resource count as one, which spans them all.
    pub fn add(&mut self, Use { resource, access, extent }: Use) {
        let place = *self.places.entry(resource.key).or_insert_with(|| {
            self.uses.push((resource.clone(), access, extent));
            self.uses.len() - 1
        });
        let (_, all_access, all_extent) = &mut self.uses[place];
        *all_extent = all_extent.hull(extent);
        if *all_access != access {
            *all_access = Access::Write;
        }
    }

    pub fn has(&self, resource: &Resource) -> bool {
        self.places.contains_key(&resource.key)
    }

    pub fn add_peers(&mut self, pairs: &[(usize, usize)]) {
        for pair in pairs {
            if !self.peers.contains(pair) {
                self.peers.push(*pair);
            }
        }
    }

    pub fn uses(&self) -> impl Iterator<Item = Use<'_>> + Clone {
        self.uses.iter().map(|&(ref resource, access, extent)| Use { resource, access, extent })
    }
}
