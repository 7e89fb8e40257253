//! `VkPrivateDataSlot`: a number of the program's for each handle.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

/// By handle, and then by slot. One table serves all slots, so that a handle can be forgotten in all at once.
static DATA: Mutex<BTreeMap<(u64, usize), u64>> = Mutex::new(BTreeMap::new());
/// Spares most programs the lock.
static IN_USE: AtomicBool = AtomicBool::new(false);

/// It goes by its address.
pub struct PrivateData;

impl PrivateData {
    fn id(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub fn set(&self, handle: u64, data: u64) {
        IN_USE.store(true, Relaxed);
        DATA.lock().insert((handle, self.id()), data);
    }

    pub fn get(&self, handle: u64) -> u64 {
        DATA.lock().get(&(handle, self.id())).copied().unwrap_or(0)
    }

    /// A new object may get the handle of a destroyed one, and must not get its data.
    pub fn forget(handle: u64) {
        if IN_USE.load(Relaxed) {
            let mut data = DATA.lock();
            while let Some((&key, _)) = data.range((handle, 0)..=(handle, usize::MAX)).next() {
                data.remove(&key);
            }
        }
    }
}

impl Drop for PrivateData {
    fn drop(&mut self) {
        DATA.lock().retain(|&(_, slot), _| slot != self.id());
    }
}
