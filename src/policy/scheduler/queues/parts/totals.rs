//! Reservations in the totals of a partition's cores, GPUs and memory. They keep no particular nodes.

use super::front::Size;
use super::profile::Profile;
use crate::cluster::Amounts;
use crate::model::Time;

/// Times are from now.
pub struct Totals(Vec<Resource>);

struct Resource {
    /// Its place in [`Amounts`].
    index: usize,
    /// How much of it the profile counts as one.
    unit: u64,
    profile: Profile,
}

impl Totals {
    /// With `free` now, and more at each of the ascending `releases`.
    pub fn new(free: Amounts, releases: &[(Time, Amounts)]) -> Totals {
        let resource = |index: usize| {
            let all = releases.iter().map(|(_, amounts)| amounts[index]).fold(free[index], u64::saturating_add);
            let unit = all.div_ceil(1 << 30).max(1);
            let mut profile = Profile::default();
            // Rounding what comes free up, and what is asked for down, keeps no job out that fits.
            let units = |amount: u64| amount.div_ceil(unit) as u32;
            profile.reset(units(free[index]), releases.iter().map(|(time, amounts)| (*time, units(amounts[index]))));
            (0 < all && all < u64::MAX).then_some(Resource { index, unit, profile })
        };
        Totals((0..free.len()).filter_map(resource).collect())
    }

    /// For how long `amounts` can be held from now without delaying a reservation.
    pub fn longest_now(&self, amounts: Amounts) -> Time {
        let longest = |resource: &Resource| resource.profile.longest_now(resource.size(amounts, Time::ZERO).cores);
        self.0.iter().map(longest).min().unwrap_or(Time::NEVER)
    }

    /// Takes `amounts` at the earliest time from `after` that all are free for `length`.
    pub fn reserve(&mut self, mut after: Time, amounts: Amounts, length: Time) {
        loop {
            let first_fit =
                |from, resource: &Resource| resource.profile.first_fit(from, resource.size(amounts, length));
            match self.0.iter().try_fold(after, first_fit) {
                None => return,
                Some(start) if start == after => break,
                Some(later) => after = later,
            }
        }
        for resource in &mut self.0 {
            resource.profile.reserve(after, resource.size(amounts, length));
        }
    }
}

impl Resource {
    fn size(&self, amounts: Amounts, time: Time) -> Size {
        Size { cores: (amounts[self.index] / self.unit).min(1 << 31) as u32, time }
    }
}
