//! The tables `users` and `accounts`: a row for each combination and owner.

use super::frames::{combinations, estimates};
use super::statistics::{Estimate, Statistics, Student, trials_of};
use crate::experiment::Plan;
use crate::model::{Figures, OwnerKind, Service};
use crate::text::Named;
use polars::prelude::Column;

/// The tables that `plan` has, each with whose it is.
pub fn tables(plan: &Plan) -> Vec<(&'static str, OwnerKind)> {
    let owners = plan.owners();
    let all = [("users", OwnerKind::User), ("accounts", OwnerKind::Account)];
    all.into_iter().filter(|&(_, kind)| owners.iter().any(|owner| owner.kind == kind)).collect()
}

pub fn columns(plan: &Plan, runs: &[Figures], kind: OwnerKind) -> Vec<Column> {
    let owners = plan.owners();
    let student = Student::default();
    let mut indexes = Vec::new();
    let mut names = Vec::new();
    let mut means: [Vec<Option<Estimate>>; Service::COLUMNS.len()] = Default::default();
    for group in plan.groups() {
        let statistics = Statistics::of(plan, runs, group.clone(), &student);
        let present = &plan.combination(group.start).0.owners;
        let chosen = owners.iter().enumerate().filter(|(_, owner)| owner.kind == kind && present.contains(owner));
        for (index, (place, owner)) in group.flat_map(|index| chosen.clone().map(move |owner| (index, owner))) {
            let trials = trials_of(plan, runs, index);
            indexes.push(index);
            names.push(owner.name.as_str());
            for (column, means) in means.iter_mut().enumerate() {
                let values = trials.iter().map(|run| run.of_owner(place, owners.len(), column)).collect();
                means.push(statistics.estimate_of(values, trials));
            }
        }
    }
    let mut columns = combinations(plan, &indexes);
    columns.push(Column::new(kind.name().into(), names));
    columns.extend(Service::COLUMNS.into_iter().zip(means).flat_map(|(name, means)| estimates(name, means)));
    columns
}
