//! `watch`, `build` and `convert`: the commands that run the engine.

use std::{cell::Cell, fs, path::Path, rc::Rc, thread, time::Duration};

use psxmill_engine::{Conversion, Ending, Engine, Event, Fault, Project, Purpose, Run, path};
use psxmill_sdk::Level;

use crate::{
    Status,
    args::{Build, Convert, Global, Watch},
    builtin,
    output::{self, Reporter, Voice},
};

pub fn watch(global: &Global, args: &Watch, run: Run) -> Result<Ending, Fault> {
    let (file, supply) = (global.pipeline_file(), builtin::supply(global));
    let mut reporter = Reporter::new(Voice::Watch, args.json);
    let project = match Project::open(file, &supply, Purpose::Watch) {
        Ok(project) => project,
        Err(fault) if !run.restart.is_restart => return Err(fault),
        Err(fault) => {
            let last_good = Project::last_good(file, &supply);
            let outlook = if last_good.is_ok() {
                "the last good pipeline stays in force"
            } else {
                "waiting for a fix"
            };
            let message = format!("{fault}\nnote: {outlook}");
            match args.json {
                true => reporter.tell(Event::Report {
                    level: Level::Error,
                    path: path::from_os(file),
                    message,
                }),
                false => drop(output::fault(Fault(message))),
            }
            let Ok(project) = last_good else { return Ok(wait_for_a_fix(global, &run)) };
            project
        }
    };
    let ending =
        Engine::watch(project, Run { threads: global.jobs, ..run }, args.poll, move |event| {
            reporter.tell(event)
        })?;
    // Being stopped is how `watch` is meant to end.
    Ok(if ending == Ending::Stopped { Ending::Done { failing: 0 } } else { ending })
}

/// With no pipeline that works, there is nothing to watch but the pipeline file and its plugins.
fn wait_for_a_fix(global: &Global, run: &Run) -> Ending {
    let file = global.pipeline_file();
    let (text, catalog) =
        (fs::read(file).ok(), Project::catalog_for(file, &builtin::supply(global)));
    let is_usable_now = Project::open(file, &builtin::supply(global), Purpose::Once).is_ok();
    while !run.stopper.is_set() {
        thread::sleep(Duration::from_millis(200));
        if is_usable_now
            || fs::read(file).ok() != text
            || catalog.as_ref().is_ok_and(|catalog| catalog.is_outdated())
        {
            return Ending::Restart;
        }
    }
    Ending::Done { failing: 0 }
}

pub fn build(global: &Global, args: &Build, run: Run) -> Result<Ending, Fault> {
    let mut reporter = Reporter::new(Voice::Build, args.json);
    let run = Run { threads: global.jobs, force: args.force, ..run };
    Engine::build(super::project(global)?, run, move |event| reporter.tell(event))
}

pub fn convert(global: &Global, args: Convert) -> Result<Status, Fault> {
    let Convert { inputs, output, steps, reading, write_as, force } = args;
    let conversion = Conversion {
        inputs,
        output,
        steps,
        texture_options: super::implied::palette_options(&reading.options),
        options: reading.options,
        read_as: reading.read_as,
        write_as,
    };
    let project = Project::converting(conversion, Path::new("."), super::catalog(global)?)?;
    let run = Run { threads: global.jobs, force, ..Run::default() };
    let stopper = run.stopper.clone();
    let _ = ctrlc::set_handler(move || {
        stopper.stop();
        // Time for plugins to end the programs that they started. One that hangs is not waited for.
        thread::sleep(Duration::from_secs(1));
        std::process::exit(Status::Interrupted as i32);
    });

    let (mut reporter, has_failed) =
        (Reporter::new(Voice::Convert, false), Rc::new(Cell::new(false)));
    let failed = has_failed.clone();
    let ending = Engine::build(project, run, move |event| {
        failed.set(failed.get() || matches!(event, Event::Report { level: Level::Error, .. }));
        reporter.tell(event);
    })?;
    Ok(if has_failed.get() { Status::AssetFailed } else { ending.into() })
}
