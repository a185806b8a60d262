use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use super::{Guard, World};
use crate::definition::{Definitions, Layer, Level};
use crate::value::{Unknown, fingerprint_of};

/// A layer that is there only if its guard holds.
#[derive(Clone, Debug)]
pub struct GuardedLayer {
    pub level: Level,
    pub definitions: Arc<Definitions>,
    pub guard: Guard,
}

impl From<Layer> for GuardedLayer {
    fn from(Layer { level, definitions }: Layer) -> Self {
        Self { level, definitions, guard: Guard::CERTAIN }
    }
}

/// The layers that all hosts of a step share, lowest first.
#[derive(Debug)]
pub(super) struct Shared {
    /// Tells scopes apart in the memo. No result depends on it.
    pub id: u32,
    pub layers: Vec<Layer>,
    pub opaque: Option<Arc<Unknown>>,
}

impl Shared {
    pub fn new(mut layers: Vec<Layer>) -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        layers.retain(|layer| !layer.definitions.is_empty());
        layers.sort_by_key(|layer| layer.level);
        let opaque = layers.iter().find_map(|layer| layer.definitions.opaque.clone());
        Self { id: NEXT.fetch_add(1, Ordering::Relaxed), layers, opaque }
    }
}

/// Everything that a step's variables depend on, apart from its host and its time.
#[derive(Debug)]
pub struct Scope {
    pub world: Arc<World>,
    pub search_path: Arc<[PathBuf]>,
    search_path_fingerprint: OnceLock<u64>,
    pub(super) shared: Shared,
}

impl Scope {
    /// `layers` are those of the play, its roles and the task, which go over the world's.
    pub fn new(world: Arc<World>, layers: impl IntoIterator<Item = Layer>, search_path: Arc<[PathBuf]>) -> Self {
        let shared = Shared::new(world.shared.layers.iter().cloned().chain(layers).collect());
        Self { world, search_path, search_path_fingerprint: OnceLock::new(), shared }
    }

    pub(super) fn search_path_fingerprint(&self) -> u64 {
        *self.search_path_fingerprint.get_or_init(|| fingerprint_of(&self.search_path))
    }

    /// Lowest first.
    pub fn layers(&self) -> &[Layer] {
        &self.shared.layers
    }
}
