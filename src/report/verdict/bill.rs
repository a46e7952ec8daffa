//! Energy, carbon and money, where the experiment counts them.

use super::Verdict;
use crate::model::{Metric, Series, Time, Trial};
use crate::results::statistics::mean_of;

impl Verdict<'_> {
    pub(super) fn bill(&self, index: usize) -> Option<String> {
        let say = |metric: &Metric| Some(metric.say(mean_of(self.trials(index), metric)?));
        let with_waste = |verb, whole, waste| Some(format!("{verb} {} ({} of it on waste)", say(whole)?, say(waste)?));
        let parts = [
            with_waste("uses", &Metric::ENERGY, &Metric::WASTED_ENERGY),
            say(&Metric::CARBON).map(|carbon| format!("emits {carbon}")),
            with_waste("costs", &Metric::COST, &Metric::WASTED_COST),
        ];
        let parts: Vec<String> = parts.into_iter().flatten().collect();
        let makespan = say(&Metric::MAKESPAN).filter(|_| !parts.is_empty())?;
        Some(format!("Over its {makespan} under {}, the machine {}.", self.name(index), in_a_row(&parts)))
    }

    /// A caution for each kind of series whose end a run went past.
    pub(super) fn outlasted_series(&self) -> Vec<String> {
        let mut beyond = [("price", Time::ZERO), ("carbon", Time::ZERO)];
        for group in self.plan.groups() {
            let world = &self.plan.combination(group.start).0.world;
            let ends = [world.tariff.price_of_energy(), world.tariff.carbon.as_deref()]
                .map(|series| series.and_then(Series::end));
            if ends == [None; 2] {
                continue;
            }
            let runs = group.flat_map(|index| self.trials(index));
            let longest = runs.filter_map(|run| run.get(Metric::MAKESPAN.position()?)).fold(0.0, f64::max);
            let last = world.jobs.draw(Trial::default()).first_submit() + Time::from_secs(longest);
            for ((_, most), end) in beyond.iter_mut().zip(ends) {
                *most = (*most).max(last - end.unwrap_or(last));
            }
        }
        let caution =
            |(kind, most)| format!("runs last up to {most} past the end of the {kind} series, which then starts again");
        beyond.into_iter().filter(|&(_, most)| most > Time::ZERO).map(caution).collect()
    }
}

/// `a, b and c`
pub fn in_a_row(parts: &[String]) -> String {
    match parts {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => parts.concat(),
    }
}
