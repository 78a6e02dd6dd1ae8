//! Which ROM a save state runs with.

use std::io::Read;

use psxmill_machine::ROM_SIZE;

use crate::bench;

// Offsets in a ReARMed state.
const RAM: usize = 0x9025;
const ROM: usize = RAM + (2 << 20);
const REGISTERS: usize = 0x29_9025;
const PC: usize = REGISTERS + 4 * 130;
const K0: usize = REGISTERS + 4 * 26;

fn put(bytes: &mut [u8], offset: usize, words: impl IntoIterator<Item = u32>) {
    let words: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
    bytes[offset..][..words.len()].copy_from_slice(&words);
}

fn table() -> impl Iterator<Item = u32> {
    (0..0xb5).map(|number| 0xbfc1_0000 + 16 * number)
}

/// Its first instruction returns to the address in `k0`.
fn rom() -> Vec<u8> {
    let mut rom = vec![0; ROM_SIZE];
    put(&mut rom, 0, [0x0340_0008]);
    put(&mut rom, 0x8000, table());
    rom
}

/// A state of the demo, given a kernel's table and moved into the middle of a call to its ROM.
fn state_in_rom() -> Vec<u8> {
    let packed = include_bytes!("../../states/tests/real/demo-rearmed.gz");
    let mut state = Vec::new();
    flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut state).unwrap();
    put(&mut state, RAM + 0x200, table());
    state.copy_within(PC..PC + 4, K0);
    put(&mut state, PC, [0xbfc0_0000]);
    state
}

fn capture(state: &[u8], bios: &[u8]) -> psxmill_sdk::Result<psxmill_sdk::testing::Outcome> {
    bench().file("rom.bin", bios).option("bios", "rom.bin").read("game.state", state)
}

#[test]
fn a_state_saved_inside_the_rom_needs_that_rom() {
    let state = state_in_rom();
    let error = bench().read("game.state", &state).unwrap_err().to_string();
    assert!(
        error.contains("in the ROM (at 0xbfc00000)") && error.contains("set `bios`"),
        "{error}"
    );

    let error = capture(&state, &vec![1; ROM_SIZE]).unwrap_err().to_string();
    assert!(error.contains("`bios` is not the ROM that this state was made with"), "{error}");

    assert_eq!(capture(&state, &rom()).unwrap().model().unwrap().faces.len(), 30);
}

#[test]
fn the_rom_in_a_state_comes_before_the_option() {
    let mut state = state_in_rom();
    state[ROM..][..ROM_SIZE].copy_from_slice(&rom());
    let outcome = capture(&state, &vec![1; ROM_SIZE]).unwrap();
    assert_eq!((outcome.model().unwrap().faces.len(), outcome.warnings().len()), (30, 0));
}

#[test]
fn another_rom_is_left_unused_with_a_warning() {
    let mut state = state_in_rom();
    state.copy_within(K0..K0 + 4, PC);
    let outcome = capture(&state, &vec![1; ROM_SIZE]).unwrap();
    assert_eq!(outcome.model().unwrap().faces.len(), 30);
    assert!(outcome.warnings()[0].contains("so it was not used"));
}
