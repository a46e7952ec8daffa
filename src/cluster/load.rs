//! What a node has, or what is held on it.

use super::{Amounts, Shape};

#[derive(Clone, Copy, Default)]
pub struct Load {
    pub cores: u32,
    pub(super) gpus: u32,
    pub(super) memory: u64,
    /// Whether a job has the node to itself.
    pub(super) is_exclusive: bool,
}

impl Load {
    #[inline]
    pub fn change(&mut self, part: &Load, begins: bool) {
        *self = match begins {
            true => Load {
                cores: self.cores + part.cores,
                gpus: self.gpus + part.gpus,
                memory: self.memory + part.memory,
                ..*self
            },
            false => Load {
                cores: self.cores - part.cores,
                gpus: self.gpus - part.gpus,
                memory: self.memory - part.memory,
                ..*self
            },
        };
        self.is_exclusive ^= part.is_exclusive;
    }

    /// The cores that `shape` can use on a node of this capacity, beside what is `held` there.
    #[inline]
    pub fn usable(&self, shape: &Shape, held: &Load) -> u32 {
        let is_shared_wrongly = held.is_exclusive || (shape.exclusive && held.cores > 0);
        let has_gpus = shape.gpus == 0 || held.gpus + shape.gpus_each() <= self.gpus;
        let has_memory = self.memory == 0 || held.memory + shape.memory_each <= self.memory;
        if has_gpus && has_memory && !is_shared_wrongly { self.cores.saturating_sub(held.cores) } else { 0 }
    }

    pub(super) fn amounts(&self) -> Amounts {
        [self.cores.into(), self.gpus.into(), self.memory]
    }
}
