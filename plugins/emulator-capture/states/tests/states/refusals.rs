//! Files that give no snapshot say why, and no file causes a panic.

use psxmill_machine::{Machine, Unobserved};
use psxmill_states::{read, recognises};

use crate::retroarch::{blocks, rzip};
use crate::{file, find, put, raw, redux, zlib};

fn changed(mut file: Vec<u8>, offset: usize, word: u32) -> Vec<u8> {
    put(&mut file, offset, word);
    file
}

#[test]
fn each_refusal_names_its_cause() {
    let [duck, beetle, rearmed] = ["swanstation-upload", "beetle-quad", "rearmed-list"]
        .map(|name| move || raw(&format!("transfers-{name}.gz")));
    let megabyte = zlib(&vec![0; 1 << 20]);
    let chunk = [&(megabyte.len() as u32).to_le_bytes()[..], &megabyte].concat();
    let bomb = zlib(&vec![0; 65 << 20]);
    let mut duck_bomb = [&duck()[..216], &bomb].concat();
    for (offset, word) in [(200, 1), (204, bomb.len() as u32), (208, 1000), (212, 216)] {
        put(&mut duck_bomb, offset, word);
    }
    let cases = [
        ("empty", Vec::new()),
        ("SNES state", b"#!s9xsnp:0011\n".to_vec()),
        ("SNES state in RetroArch", rzip(1, &blocks(b"#!s9xsnp:0011\n"))),
        ("Mednafen without a GTE", changed(beetle(), find(&beetle(), b"GTE\0\0\0"), 0x43_4456)),
        ("Mednafen field renamed", changed(beetle(), find(&beetle(), b"ClipX0"), 0x7878_7878)),
        ("built-in kernel", changed(rearmed(), 36, 1)),
        ("PCSX-Reloaded", b"STv4 PCSXR v1.9.94".to_vec()),
        ("ReARMed 7", changed(rearmed(), 32, 0x8b41_0007)),
        ("DuckStation 54", changed(duck(), 4, 54)),
        ("DuckStation 200", changed(duck(), 4, 200)),
        ("DuckStation, wrong version", changed(duck(), 4, 70)),
        ("DuckStation, compression 4", changed(duck(), 200, 4)),
        ("Redux 5", redux::header(5)),
        ("RetroArch 2", b"RASTATE\x02".to_vec()),
        ("half-written", rearmed()[..1 << 20].to_vec()),
        ("half-written gzip", file("transfers-mednafen.mc0")[..5000].to_vec()),
        ("claims 4 GiB", changed(duck(), 208, u32::MAX)),
        ("claims 1 TiB", [&changed(rzip(1, &[]), 16, 256)[..], &chunk].concat()),
        ("unpacks to more than it claims", duck_bomb),
    ];
    let lines = cases.map(|(case, file)| format!("{case}: {}\n", read(&file).err().unwrap()));
    psxmill_sdk::assert_snapshot!("refusals", lines.concat());
}

#[test]
fn other_files_in_a_state_folder_are_not_recognised() {
    let memory_card = [b"MC".to_vec(), vec![0; 1000]].concat();
    for file in [&memory_card[..], b"", b"\x89PNG\r\n\x1a\n", b"\x1f\x8b", b"PS-X EXE"] {
        assert!(!recognises(file));
    }
}

#[test]
fn no_truncation_or_mutation_panics() {
    let mut random = fastrand::Rng::with_seed(7);
    let names = ["swanstation-upload", "beetle-upload", "beetle-line", "rearmed-list"];
    let states = names.map(|name| raw(&format!("transfers-{name}.gz")));
    for mut state in states.into_iter().chain([redux::state(&[]).0, file("transfers-mednafen.mc0")])
    {
        // Most of a state is empty memory; the structure is in the blocks that hold something.
        let blocks =
            state.chunks(64).enumerate().filter(|(_, block)| block.iter().any(|&b| b != 0));
        let places: Vec<usize> = blocks.map(|(index, _)| 64 * index).collect();
        for round in 0..40 {
            let mut place = || (random.choice(&places).unwrap() + random.usize(..64)) % state.len();
            let (end, spots) = (place(), [(); 8].map(|()| place()));
            let _ = read(&state[..end]);
            let saved = spots.map(|spot| state[spot]);
            spots.iter().for_each(|&spot| state[spot] = [0xff, random.u8(..)][round % 2]);
            if let Ok(state) = read(&state)
                && round % 8 == 0
                && let Ok(mut machine) = Machine::resume(&state.snapshot)
            {
                let _ = machine.run_frame(&mut Unobserved);
            }
            spots.into_iter().zip(saved).for_each(|(spot, byte)| state[spot] = byte);
        }
    }
}
