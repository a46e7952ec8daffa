//! A trial's jobs: recorded or synthetic, perhaps arriving many times over.

use super::{Distribution, Shape, lublin};
use crate::model::{Draft, Job, Purpose, Request, Stream, Time, Trial, Workload};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Jobs {
    pub base: Base,
    /// How many times the base arrives, each time as workflows of its own, and how far apart.
    pub copies: u32,
    pub gap: Distribution,
    /// Real run times are the base's times a lognormal factor with mean 1 and this sigma.
    pub jitter: f64,
    /// Jitter that the user did not ask for spares the first trial, and takes no job past its time limit.
    pub is_jitter_assumed: bool,
    /// How many times as fast the jobs arrive.
    pub load_scale: f64,
    /// Makes each estimate the real run time times this. `None` keeps the stated ones.
    pub estimate_factor: Option<Distribution>,
    /// Whether an estimate is also a time limit.
    pub kills_overruns: bool,
}

#[derive(Clone, Debug)]
pub enum Base {
    Recorded(Arc<Workload>),
    Generated(Arc<Generator>),
}

/// Jobs with exact estimates, the first submitted at time 0.
#[derive(Clone, Debug)]
pub struct Generator {
    pub shape: Shape,
    /// Jobs to use in place of drawing them.
    pub given: Option<Draft>,
    pub runtime: Distribution,
    pub interarrival: Distribution,
    /// Widths are `cores`, twice that and so on up to `max_cores`, all equally likely.
    pub cores: u32,
    pub max_cores: u32,
    /// That of a job of `cores`. A wider one asks for as many times more.
    pub request: Request,
    pub sizes: Sizes,
    /// After the submit.
    pub deadline: Option<Time>,
    /// 0 for rigid jobs.
    pub min_nodes: u32,
}

/// In bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct Sizes {
    pub input: Distribution,
    pub output: Distribution,
    pub state: Distribution,
    pub edge: Distribution,
}

struct Streams {
    runtimes: Stream,
    arrivals: Stream,
    widths: Stream,
    bytes: Stream,
    graph: Stream,
}

impl Jobs {
    /// Whether they are a file's, and are submitted when it says.
    pub fn is_as_logged(&self) -> bool {
        !matches!(self.base, Base::Generated(_)) && self.copies == 1 && self.load_scale == 1.0
    }

    pub fn once(base: Base) -> Jobs {
        Jobs {
            base,
            copies: 1,
            gap: Distribution::ZERO,
            jitter: 0.0,
            is_jitter_assumed: false,
            load_scale: 1.0,
            estimate_factor: None,
            kills_overruns: false,
        }
    }

    pub fn is_random(&self) -> bool {
        self.jitter > 0.0
            || self.estimate_factor.as_ref().is_some_and(Distribution::is_random)
            || (self.copies > 1 && self.gap.is_random())
            || matches!(&self.base, Base::Generated(generator) if generator.is_random())
    }

    pub fn jitter_in(&self, trial: Trial) -> f64 {
        if self.is_jitter_assumed && trial.number == 0 { 0.0 } else { self.jitter }
    }

    pub fn has_workflows(&self) -> bool {
        self.copies > 1
            || match &self.base {
                Base::Recorded(workload) => !workload.workflows().is_empty(),
                Base::Generated(generator) => generator.shape.is_workflow(),
            }
    }

    /// Jobs that ask for the same as those of any trial, if they ask for more than cores.
    pub fn with_requests(&self) -> Option<Arc<Workload>> {
        match &self.base {
            Base::Recorded(workload) => Some(workload.clone()),
            Base::Generated(generator) => {
                let asks = generator.request != Request::default()
                    || generator.given.iter().any(|draft| !draft.requests.is_empty());
                asks.then(|| Jobs::once(self.base.clone()).draw(Trial::default()))
            }
        }
    }

    /// Whether any job states the size of its checkpoints.
    pub fn has_state(&self) -> bool {
        match &self.base {
            Base::Recorded(workload) => workload.ids().any(|job| workload.needs(job).state_bytes > 0),
            Base::Generated(generator) => {
                let given = generator.given.iter().flat_map(|draft| &draft.needs);
                generator.sizes.state.mean() > 0.0 || given.into_iter().any(|needs| needs.state_bytes > 0)
            }
        }
    }

    /// Whether any job states its `min_nodes`.
    pub fn has_elastic(&self) -> bool {
        match &self.base {
            Base::Recorded(workload) => {
                !workload.is_plain() && workload.ids().any(|job| workload.needs(job).min_nodes > 0)
            }
            Base::Generated(generator) => generator.min_nodes > 0,
        }
    }

    pub fn draw(&self, trial: Trial) -> Arc<Workload> {
        let [runtimes, arrivals, widths, bytes, graph] =
            [Purpose::Runtime, Purpose::Arrival, Purpose::Width, Purpose::Bytes, Purpose::Graph]
                .map(|purpose| trial.stream(purpose, 0));
        let mut streams = Streams { runtimes, arrivals, widths, bytes, graph };
        let mut once = || match &self.base {
            Base::Recorded(workload) => workload.draft(),
            Base::Generated(generator) => generator.generate(&mut streams),
        };
        // Neither a shape nor copies of an acyclic graph can make a cycle.
        let workload = match &self.base {
            Base::Recorded(workload) if self.copies == 1 => workload.clone(),
            _ if self.copies == 1 => Arc::new(once().finish().unwrap_or_default()),
            _ => {
                let mut all = Draft::default();
                let mut delay = Time::ZERO;
                let mut gaps = trial.stream(Purpose::Arrival, 1);
                for copy in 1..=self.copies {
                    let mut draft = once();
                    if draft.workflows.is_empty() {
                        draft.name_workflow("jobs");
                    }
                    all.append(&draft, delay, &format!("{copy}/"));
                    delay += self.gap.span(&mut gaps);
                }
                Arc::new(all.finish().unwrap_or_default())
            }
        };
        let workload = if self.load_scale == 1.0 {
            workload
        } else {
            Arc::new(Arc::unwrap_or_clone(workload).with_load_scale(self.load_scale))
        };
        self.with_drawn_times(workload, trial)
    }

    /// Applies the jitter to the run times, and then the factor to the estimates.
    fn with_drawn_times(&self, workload: Arc<Workload>, trial: Trial) -> Arc<Workload> {
        let sigma = self.jitter_in(trial);
        if sigma == 0.0 && self.estimate_factor.is_none() {
            return workload;
        }
        let jitter = Distribution::Lognormal { mean: 1.0, sigma };
        let mut jitters = trial.stream(Purpose::Jitter, 0);
        let mut factors = trial.stream(Purpose::Estimate, 0);
        let limited = self.is_jitter_assumed.then(|| workload.clone());
        let workload = Arc::unwrap_or_clone(workload).with_times(|id, job| {
            let limit = limited.as_ref().map(|workload| workload.needs(id).time_limit);
            let longest = limit.filter(|&limit| job.runtime <= limit).unwrap_or(Time::NEVER);
            job.runtime = job.runtime.times(jitter.sample(&mut jitters)).min(longest);
            if let Some(factor) = &self.estimate_factor {
                job.estimate = job.runtime.times(factor.sample(&mut factors)).min(Time::LIMIT);
            }
        });
        let has_new_limits = self.kills_overruns && self.estimate_factor.is_some();
        Arc::new(if has_new_limits { workload.with_time_limits(|_, job| Some(job.estimate)) } else { workload })
    }
}

impl Generator {
    pub fn is_random(&self) -> bool {
        let Sizes { input, output, state, edge } = &self.sizes;
        let draws = [&self.runtime, &self.interarrival, input, output, state, edge];
        draws.into_iter().any(Distribution::is_random)
            || self.widths() > 1
            || matches!(self.shape, Shape::Layered { .. } | Shape::Lublin { .. })
    }

    pub fn mean_cores(&self) -> f64 {
        f64::from(self.cores) * ((1u64 << self.widths()) - 1) as f64 / f64::from(self.widths())
    }

    fn jobs(&self, streams: &mut Streams) -> Vec<Job> {
        if let Shape::Lublin { jobs } = self.shape {
            return lublin::jobs(self.max_cores, [&mut streams.widths, &mut streams.runtimes, &mut streams.arrivals])
                .take(jobs as usize)
                .collect();
        }
        let mut submit = Time::ZERO;
        let job = |_| {
            let runtime = self.runtime.span(&mut streams.runtimes).min(Time::LIMIT);
            let job = Job::new(submit, runtime, self.cores << streams.widths.below(self.widths().into()));
            submit += self.interarrival.span(&mut streams.arrivals);
            job
        };
        (0..self.shape.jobs()).map(job).collect()
    }

    fn generate(&self, streams: &mut Streams) -> Draft {
        let mut draft = self.given.clone().unwrap_or_else(|| Draft { jobs: self.jobs(streams), ..Draft::default() });
        let Sizes { input, output, state, edge } = &self.sizes;
        let mut bytes = |size: &Distribution| size.sample(&mut streams.bytes).round() as u64;
        if [input, output, state] != [&Distribution::ZERO; 3] || self.deadline.is_some() || self.min_nodes > 0 {
            for row in 0..draft.jobs.len() {
                let deadline = draft.jobs[row].submit + self.deadline.unwrap_or(Time::NEVER);
                let needs = draft.needs_mut(row);
                needs.input_bytes = bytes(input);
                needs.output_bytes = bytes(output);
                needs.state_bytes = bytes(state);
                needs.deadline = deadline;
                needs.min_nodes = self.min_nodes;
            }
        }
        if self.request != Request::default() {
            let scaled = |doublings: u32| {
                let gpus = self.request.gpus.saturating_mul(1 << doublings);
                Arc::new(Request {
                    gpus,
                    memory: self.request.memory.saturating_mul(1 << doublings),
                    ..Request::default()
                })
            };
            let requests: Vec<_> = (0..self.widths()).map(scaled).collect();
            draft.requests =
                draft.jobs.iter().map(|job| requests[(job.cores / self.cores).ilog2() as usize].clone()).collect();
        }
        draft.edges = self.shape.edges(&mut streams.graph);
        draft.edges.iter_mut().for_each(|link| link.bytes = bytes(edge));
        if self.shape.is_workflow() {
            draft.name_workflow("workflow");
        }
        draft
    }

    fn widths(&self) -> u32 {
        (self.max_cores / self.cores.max(1)).max(1).ilog2() + 1
    }
}
