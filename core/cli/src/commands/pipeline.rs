//! `check` and `graph`: the commands that look at the pipeline file alone.

use std::fmt::Write;

use psxmill_engine::{
    Fault,
    config::{Pipeline, Stage},
    path,
};
use psxmill_sdk::text::plural;

use crate::{
    Status,
    args::{Global, GraphFormat},
    output,
};

pub fn check(global: &Global) -> Result<Status, Fault> {
    let project = super::project(global)?;
    super::warn_of_rejected(&project.catalog);
    let file = path::from_os(global.pipeline_file());
    output::say(format_args!(
        "{} is valid: {}\n",
        path::printable(&file),
        plural(project.pipeline.stages.len(), "stage")
    ));
    Ok(Status::Success)
}

pub fn graph(global: &Global, format: GraphFormat) -> Result<Status, Fault> {
    let pipeline = &super::project(global)?.pipeline;
    let drawing = match format {
        GraphFormat::Text => text(pipeline),
        GraphFormat::Mermaid => mermaid(pipeline),
    };
    output::say(output::lines(&drawing) + "\n");
    Ok(Status::Success)
}

fn text(pipeline: &Pipeline) -> String {
    let mut text = String::new();
    for (index, stage) in pipeline.stages.iter().enumerate() {
        let from = stage.from.iter().map(|&earlier| {
            let what = if stage.takes_files { "files" } else { "assets" };
            format!("the {what} of `{}`", pipeline.stages[earlier].name)
        });
        let feeders = pipeline.stages.iter().filter(|feeder| feeder.textures == Some(index));
        let fed = feeders.map(|feeder| format!("the textures of `{}`", feeder.name));
        let textures = stage
            .textures
            .map(|textures| format!("textures from `{}`", pipeline.stages[textures].name));
        let lines =
            (stage.globs.iter().cloned().chain(from).chain(fed).map(|source| ("<-", source)))
                .chain(steps(stage).chain(textures).map(|step| (" |", step)))
                .chain(stage.templates().map(|to| ("->", to.text().into())));
        let _ = writeln!(text, "{}", stage.name);
        lines.for_each(|(mark, line)| _ = writeln!(text, "  {mark} {line}"));
    }
    text
}

fn mermaid(pipeline: &Pipeline) -> String {
    let mut lines = vec!["flowchart LR".to_owned()];
    for (i, stage) in pipeline.stages.iter().enumerate() {
        let label: Vec<String> = [stage.name.clone()]
            .into_iter()
            .chain(steps(stage))
            .map(|line| escape(&line))
            .collect();
        lines.push(format!("s{i}[\"{}\"]", label.join("<br>")));
        lines.extend(
            stage
                .globs
                .iter()
                .enumerate()
                .map(|(n, glob)| format!("s{i}in{n}[/\"{}\"/] --> s{i}", escape(glob))),
        );
        lines.extend(stage.from.iter().map(|earlier| format!("s{earlier} --> s{i}")));
        lines.extend(stage.textures.map(|textures| format!("s{i} <-. textures .-> s{textures}")));
        lines.extend(
            stage
                .templates()
                .enumerate()
                .map(|(n, to)| format!("s{i} --> s{i}out{n}([\"{}\"])", escape(to.text()))),
        );
    }
    lines.join("\n  ")
}

fn steps(stage: &Stage) -> impl Iterator<Item = String> {
    stage.steps.iter().map(|(plugin, step)| {
        if step.gathers { format!("{plugin} (gathers)") } else { plugin.clone() }
    })
}

/// Spells as entity codes all that Mermaid or its Markdown could take for syntax.
fn escape(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || " ./,-(){}".contains(c);
    text.chars()
        .map(|c| if is_plain(c) { c.to_string() } else { format!("#{};", c as u32) })
        .collect()
}
