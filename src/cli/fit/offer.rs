//! The `[failures]` block that `fit` offers, and how it compares with the log.

use super::parts;
use crate::cli::layout::{self, Align, hanging, paragraph};
use crate::model::Time;
use crate::scenario::{Behaviour, Distribution, FailureLog, Fit, Imitation};
use crate::text::{grouped, rounded};

/// Bursts are worth a word from this share of the failures on.
const NOTABLE_BURSTS: f64 = 0.1;
const USE_THE_LOG: &str = "give the log itself as `failures.file`";

pub struct Offer {
    log: Behaviour,
    imitation: Imitation,
    share_in_bursts: f64,
}

impl Offer {
    pub fn new(log: &FailureLog, uptimes: &[Fit], downtimes: &[Fit]) -> Offer {
        Offer {
            log: log.behaviour(),
            imitation: log.imitation(uptimes, downtimes),
            share_in_bursts: log.share_in_bursts(),
        }
    }

    /// As TOML; `None` unless it behaves like the log.
    pub fn block(&self) -> Option<String> {
        let Imitation { uptime, downtime, behaviour } = &self.imitation;
        let block = || {
            format!("[failures]\nuptime = {}\ndowntime = {}\nstart = \"steady\"\n", as_toml(uptime), as_toml(downtime))
        };
        behaviour.is_like(&self.log).then(block)
    }

    pub fn describe(&self) -> String {
        let column = |heading: &str, figures: &Behaviour| {
            let down = format!("{}%", rounded(100.0 * figures.down_share));
            (
                Align::Right,
                vec![
                    heading.into(),
                    grouped(figures.failures),
                    grouped(figures.fresh_failures),
                    grouped(figures.failing_nodes),
                    down,
                ],
            )
        };
        let names = ["Over the log's length", "failures", "not soon after a repair", "nodes that fail", "time down"]
            .map(String::from);
        let table = layout::table(&[
            (Align::Left, names.into()),
            column("log", &self.log),
            column("synthetic", &self.imitation.behaviour),
        ]);
        let Some(block) = self.block() else {
            let advice = format!(
                "Not even the log's own spans come within 10% of it, so there is no block to offer: {USE_THE_LOG}."
            );
            return format!("{table}\n{}", paragraph("", &advice));
        };
        let mut advice = "The block below has the best families that come within 10% of the log in these, scaled to its means; or else the log's own spans.".to_owned();
        if self.share_in_bursts > NOTABLE_BURSTS {
            advice += &format!(
                " Its nodes fail independently, while {:.0}% of the log's failures come in bursts, which stop a wide job only once. For such jobs, {USE_THE_LOG}.",
                100.0 * self.share_in_bursts
            );
        }
        format!("{table}\n{}\n{block}", paragraph("", &advice))
    }
}

fn as_toml(distribution: &Distribution) -> String {
    let (name, parameter) = parts(distribution);
    let keys = match distribution {
        Distribution::Empirical(values) => {
            format!("values = [\n{}]", hanging("    ", values.iter().map(|&value| span(value) + ",")))
        }
        _ => {
            let parameter = parameter.map(|(name, value)| format!("{name} = {value:.3}, ")).unwrap_or_default();
            format!("{parameter}mean = {}", span(distribution.mean()))
        }
    };
    format!("{{ distribution = \"{name}\", {keys} }}")
}

/// In quotes, to three digits.
fn span(secs: f64) -> String {
    let span = Time::from_secs(secs).min(Time::YEAR * 3000);
    let (unit, symbol) = span.unit();
    format!("\"{}{symbol}\"", rounded(span.secs() / unit.secs()).replace(',', ""))
}
