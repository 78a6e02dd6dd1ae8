//! `completions` and `man`: the command line, described for shells and for `man`.

use std::{fs, path::Path, sync::LazyLock};

use clap::{CommandFactory, builder::Resettable};
use clap_complete::Shell;
use psxmill_engine::{Fault, path};

use crate::{Status, args::Args, output};

pub fn completions(shell: Shell) -> Status {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut public_command(), "psxmill", &mut script);
    output::say(String::from_utf8_lossy(&script));
    Status::Success
}

pub fn man(folder: &Path) -> Result<Status, Fault> {
    fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(public_command(), folder))
        .map_err(|error| Fault(format!("{}: {error}", path::from_os(folder))))?;
    Ok(Status::Success)
}

fn public_command() -> clap::Command {
    static WHOLE: LazyLock<clap::Command> = LazyLock::new(Args::command);
    without_hidden(&WHOLE).version(env!("CARGO_PKG_VERSION"))
}

/// Completions would offer what is only hidden.
fn without_hidden(command: &'static clap::Command) -> clap::Command {
    let subcommands = command.get_subcommands().filter(|command| !command.is_hide_set());
    clap::Command::new(command.get_name())
        .about(command.get_about().cloned().unwrap_or_default())
        .after_help(Resettable::from(command.get_after_help().cloned()))
        .args(command.get_arguments().filter(|argument| !argument.is_hide_set()))
        .subcommands(subcommands.map(without_hidden))
}
