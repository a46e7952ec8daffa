//! Shares among siblings, and Fair Tree's ranking of users by them.

use crate::knowledge::Accounts;

/// By association. An account that goes by its parent's shares is passed over: its children count among its siblings.
pub struct ShareTree {
    pub parents: Vec<usize>,
    pub children: Vec<Vec<usize>>,
    /// Its part of its siblings' shares; `None` for one that goes by its parent's.
    pub shares: Vec<Option<f64>>,
    is_user: Vec<bool>,
}

/// An association that Fair Tree has yet to visit.
struct Visit {
    association: usize,
    /// Whether it is level with the one before it.
    is_tied: bool,
}

impl ShareTree {
    pub fn new(accounts: &Accounts) -> ShareTree {
        let all = &accounts.all;
        let has_shares = |&number: &usize| all[number].shares.is_some();
        let parent = |number| accounts.line(accounts.parent(number)).find(has_shares).unwrap_or(0);
        let parents: Vec<usize> = (0..all.len()).map(parent).collect();
        let is_user: Vec<bool> = all.iter().map(|association| !association.user.is_empty()).collect();
        let mut children = vec![Vec::new(); all.len()];
        let mut sums = vec![0.0; all.len()];
        for number in (1..all.len()).filter(|number| is_user[*number] || has_shares(number)) {
            children[parents[number]].push(number);
            sums[parents[number]] += f64::from(all[number].shares.unwrap_or(0));
        }
        let share = |number: usize| Some(f64::from(all[number].shares?) / f64::max(sums[parents[number]], 1.0));
        ShareTree { shares: (0..all.len()).map(share).collect(), parents, children, is_user }
    }

    /// Each association's usage with that of all below it.
    pub fn totals(&self, own_usage: &[f64]) -> Vec<f64> {
        let mut totals = own_usage.to_vec();
        (1..totals.len()).rev().for_each(|number| totals[self.parents[number]] += totals[number]);
        totals
    }

    /// Walks the tree depth first, the siblings with the most shares for their usage first. Each user's factor is
    /// its rank over the number of users, and users that are level share a rank.
    pub fn rank(&self, totals: &[f64], factors: &mut [f64]) {
        let users = self.is_user.iter().filter(|&&is_user| is_user).count();
        let mut rank = users;
        let mut unranked = users;
        let mut to_visit = vec![Visit { association: 0, is_tied: false }];
        let mut siblings = Vec::new();
        while let Some(Visit { association, is_tied }) = to_visit.pop() {
            if self.is_user[association] {
                rank = if is_tied { rank } else { unranked };
                factors[association] = rank as f64 / users as f64;
                unranked -= 1;
                continue;
            }
            siblings.clear();
            siblings.extend(self.children[association].iter().map(|&child| (self.level(child, totals), child)));
            siblings.sort_by(|a, b| b.0.total_cmp(&a.0).then(self.is_user[b.1].cmp(&self.is_user[a.1])));
            for (place, &(level, child)) in siblings.iter().enumerate().rev() {
                let is_tied = if place == 0 { is_tied } else { siblings[place - 1].0 == level };
                to_visit.push(Visit { association: child, is_tied });
            }
        }
    }

    /// Its part of its siblings' shares, over its part of their usage.
    fn level(&self, association: usize, totals: &[f64]) -> f64 {
        match self.shares[association] {
            Some(0.0) => 0.0,
            Some(share) if totals[association] > 0.0 => share * totals[self.parents[association]] / totals[association],
            _ => f64::INFINITY,
        }
    }
}
