//! Pegasus's DAX. Only the declared edges count: file names repeat between unrelated jobs.

use super::Format;
use super::workflow::{Files, Workflow};
use crate::error::{Error, Result, quoted};
use crate::model::units;
use crate::trace::Source;
use crate::trace::native::jobs::JobTables;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use std::collections::HashMap;

pub const FORMAT: Format<JobTables> =
    Format { name: "dax", recognises: |head| head.trim_start().starts_with('<') && head.contains("adag"), read };

struct Job {
    line: usize,
    id: String,
    runtime: Option<String>,
    files: Files,
}

fn read(source: &Source) -> Result<JobTables> {
    let text = source.text();
    let mut reader = Reader::from_str(&text);
    let (mut jobs, mut edges): (Vec<Job>, Vec<(usize, String, String)>) = Default::default();
    let (mut line, mut counted, mut child, mut in_runtime, mut is_closed) = (1, 0, String::new(), false, false);
    loop {
        let event = reader.read_event();
        let position = (reader.buffer_position() as usize).clamp(counted, text.len());
        line += text.as_bytes()[std::mem::replace(&mut counted, position)..position]
            .iter()
            .filter(|&&byte| byte == b'\n')
            .count();
        let broken = |cause: &dyn std::fmt::Display| {
            Error::new(format!("is not a whole DAX file: {cause}"), "correct the XML, or fetch it again")
                .at(&source.path, line)
        };
        match event.map_err(|cause| broken(&cause))? {
            Event::Start(tag) | Event::Empty(tag) => {
                let get = |name| attribute(&tag, name);
                in_runtime = get("key").as_deref() == Some("runtime");
                match (tag.local_name().as_ref(), jobs.last_mut()) {
                    ("job", _) => jobs.push(Job {
                        line,
                        id: get("id").unwrap_or_default(),
                        runtime: get("runtime"),
                        files: Files::default(),
                    }),
                    ("uses", Some(job)) => {
                        let (name, link) =
                            (get("file").or_else(|| get("name")).unwrap_or_default(), get("link").unwrap_or_default());
                        job.files.reads.extend(link.starts_with("in").then(|| name.clone()));
                        job.files.writes.extend(
                            link.contains("out").then(|| (name, units::number(&get("size").unwrap_or_default()))),
                        );
                    }
                    ("child", _) => child = get("ref").unwrap_or_default(),
                    ("parent", _) => edges.push((line, get("ref").unwrap_or_default(), child.clone())),
                    _ => {}
                }
            }
            // From version 3 on, the run time is a profile.
            Event::Text(value) if std::mem::take(&mut in_runtime) => {
                jobs.last_mut().into_iter().for_each(|job| job.runtime = Some(value.to_string()))
            }
            Event::End(tag) => is_closed = tag.local_name().as_ref() == "adag",
            Event::Eof if is_closed => break,
            Event::Eof => return Err(broken(&"it ends before </adag>")),
            _ => {}
        }
    }

    let mut workflow = Workflow::new("DAX");
    for job in &mut jobs {
        let runtime =
            Some(units::number(job.runtime.as_deref().unwrap_or_default())).filter(|runtime| !runtime.is_nan());
        let untimed = || {
            Error::new(format!("the job {} has no run time", quoted(&job.id)), "give it runtime=\"SECONDS\"")
                .at(&source.path, job.line)
        };
        workflow.task(job.line, &job.id, runtime.ok_or_else(untimed)?, 1.0);
        job.files.sort();
    }
    let files: HashMap<&str, &Files> = jobs.iter().map(|job| (job.id.as_str(), &job.files)).collect();
    for (line, parent, child) in &edges {
        let bytes = files
            .get(parent.as_str())
            .zip(files.get(child.as_str()))
            .map_or(0.0, |(parent, child)| parent.bytes_to(child));
        workflow.edge(*line, parent, child, bytes);
    }
    workflow.finish(source)
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    Some(tag.try_get_attribute(name).ok()??.normalized_value(XmlVersion::Implicit1_0).ok()?.into())
}
