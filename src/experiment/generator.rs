//! `[workload]` with a generator: a bag of jobs, or a workflow of some shape.

use super::distribution::Of;
use super::fields::{Fields, count};
use crate::error::{Error, Result};
use crate::model::{Platform, Request, Workload};
use crate::scenario::{Distribution, Generator, Shape, Sizes};
use crate::text::{grouped, units, word};
use crate::trace::split_expression;

const NAMES: &[&str] = &["bag", "layered", "fork-join", "reduction-tree", "mesh", "butterfly", "lublin"];

/// With `given` jobs, only the edges between them are drawn.
pub fn read(fields: &mut Fields, given: Option<&Workload>) -> Result<Generator> {
    let shape = shape(fields, given)?;
    if shape.jobs() > Workload::MAX_JOBS.into() {
        return Err(fields.blame("generator", too_many(shape.jobs())));
    }
    let edge =
        if !shape.is_workflow() { None } else { Of::Bytes.read(fields, "edge_bytes")? }.unwrap_or(Distribution::ZERO);
    let mut generator = Generator {
        given: given.map(Workload::draft),
        runtime: Distribution::ZERO,
        interarrival: Distribution::ZERO,
        cores: 1,
        max_cores: 1,
        sizes: Sizes { input: Distribution::ZERO, output: Distribution::ZERO, state: Distribution::ZERO, edge },
        deadline: None,
        request: Request::default(),
        shape,
    };
    if given.is_some() {
        return Ok(generator);
    }
    if let Shape::Lublin { .. } = generator.shape {
        return Ok(Generator { max_cores: fields.or("max_cores", count(1, Platform::MAX_NODES), 128)?, ..generator });
    }
    generator.runtime = match generator.shape {
        Shape::Bag { .. } => Of::Spans.read(fields, "runtime")?.ok_or_else(|| fields.missing("runtime", "\"1h\""))?,
        _ => Of::Spans.or(fields, "runtime", "1")?,
    };
    if matches!(generator.shape, Shape::Bag { .. }) && !fields.has("workflows") {
        generator.interarrival = Of::Spans.or(fields, "interarrival", "0")?;
    }
    generator.request.gpus = fields.get("gpus", count(0, Platform::MAX_CORES))?.unwrap_or(0);
    generator.request.memory = fields.get("memory", |text| units::bytes(units::size(text)))?.unwrap_or(0);
    generator.cores = fields.or("cores", count(1, Platform::MAX_CORES), generator.request.gpus.max(1))?;
    generator.max_cores =
        fields.get("max_cores", count(generator.cores, Platform::MAX_CORES))?.unwrap_or(generator.cores);
    let mut size = |key| Of::Bytes.read(fields, key).map(|size| size.unwrap_or(Distribution::ZERO));
    generator.sizes = Sizes {
        input: size("input_bytes")?,
        output: size("output_bytes")?,
        state: size("state_bytes")?,
        ..generator.sizes
    };
    generator.deadline = fields.get("deadline", units::span)?;
    Ok(generator)
}

pub fn too_many(jobs: u64) -> Error {
    Error::new(
        format!("the workload has {} jobs, and the limit is {}", grouped(jobs), grouped(Workload::MAX_JOBS)),
        "make it smaller",
    )
}

fn shape(fields: &mut Fields, given: Option<&Workload>) -> Result<Shape> {
    if given.is_none()
        && let Some(text) = fields.get("expression", |text| Ok(text.to_owned()))?
    {
        let (jobs, edges) = split_expression(&text).map_err(|error| fields.blame("expression", error))?;
        return Ok(Shape::Given { jobs, edges: edges.into() });
    }
    let names = if given.is_some() { &NAMES[1..2] } else { NAMES };
    let name = fields.or("generator", |text| word(text, names), "bag")?;
    let size = || count(1, Workload::MAX_JOBS);
    let jobs = |fields: &mut Fields| {
        given.map_or_else(|| fields.require("jobs", size(), "1000"), |given| Ok(given.jobs().len() as u32))
    };
    Ok(match name {
        "bag" => Shape::Bag { jobs: jobs(fields)? },
        "lublin" => Shape::Lublin { jobs: jobs(fields)? },
        "layered" => {
            let jobs = jobs(fields)?;
            Shape::Layered {
                jobs,
                width: fields.or("width", size(), jobs.isqrt())?,
                parents: fields.or("parents", count(1, 100), 3)?,
            }
        }
        _ => {
            let width = fields.require("width", size(), "16")?;
            match name {
                "fork-join" => Shape::ForkJoin { width, depth: fields.or("depth", size(), 1)? },
                "mesh" => Shape::Mesh { width, depth: fields.or("depth", size(), width)? },
                "reduction-tree" => Shape::ReductionTree { width },
                _ if width.is_power_of_two() => Shape::Butterfly { width },
                _ => {
                    return Err(fields
                        .blame("width", Error::value("a butterfly's `width`", &width.to_string(), "a power of two")));
                }
            }
        }
    })
}
