//! An experiment with ranges: the candidates that it allows, and plans that replay some of them.

mod goal;
mod range;

pub use goal::{Constraint, Goal, Question};
pub use range::{Choice, Range};

use super::document::{Experiment, Node};
use super::inputs::Inputs;
use super::key_kind::KeyKind;
use super::keys::deserialize;
use super::top_level::TopLevel;
use super::{Catalog, Combination, Overrides, Plan, Setting};
use crate::error::{Error, Result};
use crate::policy::Policies;
use crate::text::same_name;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;

const MAX_BRANCHES: u64 = 200;
const MAX_RANGES: usize = 6;

/// One choice of an item from each list, with the ranges that are left.
pub struct Branch {
    /// Among all such choices.
    number: usize,
    pub ranges: Vec<Range>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Candidate {
    pub branch: usize,
    /// One for each of its ranges.
    pub choices: Vec<Choice>,
}

/// How a search went, as the manifest has it.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Record {
    pub question: Question,
    /// As `--trials` gave them.
    pub trials: Option<u32>,
    /// In the order in which they were first tried.
    pub tried: Vec<Tried>,
    /// Those that fresh trials are to confirm. The search's best is first.
    pub finalists: Vec<Candidate>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Tried {
    #[serde(flatten)]
    pub candidate: Candidate,
    pub trials: u32,
    /// Of the goal's metric.
    pub mean: Option<f64>,
}

/// What makes a plan the confirmation of a search.
#[derive(Clone)]
pub struct Tuning {
    pub record: Record,
    pub goal: Goal,
    /// Each finalist's combination.
    pub rows: Vec<usize>,
}

/// All that `tune` may choose.
pub struct Space {
    experiment: Experiment,
    pub overrides: Overrides,
    /// One for each choice from the lists.
    trees: Vec<Node>,
    inputs: RefCell<Inputs>,
}

/// A space, checked, and what is sought in it.
pub struct Problem {
    /// Those that a cluster can run.
    pub branches: Vec<Branch>,
    pub goal: Goal,
    /// The two ends of every branch, whose seed, trials and inputs are the search's.
    pub sample: Plan,
    /// Whether the trials are the user's choice.
    pub states_trials: bool,
}

impl Branch {
    /// With each range at its position.
    pub fn candidate(&self, positions: &[u32]) -> Candidate {
        let choices = self.ranges.iter().zip(positions).map(|(range, &position)| range.choice(position)).collect();
        Candidate { branch: self.number, choices }
    }
}

impl Record {
    pub fn runs(&self) -> u64 {
        self.tried.iter().map(|tried| u64::from(tried.trials)).sum()
    }
}

impl Space {
    pub fn new(experiment: Experiment, overrides: Overrides) -> Result<Self> {
        let root = experiment.parse()?;
        deserialize::<TopLevel>(&experiment, "", &root)?;
        let refuse = |problem: String, fix| Err(experiment.blame(root.line, Error::new(problem, fix)));
        if root.ranges().is_empty() {
            return refuse("there is no range to search".into(), "write a value as { from = \"10m\", to = \"24h\" }");
        }
        if root.count() > MAX_BRANCHES {
            return refuse(
                format!("the lists make more choices than the limit of {MAX_BRANCHES}"),
                "shorten them, or make one a range",
            );
        }
        Ok(Space { trees: root.variants(), experiment, overrides, inputs: RefCell::default() })
    }

    /// Reads every input, and checks both ends of every range.
    pub fn problem(&self, question: &Question) -> Result<Problem> {
        let mut branches = Vec::new();
        let mut ends = Vec::new();
        for number in 0..self.trees.len() {
            let branch = self.branch(number)?;
            let last: Vec<u32> = branch.ranges.iter().map(|range| range.steps).collect();
            let own_ends = [branch.candidate(&vec![0; last.len()]), branch.candidate(&last)];
            if !self.read(&own_ends[0])?.policies[0].is_bound() {
                ends.extend(own_ends);
                branches.push(branch);
            }
        }
        let (sample, _) = self.plan(&ends)?;
        let all_have = |key: &&str| branches.iter().all(|branch| branch.ranges.iter().any(|range| range.key == *key));
        let keys: Vec<&str> = branches
            .iter()
            .take(1)
            .flat_map(|first| &first.ranges)
            .map(|range| range.key.as_str())
            .filter(all_have)
            .collect();
        let goal = Goal::new(question, &keys, &sample, self.trees[0].get("rank_by").is_some())?;
        if let Some(key) = sample.swept().into_iter().find(|key| KeyKind::of(key) == KeyKind::Trace) {
            let error = Error::new(
                format!("`{key}` is a list, and no trace is better than another"),
                "keep one, and tune for each in turn",
            );
            return Err(self.experiment.blame(self.trees[0].nearest(key).line, error));
        }
        let states_trials = self.overrides.trials.is_some() || self.trees[0].get("trials").is_some();
        Ok(Problem { branches, goal, sample, states_trials })
    }

    fn branch(&self, number: usize) -> Result<Branch> {
        let tree = &self.trees[number];
        let written = tree.ranges();
        if let Some(further) = written.get(MAX_RANGES) {
            let error =
                Error::new(format!("there are more ranges than the limit of {MAX_RANGES}"), "give some a single value");
            return Err(self.experiment.blame(further.line, error));
        }
        let mut ranges = Vec::new();
        for range in &written {
            let takes = |text: &str| {
                let mut tree = tree.clone();
                written
                    .iter()
                    .for_each(|each| tree.choose(&each.key, if each.key == range.key { text } else { each.from }));
                self.read_tree(&tree).is_ok()
            };
            let found = format!("from {} to {}", range.from, range.to);
            let refuse = |expected: String| {
                self.experiment.blame(range.line, Error::value(&format!("`{}`", range.key), &found, &expected))
            };
            ranges.push(Range::new(range, takes).map_err(refuse)?);
        }
        // Keys are read in any letter case, and Slurm's have a spelling of their own.
        let mut branch = Branch { number, ranges };
        let plan = self.read(&branch.candidate(&vec![0; written.len()]))?;
        for range in &mut branch.ranges {
            range.key = plan.swept().into_iter().find(|key| same_name(key, &range.key)).unwrap_or(&range.key).into();
        }
        Ok(branch)
    }

    /// A plan of these `candidates` alone, and each one's combination in it.
    pub fn plan(&self, candidates: &[Candidate]) -> Result<(Plan, Vec<usize>)> {
        let only_bounds =
            || Error::new("only bounds are listed, which see the future", "add a policy that a cluster can run");
        let mut plan = self.read(candidates.first().ok_or_else(only_bounds)?)?;
        let mut wanted = vec![plan.combinations[0]];
        for candidate in &candidates[1..] {
            let mut part = self.read(candidate)?;
            let same_setting = |a: &Setting, b: &Setting| a.values == b.values;
            let same_policies = |a: &Policies, b: &Policies| a.labels() == b.labels();
            wanted.push(Combination {
                setting: place_in(&mut plan.settings, part.settings.remove(0), same_setting),
                policies: place_in(&mut plan.policies, part.policies.remove(0), same_policies),
            });
            plan.trials = plan.trials.max(part.trials);
            plan.inputs = part.inputs;
        }
        // A search has its own way to drop candidates.
        plan.stopping = None;
        plan.combinations = wanted.clone();
        plan.combinations.sort();
        plan.combinations.dedup();
        if self.trees[0].get("rank_by").is_none() {
            plan.rank_by = plan.usual_metric();
        }
        let rows = wanted.iter().map(|own| plan.combinations.partition_point(|other| other < own)).collect();
        Ok((plan, rows))
    }

    /// The plan that confirms the finalists of a search. Only a space's first plan has all the notes on its inputs.
    pub fn confirmation(self, record: Record, goal: Goal) -> Result<Plan> {
        let (mut plan, rows) = self.plan(&record.finalists)?;
        plan.rank_by = goal.metric;
        plan.notes.forget("rank_by = ");
        plan.add_witness(&self.tree(&record.finalists[0])?, &Catalog::default(), &mut self.inputs.borrow_mut());
        plan.tuning = Some(Tuning { record, goal, rows });
        Ok(plan)
    }

    fn read(&self, candidate: &Candidate) -> Result<Plan> {
        self.read_tree(&self.tree(candidate)?)
    }

    fn tree(&self, candidate: &Candidate) -> Result<Node> {
        let unknown = || Error::new("the manifest names a choice that its experiment lacks", "tune it again");
        let mut tree = self.trees.get(candidate.branch).ok_or_else(unknown)?.clone();
        candidate.choices.iter().for_each(|choice| tree.choose(&choice.key, &choice.text));
        Ok(tree)
    }

    fn read_tree(&self, tree: &Node) -> Result<Plan> {
        Plan::read(
            self.experiment.clone(),
            tree,
            self.overrides.clone(),
            &Catalog::default(),
            &mut self.inputs.borrow_mut(),
        )
    }
}

/// Where `item` is among `items`, to which it is added if it is new.
fn place_in<T>(items: &mut Vec<T>, item: T, is_same: impl Fn(&T, &T) -> bool) -> usize {
    items.iter().position(|known| is_same(known, &item)).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}
