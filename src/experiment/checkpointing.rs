//! `[checkpointing]`: what checkpoints cost.

use super::fields::{Fields, count, share};
use crate::error::{Error, Result};
use crate::model::{Checkpointing, Incremental, Platform, Time};
use crate::scenario::Jobs;
use crate::text::units;

pub const KEYS: &[&str] =
    &["cost", "restart", "mtbf", "bandwidth", "shared_bandwidth", "bytes_per_core", "incremental", "full_every"];

/// `mtbf` is the failures' own.
pub fn read(fields: &mut Fields, platform: &Platform, jobs: &Jobs, mtbf: Option<Time>) -> Result<Checkpointing> {
    let (own, shared_bandwidth) =
        (fields.get("bandwidth", units::bandwidth)?, fields.get("shared_bandwidth", units::bandwidth)?);
    let per_core = fields.get("bytes_per_core", |text| units::bytes(units::size(text)))?;
    let has_sizes = per_core.is_some() || jobs.has_state();
    if let Some(key) = ["shared_bandwidth", "bandwidth"].into_iter().find(|key| fields.has(key) && !has_sizes) {
        let fix = "add bytes_per_core = \"2 GB\" under [checkpointing], or give the jobs `state_bytes`";
        return Err(
            fields.blame(key, Error::new("no job's checkpoint has a size, so none would use the bandwidth", fix))
        );
    }
    // A cost that is stated is the cost, unless this section has a bandwidth too.
    let own = own.or(platform.network.local.filter(|_| has_sizes && !fields.has("cost")));
    let (bandwidth, bytes_per_core) = (own.into_iter().chain(shared_bandwidth).reduce(f64::min), per_core.unwrap_or(0));
    let cost = fields.or("cost", units::span, Time::MINUTE)?;
    let restart =
        fields.get("restart", units::span)?.or_else(|| bandwidth.is_none().then(|| fields.assume("restart", cost)));
    let incremental = match fields.get("incremental", share)? {
        Some(share) => Some(Incremental { share, full_every: fields.or("full_every", count(1, 1_000_000), 10)? }),
        None => None,
    };
    let mtbf = fields.get("mtbf", units::positive_span)?.or(mtbf);
    fields.finish("without `incremental`")?;
    Ok(Checkpointing { cost, restart, bandwidth, shared_bandwidth, bytes_per_core, incremental, mtbf })
}
