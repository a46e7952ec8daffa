//! WfCommons' WfFormat, 1.0 to 1.6.

use super::workflow::{Files, Workflow};
use super::{Evidence, Format, has_key};
use crate::error::{Error, Result, quoted};
use crate::trace::Source;
use crate::trace::native::jobs::JobTables;
use serde::Deserialize;
use std::collections::HashMap;

pub const FORMAT: Format<JobTables> =
    Format { name: "wfformat", evidence: Evidence::Names, recognises: |head| has_key(head, "workflow"), read };

#[derive(Deserialize)]
struct Instance {
    workflow: Part,
}

/// The workflow, and from 1.5 on its two halves.
#[derive(Deserialize, Default)]
#[serde(default)]
struct Part {
    #[serde(alias = "jobs")]
    tasks: Vec<Task>,
    files: Vec<File>,
    specification: Option<Box<Part>>,
    execution: Option<Box<Part>>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Task {
    name: String,
    id: String,
    parents: Vec<String>,
    children: Vec<String>,
    #[serde(alias = "runtimeInSeconds")]
    runtime: Option<f64>,
    #[serde(alias = "coreCount")]
    cores: Option<f64>,
    files: Vec<File>,
    input_files: Vec<String>,
    output_files: Vec<String>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct File {
    name: String,
    id: String,
    link: String,
    #[serde(alias = "sizeInBytes")]
    size: f64,
}

fn read(source: &Source) -> Result<JobTables> {
    let Instance { workflow: whole } = serde_json::from_str(&source.text()).map_err(|cause| {
        Error::new(format!("is not a WfFormat workflow: {cause}"), "give a WfCommons instance, of version 1.0 to 1.6")
            .at(&source.path, cause.line())
    })?;
    // Tasks are known by name up to 1.4, and by id once they have two halves.
    let (specification, by_id) = whole.specification.as_deref().map_or((&whole, false), |part| (part, true));
    let key = |task: &'_ Task| if by_id { task.id.clone() } else { task.name.clone() };
    let executed: HashMap<&str, &Task> =
        whole.execution.iter().flat_map(|part| &part.tasks).map(|task| (task.id.as_str(), task)).collect();
    let sizes: HashMap<&str, f64> = specification.files.iter().map(|file| (file.id.as_str(), file.size)).collect();
    let files: HashMap<String, Files> =
        specification.tasks.iter().map(|task| (key(task), files(task, &sizes))).collect();

    let mut workflow = Workflow::new("WfFormat");
    for task in &specification.tasks {
        let id = key(task);
        let run = executed.get(task.id.as_str()).copied().unwrap_or(task);
        let untimed = || {
            Error::new(
                format!("the task {} has no run time", quoted(&id)),
                "give it runtimeInSeconds, under execution.tasks from 1.5 on",
            )
        };
        workflow.task(0, &id, run.runtime.ok_or_else(|| untimed().within(&source.path))?, run.cores.unwrap_or(1.0));
        let edges =
            task.parents.iter().map(|parent| (parent, &id)).chain(task.children.iter().map(|child| (&id, child)));
        for (parent, child) in edges {
            workflow.edge(
                0,
                parent,
                child,
                files.get(parent).zip(files.get(child)).map_or(0.0, |(parent, child)| parent.bytes_to(child)),
            );
        }
    }
    workflow.finish(source)
}

fn files(task: &Task, sizes: &HashMap<&str, f64>) -> Files {
    let linked = |link: &'static str| task.files.iter().filter(move |file| file.link == link);
    let outputs = task.output_files.iter().map(|id| (id.clone(), sizes.get(id.as_str()).copied().unwrap_or_default()));
    let mut files = Files {
        reads: linked("input").map(|file| &file.name).chain(&task.input_files).cloned().collect(),
        writes: linked("output").map(|file| (file.name.clone(), file.size)).chain(outputs).collect(),
    };
    files.sort();
    files
}
