//! Nodes fail, leave, drain, come back and carry load; and the manager finds out.

use super::Engine;
use super::health::Change;
use super::quarantine::Watch;
use super::timers::Timers;
use crate::cluster::Closure;
use crate::model::{Cause, Ending, LoadChange, Node, NodeId, Platform, Time};
use crate::policy::Quarantine;

/// A link with no bandwidth left would hold a transfer for ever, as one keeps its first rate.
const LEAST_NETWORK_SHARE: f64 = 0.01;

#[derive(Clone, Copy, Default)]
struct State {
    /// By cause.
    out: [bool; 3],
    /// Failed, and not yet declared dead.
    silent: bool,
}

impl State {
    fn is_alive(self) -> bool {
        !self.out[Cause::Failure as usize] && !self.out[Cause::Leave as usize]
    }

    /// Down, as the manager knows. It has no attempts.
    fn is_gone(self) -> bool {
        !self.is_alive() && !self.silent
    }

    /// Out of service, and perhaps still with attempts on it.
    fn is_winding_down(self) -> bool {
        !self.is_gone() && self.out.contains(&true)
    }
}

pub struct Nodes {
    states: Vec<State>,
    repository: State,
    /// That have failed or left, whether or not the manager knows.
    pub dead: u32,
    pub gone_cores: u32,
    pub gone_gpus: u32,
    pub winding_down: Vec<NodeId>,
    /// When each silent node will be declared dead.
    pub notices: Timers,
    /// Room for one instant's changes, kept to save allocating it.
    pub changes: Vec<Change>,
    pub watch: Option<Box<Watch>>,
}

impl Nodes {
    pub fn new(platform: &Platform, quarantine: Option<Quarantine>) -> Nodes {
        let states = vec![State::default(); platform.node_count() as usize];
        Nodes {
            states,
            repository: State::default(),
            dead: 0,
            gone_cores: 0,
            gone_gpus: 0,
            winding_down: Vec::new(),
            notices: Timers::new(),
            changes: Vec::new(),
            watch: quarantine.map(Watch::new),
        }
    }

    #[inline]
    pub fn has_silent(&self) -> bool {
        self.notices.next() < Time::NEVER
    }

    /// For a node of the platform, or the repository.
    #[inline]
    pub fn is_alive(&self, node: NodeId) -> bool {
        self.states.get(node.index()).unwrap_or(&self.repository).is_alive()
    }
}

impl Engine<'_> {
    /// Returns whether the manager can tell.
    pub(super) fn apply(&mut self, Change { node, cause, begins }: Change) -> bool {
        match node {
            NodeId::MANAGER => return self.change_manager(cause, begins),
            NodeId::REPOSITORY => {
                let attempts = self.all_attempts();
                self.settle_checkpoints(attempts);
                self.nodes.repository.out[cause as usize] = begins;
                return false;
            }
            _ if node.0 >= self.platform.node_count() => return false,
            _ => {}
        }
        let before = self.nodes.states[node.index()];
        let mut after = before;
        after.out[cause as usize] = begins;
        if before.is_alive() != after.is_alive() {
            self.settle_replicas_on(node);
        }
        if before.is_alive() && !after.is_alive() {
            after.silent = true;
            // Where it is noticed at this instant and no one asks which node it was, that is soon enough.
            if !self.rules.allows_plain || self.rules.executors.heartbeat.is_some() {
                self.attempts_on(node).into_iter().for_each(|slot| self.strike(slot, node, cause));
            }
            self.nodes.notices.set(node.index(), self.rules.executors.noticed(self.now));
        }
        self.set_state(node, after);
        if before.is_alive() && !after.is_alive() {
            self.test_local_level(node);
        }
        // A node that leaves says so, and one that comes back reports that it has no work.
        let is_told = after.silent && (after.out[Cause::Leave as usize] || after.is_alive());
        if is_told {
            self.nodes.notices.cancel(node.index());
            self.notice_failure(node);
        }
        self.check_standby(node) | (is_told || !after.silent)
    }

    /// The manager learns that `node` has lost its attempts.
    pub(super) fn notice_failure(&mut self, node: NodeId) {
        for slot in self.view.cluster.occupants(node) {
            if !self.interrupt_plain(slot) {
                self.unfold(slot);
                self.interrupt(slot, Ending::Failed);
            }
        }
        if !self.nodes.states[node.index()].out[Cause::Leave as usize] {
            self.view.knowledge.note_failure(node);
            self.nodes.watch.iter_mut().for_each(|watch| watch.note_failure(node, self.now));
        }
        self.set_state(node, State { silent: false, ..self.nodes.states[node.index()] });
    }

    fn set_state(&mut self, node: NodeId, state: State) {
        let before = std::mem::replace(&mut self.nodes.states[node.index()], state);
        let Node { cores, gpus, .. } = self.platform.node(node);
        self.nodes.dead = self.nodes.dead + u32::from(before.is_alive()) - u32::from(state.is_alive());
        let change = i32::from(state.is_gone()) - i32::from(before.is_gone());
        self.nodes.gone_cores = self.nodes.gone_cores.wrapping_add_signed(change * cores as i32);
        self.nodes.gone_gpus = self.nodes.gone_gpus.wrapping_add_signed(change * gpus as i32);
        match (before.is_winding_down(), state.is_winding_down()) {
            (false, true) => self.nodes.winding_down.push(node),
            (true, false) => self.nodes.winding_down.retain(|&winding_down| winding_down != node),
            _ => {}
        }
        self.view.set_closed(node, Closure::Down, state.is_gone());
        self.view.set_closed(node, Closure::Drained, state.out[Cause::Drain as usize]);
        if let Some(replacement) =
            self.replacement.as_mut().filter(|_| state.is_gone() || state.out[Cause::Drain as usize])
        {
            replacement.spares.remove(node, &mut self.view);
        }
    }

    /// Returns whether the node opened or closed to new work.
    pub(super) fn change_load(&mut self, LoadChange { node, cpu, memory, .. }: LoadChange) -> bool {
        if node == NodeId::NETWORK {
            self.view.knowledge.set_network_share(cpu.max(LEAST_NETWORK_SHARE));
        }
        if node.0 >= self.platform.node_count() {
            return false;
        }
        if cpu != self.view.availability(node) {
            self.view.set_availability(node, cpu);
            self.attempts_on(node).into_iter().for_each(|slot| self.carry_on(slot));
        }
        self.view.set_closed(node, Closure::Loaded, cpu < self.rules.admission.0 || memory < self.rules.admission.1)
    }
}
