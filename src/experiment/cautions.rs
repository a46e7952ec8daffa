//! Where a plan's policies and its settings do not suit each other, so that a comparison would mislead.

use super::plan::varied;
use super::settings::Setting;
use crate::policy::checkpoint::TWO_LEVEL;
use crate::policy::scheduler::{SLURM, SPARES};
use crate::policy::{AxisId, Flag, Policies};
use crate::text::counted;

pub fn of(settings: &[Setting], policies: &[Policies]) -> Vec<String> {
    let mut cautions = Vec::new();
    let any_has = |flag| policies.iter().any(|each| each.any(flag));
    if varied(policies).contains(&AxisId::Checkpoint) && settings.iter().all(|setting| setting.world.outages.is_empty())
    {
        cautions.push("nothing fails here, so no checkpoint can pay; give --failures, or a [failures] section".into());
    }
    if any_has(Flag::NeverSaves) && settings.iter().any(Setting::has_chains) {
        cautions
            .push("with no checkpoints, a job that a shorter time limit cuts fails; `at-limit` lets it go on".into());
    }
    let saves_on_no_timer = any_has(Flag::NeverSaves) || any_has(Flag::Foresees);
    if saves_on_no_timer && settings.iter().any(|setting| setting.world.jobs.has_elastic()) {
        cautions.push("a job that has shrunk grows only at a checkpoint or a failure, so under `none` or `clairvoyant` it stays slow".into());
    }
    let lacks_gpu_watts = |setting: &Setting| {
        setting.world.tariff.power.is_some()
            && setting.world.platform.gpu_count() > 0
            && setting.value("power.gpu").is_none()
    };
    if settings.iter().any(lacks_gpu_watts) {
        cautions.push("the GPUs draw nothing of their own here; set `gpu` under [power]".into());
    }
    let has_site = settings.iter().any(|setting| setting.world.platform.site.is_some());
    if let Some(name) = policies.iter().map(|each| each.scheduler.name()).find(|&name| has_site && name != SLURM) {
        cautions.push(format!(
            "only `slurm` keeps to the site's limits, priorities, preemption and reservations; `{name}` may gain just by ignoring them"
        ));
    }
    let spares = policies.iter().map(|each| each.scheduler.get(&SPARES)).max().unwrap_or(0);
    let left = |setting: &Setting| setting.world.platform.node_count() - setting.widest_in_nodes();
    if let Some(left) = settings.iter().map(left).min().filter(|&left| left < spares) {
        cautions.push(format!(
            "the widest job leaves {} for {}, and runs with what it leaves; spares come out of `platform.nodes`",
            counted(left, "node"),
            counted(spares, "spare")
        ));
    }
    let has_local = settings.iter().any(|setting| setting.world.checkpointing.local.is_some());
    if has_local && !any_has(Flag::SavesLocally) {
        cautions.push("no policy here uses the local level; add the checkpoint policy `two-level`".into());
    }
    if !has_local && policies.iter().any(|each| each.checkpoint.name() == TWO_LEVEL) {
        cautions.push(
            "with no `local` under [checkpointing], `two-level` writes every checkpoint to the repository".into(),
        );
    }
    cautions
}
