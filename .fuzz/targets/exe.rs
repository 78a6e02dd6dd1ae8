//! The PS-EXE loader, and the program's first frames.
//!
//! Blind changes to machine code seldom reach a device or the kernel. So an input that does not
//! start like a PS-EXE is taken as a list of actions, and assembled into one.

#![no_main]

use psxmill_machine::{Exe, Machine, Unobserved};

const FRAMES: usize = 4;
const START: u32 = 0x8001_0000;

// Registers.
const A0: u32 = 4;
const T0: u32 = 8;
const T1: u32 = 9;

/// Enables the GTE, and keeps the return address in `s0` and that of the devices in `s1`.
const PROLOGUE: [u32; 4] = [0x3c08_4000, 0x4088_6000, 0x03e0_8021, 0x3c11_1f80];
/// `jr s0`
const EPILOGUE: [u32; 2] = [0x0200_0008, 0];

fn assemble(actions: &[[u8; 6]]) -> Vec<u8> {
    let mut code = PROLOGUE.to_vec();
    for &[kind, which, word @ ..] in actions {
        code.extend(instructions(kind, which.into(), u32::from_le_bytes(word)));
    }
    code.extend(EPILOGUE);
    let mut header = [0; 512];
    [header[4], header[6], header[7]] = [START, START, 4 * code.len() as u32];
    let mut file: Vec<u8> = header.iter().chain(&code).flat_map(|it| it.to_le_bytes()).collect();
    file[..Exe::MAGIC.len()].copy_from_slice(Exe::MAGIC);
    file
}

fn instructions(kind: u8, which: u32, word: u32) -> Vec<u32> {
    let set = |to: u32, value: u32| {
        [0x3c00_0000 | to << 16 | value >> 16, 0x3400_0000 | to << 21 | to << 16 | value & 0xffff]
    };
    let with_word = |instruction: u32| [&set(T0, word)[..], &[instruction]].concat();
    let device = 0x1000 | (which & 0x80) << 4 | (which & 0x7f) << 2;
    let (store, load, jump_and_link) = (0xae28_0000, 0x8e28_0000, 0x0100_f809);
    let (gpu_command, to_gte, gte_command) = (0x1810, 0x4888_0000, 0x4a00_0000);
    match kind % 9 {
        0 => set(A0 + which % 4, word).into(),
        1 => [set(T1, which), set(T0, 0xa0 + word % 3 * 0x10), [jump_and_link, 0]].concat(),
        2 => with_word(store | device),
        3 => vec![load | device],
        4 | 5 => with_word(store | gpu_command),
        6 => with_word(to_gte | (which & 32) << 17 | (which & 31) << 11),
        7 => vec![gte_command | word & 0x1ff_ffff],
        _ => vec![word],
    }
}

fn run(file: &[u8]) {
    let Ok(exe) = Exe::parse(file) else { return };
    let Ok(mut machine) = Machine::boot(&exe, None) else { return };
    let _ = (0..FRAMES).try_for_each(|_| machine.run_frame(&mut Unobserved));
    // Primitives are drawn only once the picture is asked for.
    let gpu = machine.gpu();
    gpu.vram.picture(gpu.display());
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| match input.starts_with(Exe::MAGIC) {
    true => run(input),
    false => run(&assemble(input.as_chunks().0)),
});
