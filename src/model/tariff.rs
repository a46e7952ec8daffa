//! What a machine draws and what its time and energy cost, and the bill that follows for one replay.

use super::{Ledger, Outcome, Platform, Series, Time};
use std::ops::Range;
use std::sync::Arc;

/// The `[power]` and `[prices]` of an experiment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tariff {
    pub(crate) power: Option<Power>,
    /// Grams a kWh.
    pub(crate) carbon: Option<Arc<Series>>,
    pub(crate) prices: Option<Prices>,
}

/// In watts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Power {
    /// Of a node that is up.
    pub idle: f64,
    /// More for each core that is held.
    pub core: f64,
    /// And for each GPU.
    pub gpu: f64,
    /// The whole facility's draw over the machine's.
    pub pue: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Prices {
    pub core_hour: f64,
    pub gpu_hour: f64,
    /// For every node, whatever it does.
    pub node_hour: f64,
    pub kwh: Option<Arc<Series>>,
}

/// What draws power at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InUse {
    /// That are up.
    pub nodes: u32,
    /// That attempts hold.
    pub cores: u32,
    pub gpus: u32,
}

/// Seconds of each thing [in use](InUse), perhaps weighted by a series.
#[derive(Clone, Copy, Debug, Default)]
pub struct Seconds {
    pub nodes: f64,
    pub cores: f64,
    pub gpus: f64,
}

/// All that has drawn power so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Consumption {
    plain: Seconds,
    by_price: Seconds,
    by_carbon: Seconds,
}

/// A replay's energy, carbon and money, over its makespan. Each is `None` unless the experiment states what it takes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bill {
    /// With the facility's overhead.
    pub energy_kwh: Option<f64>,
    /// The part that went into waste.
    pub waste_kwh: Option<f64>,
    /// Of CO2 equivalent.
    pub carbon_kg: Option<f64>,
    /// Hours held, and energy.
    pub cost: Option<f64>,
    /// The part that went into waste.
    pub waste_cost: Option<f64>,
}

/// Every rate is finite and bounded, so no figure is NaN.
impl Eq for Bill {}

const JOULES_A_KWH: f64 = 3.6e6;

impl Tariff {
    /// Adds `span`, throughout which the same was `in_use`.
    pub(crate) fn consume(&self, consumption: &mut Consumption, in_use: InUse, span: Range<Time>) {
        let weight = |series: Option<&Series>| series.map_or(0.0, |series| series.over(span.clone()));
        consumption.plain.add(in_use, (span.end - span.start).secs());
        consumption.by_price.add(in_use, weight(self.price_of_energy()));
        consumption.by_carbon.add(in_use, weight(self.carbon.as_deref()));
    }

    pub(crate) fn bill(&self, consumption: &Consumption, outcome: &Outcome, platform: &Platform) -> Bill {
        let power = self.power.unwrap_or_default();
        let (cores, gpus) = (&outcome.ledger, &outcome.gpu_ledger);
        // The ledger does not say when waste happened, so it has its share of every hour's held time.
        let wasted = |held: Seconds| {
            let core_seconds = held.cores * wasted_share(cores);
            let nodes_a_core = f64::from(platform.node_count()) / f64::from(platform.core_count());
            Seconds { nodes: core_seconds * nodes_a_core, cores: core_seconds, gpus: held.gpus * wasted_share(gpus) }
        };
        let all_nodes = outcome.makespan.on(platform.node_count()).secs();
        let cost = |paid_for: Seconds, by_price: Seconds| {
            let prices = self.prices.as_ref()?;
            Some(prices.of(paid_for) + power.kwh(by_price))
        };
        Bill {
            energy_kwh: self.power.map(|power| power.kwh(consumption.plain)),
            waste_kwh: self.power.map(|power| power.kwh(wasted(consumption.plain))),
            carbon_kg: self.carbon.as_ref().map(|_| power.kwh(consumption.by_carbon) / 1000.0),
            cost: cost(Seconds { nodes: all_nodes, ..consumption.plain }, consumption.by_price),
            waste_cost: cost(wasted(consumption.plain), wasted(consumption.by_price)),
        }
    }

    /// The part of a `bill` that is due whether or not jobs run: rent and idle power. `paid_for` has all the nodes' time.
    pub(crate) fn standing_part(&self, bill: Bill, paid_for: Seconds) -> Bill {
        let held = Seconds { nodes: 0.0, ..paid_for };
        let of_jobs = self.power.unwrap_or_default().kwh(held);
        let idle_share = bill.energy_kwh.filter(|&energy| energy > 0.0).map_or(0.0, |energy| 1.0 - of_jobs / energy);
        let cost = |(prices, cost): (&Prices, f64)| {
            let rent = prices.of(paid_for) - prices.of(held);
            rent + idle_share * (cost - prices.of(paid_for))
        };
        Bill {
            energy_kwh: bill.energy_kwh.map(|energy| idle_share * energy),
            carbon_kg: bill.carbon_kg.map(|carbon| idle_share * carbon),
            cost: self.prices.as_ref().zip(bill.cost).map(cost),
            ..Bill::default()
        }
    }

    pub(crate) fn price_of_energy(&self) -> Option<&Series> {
        self.prices.as_ref()?.kwh.as_deref()
    }
}

impl Power {
    fn kwh(&self, seconds: Seconds) -> f64 {
        self.pue * (self.idle * seconds.nodes + self.core * seconds.cores + self.gpu * seconds.gpus) / JOULES_A_KWH
    }
}

impl Prices {
    fn of(&self, seconds: Seconds) -> f64 {
        (self.node_hour * seconds.nodes + self.core_hour * seconds.cores + self.gpu_hour * seconds.gpus)
            / Time::HOUR.secs()
    }
}

impl Seconds {
    fn add(&mut self, in_use: InUse, seconds: f64) {
        self.nodes += f64::from(in_use.nodes) * seconds;
        self.cores += f64::from(in_use.cores) * seconds;
        self.gpus += f64::from(in_use.gpus) * seconds;
    }
}

fn wasted_share(ledger: &Ledger) -> f64 {
    super::measures::ratio(ledger.waste().secs(), ledger.usage().secs()).unwrap_or(0.0)
}
