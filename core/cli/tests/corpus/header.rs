//! Headers through the console's compiler, which an ordinary test cannot count on.

use std::process::Command;

use crate::support::{Sandbox, checkout};

const PIPELINE: &str = r#"
[stage.textures]
files = "in/**/*.png"
steps = ["palette", "vram"]
to = "out/{dir}/{stem}.tim"

[stage.places]
from = "textures"
steps = ["c-header"]
to = "places.h"

[stage.tims]
from = "textures"
steps = ["c-header"]
c-header.embed = true
to = "tims.h"
"#;

const PROGRAM: &str = r#"
#include "places.h"
#include "tims.h"
#include "tims.h"
#define CHECK(file, size) typedef char file##_ok[sizeof file == size && __alignof__(file) == 4 ? 1 : -1];
FILE_EACH_TIMS(CHECK)
#define WORDS(texture) texture##_TPAGE, texture##_CLUT,
int words[] = { TEX_EACH_PLACES(WORDS) };
typedef char all_there[sizeof words == 2 * 10 * sizeof(int) ? 1 : -1];
"#;

#[test]
fn headers_compile_as_c_and_cpp() {
    let project = Sandbox::with(&[("pipeline.toml", PIPELINE), ("main.c", PROGRAM)]);
    let names =
        ["3d", "a", "a_clut", "a-clut", "end*/x", "int", "new\nline", "what??/é", "日本", "$"];
    for name in names {
        project.copy_in(&checkout().join("watch-examples/ui/heart.png"), format!("in/{name}.png"));
    }
    project.ok(&["build"]);
    for (language, standard) in [("c", "c89"), ("c", "c17"), ("c++", "c++98"), ("c++", "c++20")] {
        let mut compiler = Command::new("mipsel-linux-gnu-gcc");
        compiler.args(["-x", language, &format!("-std={standard}"), "-c", "main.c"]);
        compiler.args(["-pedantic", "-Wall", "-Wextra", "-Werror"]).current_dir(&project.root);
        assert!(
            compiler.status().expect("g++-mipsel-linux-gnu is installed").success(),
            "{standard}"
        );
    }
}
