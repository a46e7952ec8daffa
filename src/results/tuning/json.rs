//! The answer for scripts, as `tune --json` prints it and the manifest keeps it.

use super::{Answer, AsGood, Meets};
use crate::experiment::tuning::{Choice, Constraint, Tuning};
use crate::experiment::{Cell, Plan};
use crate::model::Metric;
use crate::policy::Policies;
use crate::results::Row;
use serde_json::{Map, Value, json};

impl Answer {
    pub fn to_json(&self, plan: &Plan, tuning: &Tuning, summary: &[Row]) -> Value {
        let Tuning { record, goal, rows } = tuning;
        let values = |finalist: usize| -> Map<_, _> {
            record.finalists[finalist].choices.iter().map(|choice| (choice.key.clone(), number(choice))).collect()
        };
        let estimate = |metric: &Metric| {
            let estimate = summary[rows[self.best]].mean(metric);
            json!({ "metric": metric.name, "mean": estimate.map(|each| each.mean), "ci95": estimate.and_then(|each| each.ci95) })
        };
        let constraint = |constraint: &Constraint| (constraint.text.clone(), estimate(constraint.metric));
        let as_good = |AsGood { from, to, worse_by }: &AsGood| {
            (from.key.clone(), json!({ "from": number(from), "to": number(to), "worse_by_pct": worse_by }))
        };
        let (setting, policies) = plan.combination(rows[self.best]);
        let swept = |key: &str| Some((key.to_owned(), setting.value(key).map(Cell::to_json)?));
        let is_found = self.meets.holds();
        json!({
            "best": is_found.then(|| values(self.best)),
            "nearest": (!is_found).then(|| values(self.best)),
            "safe": self.safe.map(values),
            "sure": self.meets == Meets::Surely,
            "overruled": self.best != 0,
            "as_good": self.as_good.iter().filter(|_| is_found).map(as_good).collect::<Map<_, _>>(),
            "policies": Policies::AXES.map(String::from).into_iter().zip(policies.labels().map(Value::from)).collect::<Map<_, _>>(),
            "settings": plan.swept().into_iter().filter_map(swept).collect::<Map<_, _>>(),
            "objective": estimate(goal.metric),
            "constraints": goal.constraints.iter().map(constraint).collect::<Map<_, _>>(),
            "candidates": record.tried.len(),
            "search_runs": record.runs(),
            "runs": record.runs() + plan.runs() as u64,
            "trials": plan.trials,
        })
    }
}

fn number(choice: &Choice) -> Value {
    let whole = choice.number as i64;
    if whole as f64 == choice.number { whole.into() } else { choice.number.into() }
}
