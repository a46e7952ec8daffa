//! `[checkpointing]`: what checkpoints cost.

use super::failures::Risk;
use super::fields::Fields;
use super::keys::scalars::{Bandwidth, Count, PositiveSpan, Share, Size, Span};
use super::keys::{Key, Slot};
use crate::error::{Error, Result};
use crate::model::{Checkpointing, Incremental, Local, Platform, Time};
use crate::scenario::Jobs;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct CheckpointingKeys {
    /// The time to write a checkpoint
    cost: Key<Span>,
    /// The time to load one
    restart: Key<Span>,
    /// The mean time between a node's failures, as policies are told it
    mtbf: Key<PositiveSpan>,
    /// A job that has a state size pays that over this, in place of `cost`
    bandwidth: Key<Bandwidth>,
    /// For all jobs together: checkpoints and restarts that overlap slow each other
    shared_bandwidth: Key<Bandwidth>,
    /// The state size of jobs that state none
    bytes_per_core: Key<Size>,
    /// The share of the state in an incremental checkpoint
    incremental: Key<Share>,
    /// How often an incremental checkpoint is a full one
    full_every: Key<Count<1, 1_000_000>>,
    /// The share of full speed at which a job computes while it writes
    overlap: Key<Share>,
    /// A cheap level beside the repository, on the job's own nodes
    local: Slot<LocalKeys>,
}

#[derive(Deserialize, JsonSchema)]
struct LocalKeys {
    /// The time to write a local checkpoint
    cost: Key<Span>,
    /// The time to load one
    restart: Key<Span>,
    /// The share of failures that it outlives
    survives: Key<Share>,
}

impl LocalKeys {
    fn read(&self, fields: &mut Fields, rack_share: f64) -> Result<Local> {
        let cost = fields.require(&self.cost, "\"5s\"")?;
        let restart = fields.or(&self.restart, cost);
        Ok(Local { cost, restart, survives: fields.require(&self.survives, "0.85")?, rack_share })
    }
}

pub struct Costs {
    pub checkpointing: Checkpointing,
    pub states_mtbf: bool,
}

pub fn read(
    fields: &mut Fields,
    keys: &CheckpointingKeys,
    platform: &Platform,
    jobs: &Jobs,
    risk: &Risk,
) -> Result<Costs> {
    let own_bandwidth = fields.get(&keys.bandwidth);
    let shared_bandwidth = fields.get(&keys.shared_bandwidth);
    let bytes_per_core = fields.get(&keys.bytes_per_core);
    let has_sizes = bytes_per_core.is_some() || jobs.has_state();
    if let Some(key) = [&keys.shared_bandwidth, &keys.bandwidth].into_iter().find(|key| key.is_stated() && !has_sizes) {
        let fix = "add bytes_per_core = \"2 GB\" under [checkpointing], or give the jobs `state_bytes`";
        return Err(
            fields.blame(key, Error::new("no job's checkpoint has a size, so none would use the bandwidth", fix))
        );
    }
    // A cost that is stated is the cost, unless this section has a bandwidth too.
    let own_bandwidth = own_bandwidth.or(platform.network.local.filter(|_| has_sizes && !keys.cost.is_stated()));
    let bandwidth = own_bandwidth.into_iter().chain(shared_bandwidth).reduce(f64::min);
    let cost = fields.or(&keys.cost, Time::MINUTE);
    let restart = if bandwidth.is_none() { Some(fields.or(&keys.restart, cost)) } else { fields.get(&keys.restart) };
    let incremental =
        fields.get(&keys.incremental).map(|share| Incremental { share, full_every: fields.or(&keys.full_every, 10) });
    let mtbf = fields.get(&keys.mtbf).or(risk.mtbf);
    let overlap = fields.get(&keys.overlap).unwrap_or(0.0);
    let local = fields.table(&keys.local).map(|local| local.read(fields, risk.rack_share)).transpose()?;
    fields.finish("without `incremental`")?;
    let bytes_per_core = bytes_per_core.unwrap_or(0);
    Ok(Costs {
        checkpointing: Checkpointing {
            cost,
            restart,
            bandwidth,
            shared_bandwidth,
            bytes_per_core,
            incremental,
            overlap,
            local,
            mtbf,
        },
        states_mtbf: keys.mtbf.is_stated(),
    })
}
