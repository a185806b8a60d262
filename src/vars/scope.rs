use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use super::{Guard, World};
use crate::definition::{Definitions, Layer, Level};
use crate::value::Unknown;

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
    pub(super) shared: Shared,
}

impl Scope {
    /// `layers` are those of the play, its roles and the task, which go over the world's.
    pub fn new(world: Arc<World>, layers: impl IntoIterator<Item = Layer>, search_path: Arc<[PathBuf]>) -> Self {
        let shared = Shared::new(world.shared.layers.iter().cloned().chain(layers).collect());
        Self { world, search_path, shared }
    }

    /// Lowest first.
    pub fn layers(&self) -> &[Layer] {
        &self.shared.layers
    }
}
