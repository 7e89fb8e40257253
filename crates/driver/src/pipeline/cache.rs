//! `VkPipelineCache`. It keeps pipelines in memory only: machine code from a program's file could not be trusted, and
//! our own disk cache does that job.

use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{Pipeline, Variant};
use crate::physical::properties::{VENDOR, uuid};

#[derive(Default)]
pub struct PipelineCache(Mutex<FxHashMap<Variant, Arc<Pipeline>>>);

impl PipelineCache {
    pub fn get(&self, variant: &Variant) -> Option<Arc<Pipeline>> {
        self.0.lock().get(variant).cloned()
    }

    pub fn put(&self, pipeline: &Arc<Pipeline>) {
        self.0.lock().insert(pipeline.variant.clone(), pipeline.clone());
    }

    pub fn merge(&self, other: &Self) {
        let pipelines = other.0.lock().clone();
        self.0.lock().extend(pipelines);
    }

    /// Just the header: its length, its version, the vendor, the device and the cache's UUID.
    pub fn data() -> Vec<u8> {
        let numbers = [32, vk::PipelineCacheHeaderVersion::ONE.as_raw() as u32, VENDOR, 0];
        numbers.into_iter().flat_map(u32::to_le_bytes).chain(uuid()).collect()
    }
}
