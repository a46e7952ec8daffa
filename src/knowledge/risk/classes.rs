//! Classes of node by what has happened to them, and how often each class has failed.

use crate::model::Time;

/// Times since repair, each four times the last. The second oldest ends at the stated MTBF.
const AGES: usize = 9;
/// In place of an age, for a node that has not been seen to fail.
const UNFAILED: usize = AGES;
/// Counts of failures, each twice the last, from a quarter of the usual count.
const RECORDS: usize = 7;
const USUAL_RECORD: usize = 2;

/// How many failures a prior is worth: for the whole platform, whose rate was stated, and for a part of it.
pub const FIRM: f64 = 10.0;
pub const LOOSE: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Class {
    age: u8,
    record: u8,
    /// Whether a node of its rack failed lately.
    pub is_troubled: bool,
}

impl Class {
    pub const COUNT: usize = (AGES + 1) * RECORDS * 2;
    pub const NEW: Class = Class { age: UNFAILED as u8, record: USUAL_RECORD as u8, is_troubled: false };

    pub fn index(self) -> usize {
        (usize::from(self.age) * RECORDS + usize::from(self.record)) * 2 + usize::from(self.is_troubled)
    }

    fn at(index: usize) -> Class {
        Class { age: (index / 2 / RECORDS) as u8, record: (index / 2 % RECORDS) as u8, is_troubled: index % 2 == 1 }
    }

    pub fn age_of(span: Time, mtbf: Time) -> u8 {
        (0..AGES as u8 - 1).take_while(|&age| span >= limit(age, mtbf)).count() as u8
    }

    /// The time since repair at which it becomes the next class.
    pub fn age_limit(self, mtbf: Time) -> Time {
        if usize::from(self.age) < AGES - 1 { limit(self.age, mtbf) } else { Time::NEVER }
    }

    pub fn at_least(self, age: u8) -> Class {
        Class { age: self.age.max(age), ..self }
    }

    pub fn is_fresh(self) -> bool {
        self.age == 0
    }

    /// For a node with this many `failures`, where the mean node has the `usual` number.
    pub fn after_failure(self, failures: u32, usual: f64) -> Class {
        let record = libm::log2((f64::from(failures) + 1.0) / (usual + 1.0)).round() + USUAL_RECORD as f64;
        Class { age: 0, record: (record as u8).min(RECORDS as u8 - 1), ..self }
    }
}

fn limit(age: u8, mtbf: Time) -> Time {
    Time::from_micros(mtbf.micros() >> (2 * (AGES - 2 - usize::from(age)))).max(Time::TICK)
}

#[derive(Clone, Copy, Default)]
struct Tally {
    nodes: i64,
    /// The sum of their relative rates.
    weight: f64,
    /// The time that nodes have been up in the class, in MTBFs, until `since`.
    exposure: f64,
    since: Time,
    failures: f64,
}

/// A [`Tally`] as it stands now.
struct Seen {
    class: Class,
    failures: f64,
    exposure: f64,
}

/// A class's rate is a factor for its age, times one for its record, times one for its rack. All are
/// multiples of the stated rate for a node's kind.
pub struct Rates {
    mtbf: Time,
    tallies: [Tally; Class::COUNT],
    /// The last change, unless the rates have taken it in.
    changed: Option<Time>,
    overall: f64,
    rates: [f64; Class::COUNT],
    /// The classes that have nodes, the safest first.
    ranked: Vec<Class>,
}

impl Rates {
    pub fn new(nodes: u32, mtbf: Time, now: Time) -> Rates {
        let tallies = [Tally { since: now, ..Tally::default() }; Class::COUNT];
        let mut rates =
            Rates { mtbf, tallies, changed: None, overall: 1.0, rates: [1.0; Class::COUNT], ranked: Vec::new() };
        rates.count_node(Class::NEW, nodes.into(), 1.0, now);
        rates
    }

    pub fn of(&self, class: Class) -> f64 {
        self.rates[class.index()]
    }

    pub fn overall(&self) -> f64 {
        self.overall
    }

    pub fn ranked(&self) -> &[Class] {
        &self.ranked
    }

    pub fn count_node(&mut self, class: Class, change: i64, relative_rate: f64, now: Time) {
        let tally = &mut self.tallies[class.index()];
        *tally = Tally {
            nodes: tally.nodes + change,
            weight: (tally.weight + change as f64 * relative_rate).max(0.0),
            exposure: tally.exposure_by(now, self.mtbf),
            since: now,
            ..*tally
        };
        self.changed = Some(now);
    }

    pub fn count_failure(&mut self, class: Class, now: Time) {
        self.tallies[class.index()].failures += 1.0;
        self.changed = Some(now);
    }

    pub fn estimate(&mut self) {
        let Some(now) = self.changed.take() else { return };
        let met =
            (0..Class::COUNT).filter(|&index| self.tallies[index].nodes > 0 || self.tallies[index].exposure > 0.0);
        let so_far = |index: usize| Seen {
            class: Class::at(index),
            failures: self.tallies[index].failures,
            exposure: self.tallies[index].exposure_by(now, self.mtbf),
        };
        let seen: Vec<_> = met.map(so_far).collect();
        let [(failures, exposure)] = totals(&seen, |_| (0, 1.0));
        self.overall = blend(failures, exposure, 1.0, FIRM);

        // A young age is rarely seen, and is most like the next older one.
        let mut ages = [0.0; AGES + 1];
        let by_age = totals::<{ AGES + 1 }>(&seen, |class| (class.age.into(), 1.0));
        for age in (0..=AGES).rev() {
            let like = if age >= AGES - 1 { self.overall } else { ages[age + 1] };
            ages[age] = blend(by_age[age].0, by_age[age].1, like, LOOSE);
        }
        let age = |class: Class| ages[usize::from(class.age)];
        let factor = |(failures, expected)| blend(failures, expected, 1.0, LOOSE);
        let record_of = |class: Class| if usize::from(class.age) == UNFAILED { RECORDS } else { class.record.into() };
        let records = totals::<{ RECORDS + 1 }>(&seen, |class| (record_of(class), age(class))).map(factor);
        let node = |class: Class| age(class) * records[record_of(class)];
        let racks = totals::<2>(&seen, |class| (class.is_troubled.into(), node(class))).map(factor);
        self.rates = std::array::from_fn(|index| node(Class::at(index)) * racks[index % 2]);

        self.ranked.clear();
        self.ranked.extend(seen.iter().map(|seen| seen.class).filter(|class| self.tallies[class.index()].nodes > 0));
        // Among equals, the longer since a failure the better.
        self.ranked.sort_by(|a, b| self.rates[a.index()].total_cmp(&self.rates[b.index()]).then(b.age.cmp(&a.age)));
    }
}

impl Tally {
    fn exposure_by(&self, now: Time, mtbf: Time) -> f64 {
        self.exposure + self.weight * (now - self.since).micros() as f64 / mtbf.micros() as f64
    }
}

/// The failures seen and expected in each group. `group` gives a class's, and its rate as far as that is known.
fn totals<const N: usize>(seen: &[Seen], group: impl Fn(Class) -> (usize, f64)) -> [(f64, f64); N] {
    let mut totals = [(0.0, 0.0); N];
    for &Seen { class, failures, exposure } in seen {
        let (group, rate) = group(class);
        totals[group] = (totals[group].0 + failures, totals[group].1 + exposure * rate);
    }
    totals
}

/// Failures over exposure, with `weight` more failures taken to have come at the `prior` rate.
pub fn blend(failures: f64, exposure: f64, prior: f64, weight: f64) -> f64 {
    (failures + weight) / (exposure + weight / prior)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rates_worked_by_hand() {
        // Ten nodes for two MTBFs have 40 failures, and one more node has just come back.
        let mut rates = Rates::new(10, Time::DAY, Time::ZERO);
        let now = Time::DAY * 2;
        (0..40).for_each(|_| rates.count_failure(Class::NEW, now));
        let fresh = Class::NEW.after_failure(1, 1.0);
        rates.count_node(fresh, 1, 1.0, now);
        rates.estimate();
        let overall = (40.0 + 10.0) / (20.0 + 10.0);
        let age = (40.0 + 4.0) / (20.0 + 4.0 / overall);
        let record = (40.0 + 4.0) / (20.0 * age + 4.0);
        let rack = (40.0 + 4.0) / (20.0 * age * record + 4.0);
        assert!((rates.of(Class::NEW) - age * record * rack).abs() < 1e-12);
        // Nothing is known of its age or its record.
        assert!((rates.of(fresh) - overall * rack).abs() < 1e-12);
        assert_eq!(rates.ranked(), [fresh, Class::NEW]);
    }
}
