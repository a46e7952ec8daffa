//! `[workload]` with a generator: a bag of jobs, or a workflow of some shape.

use super::distribution::Drawn;
use super::fields::Fields;
use super::keys::Key;
use super::keys::scalars::{Cores, Count, JobCount, Nodes, Size, Span, Text, Word};
use crate::error::{Error, Result};
use crate::model::{Platform, Request, Time, Workload};
use crate::scenario::{Distribution, Generator, Shape, Sizes};
use crate::text::{Named, grouped};
use crate::trace::split_expression;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct GeneratorKeys {
    /// Independent jobs, the model of Lublin and Feitelson, or a workflow's shape
    pub generator: Key<Word<Pattern>>,
    /// In place of a generator: arithmetic on the letters a to h, with a task for each operator
    expression: Key<Text>,
    /// How many
    jobs: Key<JobCount>,
    /// The jobs that a workflow has side by side
    width: Key<JobCount>,
    /// A fork-join's stages, or a mesh's rows
    depth: Key<JobCount>,
    /// The most parents of a job in a layered workflow
    parents: Key<Count<1, 100>>,
    /// The data on each edge
    edge_bytes: Drawn<Size>,
    /// The time between submits: of jobs, or of `workflows`
    pub interarrival: Drawn<Span>,
    /// How many times the whole workload arrives
    pub workflows: Key<JobCount>,
    #[schemars(flatten)]
    job: JobKeys,
}

#[derive(Deserialize, JsonSchema)]
struct JobKeys {
    /// Each job's run time
    runtime: Drawn<Span>,
    /// The least width
    cores: Key<Cores>,
    /// Widths are `cores`, twice that, and so on up to this
    max_cores: Key<Cores>,
    /// For a job of `cores`
    gpus: Key<Count<0, { Platform::MAX_CORES }>>,
    /// For a job of `cores`
    memory: Key<Size>,
    /// The fewest nodes on which a job goes on, in proportion slower
    min_nodes: Key<Nodes>,
    /// What a job loads before it starts
    input_bytes: Drawn<Size>,
    /// What it sends back at its end
    output_bytes: Drawn<Size>,
    /// The size of its checkpoints
    state_bytes: Drawn<Size>,
    /// How long after its submit a job is due
    deadline: Key<Span>,
}

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Pattern {
    Bag,
    Layered,
    ForkJoin,
    ReductionTree,
    Mesh,
    Butterfly,
    Lublin,
}

impl GeneratorKeys {
    pub fn ask_for_jobs(&self) -> bool {
        self.generator.is_stated() || self.jobs.is_stated() || self.expression.is_stated()
    }
}

/// With `given` jobs, only the edges between them are drawn.
pub fn read(fields: &mut Fields, keys: &GeneratorKeys, given: Option<&Workload>) -> Result<Generator> {
    let shape = match given {
        Some(given) => edges_between(fields, keys, given)?,
        None => shape(fields, keys)?,
    };
    if shape.jobs() > Workload::MAX_JOBS.into() {
        return Err(fields.blame(&keys.generator, too_many(shape.jobs())));
    }
    let edge = if shape.is_workflow() { size(fields, &keys.edge_bytes)? } else { Distribution::ZERO };
    let mut generator = Generator {
        given: given.map(Workload::draft),
        runtime: Distribution::ZERO,
        interarrival: Distribution::ZERO,
        cores: 1,
        max_cores: 1,
        sizes: Sizes { input: Distribution::ZERO, output: Distribution::ZERO, state: Distribution::ZERO, edge },
        deadline: None,
        min_nodes: 0,
        request: Request::default(),
        shape,
    };
    if given.is_some() {
        return Ok(generator);
    }
    let job = &keys.job;
    if let Shape::Lublin { .. } = generator.shape {
        let max_cores = fields.within(&job.max_cores, 1, Platform::MAX_NODES)?;
        return Ok(Generator {
            max_cores: max_cores.unwrap_or_else(|| fields.assume(&job.max_cores, 128)),
            ..generator
        });
    }
    let is_bag = matches!(generator.shape, Shape::Bag { .. });
    if is_bag && !job.runtime.is_stated() {
        return Err(fields.missing(&job.runtime, "\"1h\""));
    }
    generator.runtime = fields.drawn_or(&job.runtime, Time::SECOND)?;
    if is_bag && !keys.workflows.is_stated() {
        generator.interarrival = fields.drawn_or(&keys.interarrival, Time::ZERO)?;
    }
    generator.request.gpus = fields.get(&job.gpus).unwrap_or(0);
    generator.request.memory = fields.get(&job.memory).unwrap_or(0);
    generator.cores = fields.or(&job.cores, generator.request.gpus.max(1));
    generator.max_cores =
        fields.within(&job.max_cores, generator.cores, Platform::MAX_CORES)?.unwrap_or(generator.cores);
    generator.sizes.input = size(fields, &job.input_bytes)?;
    generator.sizes.output = size(fields, &job.output_bytes)?;
    generator.sizes.state = size(fields, &job.state_bytes)?;
    generator.min_nodes = fields.get(&job.min_nodes).unwrap_or(0);
    generator.deadline = fields.get(&job.deadline);
    Ok(generator)
}

fn size(fields: &mut Fields, key: &Drawn<Size>) -> Result<Distribution> {
    Ok(fields.drawn(key)?.unwrap_or(Distribution::ZERO))
}

pub fn too_many(jobs: u64) -> Error {
    Error::new(
        format!("the workload has {} jobs, and the limit is {}", grouped(jobs), grouped(Workload::MAX_JOBS)),
        "make it smaller",
    )
}

fn shape(fields: &mut Fields, keys: &GeneratorKeys) -> Result<Shape> {
    if let Some(text) = fields.get(&keys.expression) {
        let (jobs, edges) = split_expression(&text).map_err(|error| fields.blame(&keys.expression, error))?;
        return Ok(Shape::Given { jobs, edges: edges.into() });
    }
    let jobs = |fields: &mut Fields| fields.require(&keys.jobs, "1000");
    let width = |fields: &mut Fields| fields.require(&keys.width, "16");
    Ok(match fields.or(&keys.generator, Pattern::Bag) {
        Pattern::Bag => Shape::Bag { jobs: jobs(fields)? },
        Pattern::Lublin => Shape::Lublin { jobs: jobs(fields)? },
        Pattern::Layered => layered(jobs(fields)?, fields, keys),
        Pattern::ForkJoin => Shape::ForkJoin { width: width(fields)?, depth: fields.or(&keys.depth, 1) },
        Pattern::ReductionTree => Shape::ReductionTree { width: width(fields)? },
        Pattern::Mesh => {
            let width = width(fields)?;
            Shape::Mesh { width, depth: fields.or(&keys.depth, width) }
        }
        Pattern::Butterfly => match width(fields)? {
            width if width.is_power_of_two() => Shape::Butterfly { width },
            width => {
                let error = Error::value("a butterfly's `width`", &width.to_string(), "a power of two");
                return Err(fields.blame(&keys.width, error));
            }
        },
    })
}

fn edges_between(fields: &mut Fields, keys: &GeneratorKeys, given: &Workload) -> Result<Shape> {
    match fields.or(&keys.generator, Pattern::Layered) {
        Pattern::Layered => Ok(layered(given.jobs().len() as u32, fields, keys)),
        other => Err(fields.refuse(&keys.generator, other.name(), "`layered` beside a file, or remove it")),
    }
}

fn layered(jobs: u32, fields: &mut Fields, keys: &GeneratorKeys) -> Shape {
    Shape::Layered { jobs, width: fields.or(&keys.width, jobs.isqrt()), parents: fields.or(&keys.parents, 3) }
}
