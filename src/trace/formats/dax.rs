//! Pegasus's DAX. Only the declared edges count: file names repeat between unrelated jobs.

use super::workflow::{Files, Workflow};
use super::{Evidence, Format};
use crate::error::{Error, Result, quoted};
use crate::text::units;
use crate::trace::Source;
use crate::trace::native::jobs::JobTables;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use std::collections::HashMap;

pub const FORMAT: Format<JobTables> = Format {
    name: "dax",
    evidence: Evidence::Names,
    recognises: |head| head.trim_start().starts_with('<') && ["<adag", ":adag"].iter().any(|tag| head.contains(tag)),
    read,
};

/// A `job`, a sub-workflow (`dax` or `dag`), or the `executable` that some jobs run.
struct Element {
    line: usize,
    tag: String,
    id: String,
    /// The namespace, name and version of its program.
    program: [Option<String>; 3],
    /// By namespace and key.
    profiles: HashMap<(String, String), String>,
    files: Files,
}

impl Element {
    fn figure(&self, namespace: &str, key: &str) -> Result<Option<f64>> {
        let parse = |text: &String| {
            let number = Some(units::number(text)).filter(|number| !number.is_nan());
            number.ok_or_else(|| Error::value(&format!("`{key}`"), text, "a number"))
        };
        self.profiles.get(&(namespace.to_owned(), key.to_owned())).map(parse).transpose()
    }

    fn runtime(&self) -> Result<Option<f64>> {
        Ok(self.figure("pegasus", "runtime")?.or(self.figure("pegasus", "job.runtime")?))
    }

    fn cores(&self) -> Result<Option<f64>> {
        let nodes = self.figure("pegasus", "nodes")?;
        let on_each = self.figure("pegasus", "ppn")?;
        let over_nodes = nodes.or(on_each).map(|_| nodes.unwrap_or(1.0) * on_each.unwrap_or(1.0));
        // Condor's may be an expression.
        let for_scheduler = self.figure("globus", "count")?.or(self.figure("condor", "request_cpus").unwrap_or(None));
        Ok(self.figure("pegasus", "cores")?.or(over_nodes).or(for_scheduler))
    }
}

struct Edge {
    line: usize,
    parent: String,
    child: String,
}

#[derive(Default)]
struct Document {
    elements: Vec<Element>,
    edges: Vec<Edge>,
    /// Whether the last of `elements` is still open. What lies outside belongs to none.
    is_in_element: bool,
    /// The profile whose value comes next.
    profile: Option<(String, String)>,
    child: String,
}

fn read(source: &Source) -> Result<JobTables> {
    let Document { mut elements, edges, .. } = parse(source)?;
    elements.iter_mut().for_each(|element| element.files.sort());
    let (programs, tasks): (Vec<_>, Vec<_>) = elements.iter().partition(|element| element.tag == "executable");
    let programs: HashMap<_, _> = programs.into_iter().map(|element| (&element.program, element)).collect();

    let mut workflow = Workflow::new("DAX");
    for task in &tasks {
        let program = programs.get(&task.program);
        let inherited = |figure: fn(&Element) -> Result<Option<f64>>| {
            let own = figure(task).transpose();
            own.or_else(|| figure(program?).transpose()).transpose().map_err(|error| error.at(&source.path, task.line))
        };
        let runtime = inherited(Element::runtime)?;
        let cores = inherited(Element::cores)?.unwrap_or(1.0);
        workflow.task(task.line, &task.id, runtime.ok_or_else(|| untimed(task).at(&source.path, task.line))?, cores);
    }
    let files: HashMap<&str, &Files> = tasks.iter().map(|task| (task.id.as_str(), &task.files)).collect();
    for Edge { line, parent, child } in &edges {
        let ends = files.get(parent.as_str()).zip(files.get(child.as_str()));
        workflow.edge(*line, parent, child, ends.map_or(0.0, |(parent, child)| parent.bytes_to(child)));
    }
    workflow.finish(source)
}

fn untimed(task: &Element) -> Error {
    if task.tag == "job" {
        return Error::new(format!("the job {} has no run time", quoted(&task.id)), "give it runtime=\"SECONDS\"");
    }
    let fix = "give it a `runtime` profile, to replay it as one task, or put its own jobs in its place";
    Error::new(format!("the sub-workflow {} has no run time", quoted(&task.id)), fix)
}

fn parse(source: &Source) -> Result<Document> {
    let text = source.text();
    let mut reader = Reader::from_str(&text);
    reader.config_mut().expand_empty_elements = true;
    let mut document = Document::default();
    let mut line = 1;
    let mut counted = 0;
    let mut is_closed = false;
    loop {
        let event = reader.read_event();
        let position = (reader.buffer_position() as usize).clamp(counted, text.len());
        line += text.as_bytes()[counted..position].iter().filter(|&&byte| byte == b'\n').count();
        counted = position;
        let broken = |cause: &dyn std::fmt::Display| {
            Error::new(format!("is not a whole DAX file: {cause}"), "correct the XML, or fetch it again")
                .at(&source.path, line)
        };
        match event.map_err(|cause| broken(&cause))? {
            Event::Start(tag) => document.open(&tag, line),
            Event::Text(value) => document.text(&value),
            Event::CData(value) => document.text(&value),
            Event::End(tag) => {
                document.profile = None;
                document.is_in_element &= !ELEMENTS.contains(&tag.local_name().as_ref());
                is_closed = tag.local_name().as_ref() == "adag";
            }
            Event::Eof if is_closed => return Ok(document),
            Event::Eof => return Err(broken(&"it ends before </adag>")),
            _ => {}
        }
    }
}

const ELEMENTS: [&str; 4] = ["job", "dax", "dag", "executable"];

impl Document {
    fn open(&mut self, tag: &BytesStart, line: usize) {
        let get = |name| attribute(tag, name);
        let name = tag.local_name();
        match (name.as_ref(), self.elements.last_mut().filter(|_| self.is_in_element)) {
            (name, _) if ELEMENTS.contains(&name) => {
                // Before version 3 these were attributes.
                let attributes = ["runtime", "cores"].map(|key| Some((("pegasus".into(), key.into()), get(key)?)));
                self.elements.push(Element {
                    line,
                    tag: name.into(),
                    id: get("id").unwrap_or_default(),
                    program: ["namespace", "name", "version"].map(get),
                    profiles: attributes.into_iter().flatten().collect(),
                    files: Files::default(),
                });
                self.is_in_element = true;
            }
            ("profile" | "metadata", Some(_)) => {
                let namespace = get("namespace").unwrap_or_else(|| "pegasus".into());
                self.profile = get("key").map(|key| (namespace.to_lowercase(), key.to_lowercase()));
            }
            ("uses", Some(element)) => {
                let file = get("file").or_else(|| get("name")).unwrap_or_default();
                let link = get("link").unwrap_or_default();
                let size = units::number(&get("size").unwrap_or_default());
                element.files.reads.extend(link.starts_with("in").then(|| file.clone()));
                element.files.writes.extend(link.contains("out").then_some((file, size)));
            }
            ("child", _) => self.child = get("ref").unwrap_or_default(),
            ("parent", _) => {
                self.edges.push(Edge { line, parent: get("ref").unwrap_or_default(), child: self.child.clone() })
            }
            _ => {}
        }
    }

    fn text(&mut self, value: &str) {
        if let (Some(profile), Some(element)) = (&self.profile, self.elements.last_mut())
            && !value.trim().is_empty()
        {
            element.profiles.insert(profile.clone(), value.into());
        }
    }
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    Some(tag.try_get_attribute(name).ok()??.normalized_value(XmlVersion::Implicit1_0).ok()?.into())
}
