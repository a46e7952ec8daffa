//! `[checkpointing]`: what checkpoints cost.

use super::fields::{Fields, count, share};
use crate::error::Result;
use crate::model::{Checkpointing, Incremental, Platform, Time, units};

pub const KEYS: &[&str] = &["cost", "restart", "mtbf", "bandwidth", "bytes_per_core", "incremental", "full_every"];

/// `mtbf` is the failures' own.
pub fn read(fields: &mut Fields, platform: &Platform, mtbf: Option<Time>) -> Result<Checkpointing> {
    // A cost that is stated is the cost, unless this section has a bandwidth too.
    let bandwidth =
        fields.get("bandwidth", units::bandwidth)?.or(platform.network.local.filter(|_| !fields.has("cost")));
    let cost = fields.or("cost", units::span, Time::MINUTE)?;
    let restart =
        fields.get("restart", units::span)?.or_else(|| bandwidth.is_none().then(|| fields.assume("restart", cost)));
    let bytes_per_core = fields.get("bytes_per_core", |text| units::bytes(units::size(text)))?.unwrap_or(0);
    let incremental = match fields.get("incremental", share)? {
        Some(share) => Some(Incremental { share, full_every: fields.or("full_every", count(1, 1_000_000), 10)? }),
        None => None,
    };
    let mtbf = fields.get("mtbf", units::positive_span)?.or(mtbf);
    fields.finish("without `incremental`")?;
    Ok(Checkpointing { cost, restart, bandwidth, bytes_per_core, incremental, mtbf })
}
