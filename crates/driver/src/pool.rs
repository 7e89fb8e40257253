//! What descriptor pools and command pools have in common: they own what is allocated from them.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::error::Result;

pub struct Pool<T>(Mutex<FxHashMap<usize, Arc<T>>>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Pool<T> {
    pub fn len(&self) -> usize {
        self.0.lock().len()
    }

    /// Adds all, or none.
    pub fn add(&self, members: impl ExactSizeIterator<Item = Result<T>>) -> Result<Vec<Arc<T>>> {
        let (mut all, mut added) = (self.0.lock(), Vec::new());
        all.try_reserve(members.len())?;
        added.try_reserve_exact(members.len())?;
        for member in members {
            added.push(Arc::new(member?));
        }
        all.extend(added.iter().map(|member| (Arc::as_ptr(member).addr(), member.clone())));
        Ok(added)
    }

    pub fn remove(&self, members: impl Iterator<Item = Arc<T>>) {
        let mut all = self.0.lock();
        members.for_each(|member| drop(all.remove(&Arc::as_ptr(&member).addr())));
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }

    pub fn for_each(&self, visit: impl Fn(&T)) {
        self.0.lock().values().for_each(|member| visit(member));
    }
}
