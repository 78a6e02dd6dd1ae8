//! The pipeline file, with its globs and output templates.

#![no_main]

use psxmill_engine::config::{Pattern, Template, spec::Spec};
use psxmill_sdk::Name;

const SOURCE: &str = "Art/props/é.OBJ";

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(spec) = Spec::parse(text) else { return };
    for stage in &spec.stages {
        for glob in stage.files.iter().chain(&stage.exclude) {
            let Ok(pattern) = Pattern::new("", &glob.value) else { continue };
            for path in [SOURCE, &glob.value, pattern.base()] {
                let _ = (pattern.matches(path), pattern.may_lie_in(path), pattern.covers(path));
            }
            pattern.extensions();
        }
        for template in stage.to.iter().flat_map(|to| Template::alternatives(&to.value)).flatten() {
            let output = template.expand(&Name::of(SOURCE), 0);
            template.outputs_among("art", true).and_then(|outputs| outputs.matches(&output));
            template.extension();
        }
    }
});
