//! The save state readers, and the first frame of the resumed machine.
//!
//! A state is megabytes of mostly blank memory, where a blind change seldom meets a field. So an
//! input that does not look like a state is taken as a list of changes to a real one.

#![no_main]

use std::{collections::HashSet, io::Read, sync::LazyLock};

use flate2::read::GzDecoder;
use psxmill_machine::{Machine, Unobserved};

macro_rules! real {
    ($($name:literal),*) => {
        [$(include_bytes!(concat!("../../plugins/emulator-capture/states/tests/real/", $name))),*]
    };
}

const PACKED: [&[u8]; 4] = real![
    "transfers-beetle-quad.gz",
    "transfers-beetle-upload.gz",
    "transfers-rearmed-list.gz",
    "transfers-swanstation-upload.gz"
];
const BLOCK: usize = 64;

static ORIGINALS: LazyLock<Vec<Original>> =
    LazyLock::new(|| PACKED.map(unpack).into_iter().chain([redux()]).map(Original::new).collect());

fn unpack(packed: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    GzDecoder::new(packed).read_to_end(&mut bytes).expect("the fixture is gzip");
    bytes
}

/// There is no real PCSX-Redux state among the fixtures, so this is one of a blank console.
fn redux() -> Vec<u8> {
    let field = |number: u8, value: &[u8]| {
        let (mut bytes, mut len) = (vec![number << 3 | 2], value.len());
        while len >= 0x80 {
            bytes.push(len as u8 | 0x80);
            len >>= 7;
        }
        [&bytes, &[len as u8][..], value].concat()
    };
    let blank = |fields: &[(u8, usize)]| -> Vec<u8> {
        let each = fields.iter().map(|&(number, len)| field(number, &vec![0; len]));
        each.collect::<Vec<_>>().concat()
    };
    let numbers = [1 << 3, 1, 2 << 3, 1, 3 << 3, 1, 4 << 3, 1, 5 << 3, 1, 8 << 3, 1];
    let registers = [blank(&[(1, 34), (2, 32), (3, 32), (4, 32)]), field(15, &numbers)];
    let state = [
        field(1, &[&field(1, b"PCSX-Redux SaveState v4")[..], &[2 << 3, 4]].concat()),
        field(3, &blank(&[(1, 8 << 20), (2, 512 << 10), (4, 64 << 10)])),
        field(4, &registers.concat()),
        field(10, &field(1, &numbers).repeat(3)),
        field(5, &blank(&[(2, 1024), (3, 1 << 20)])),
    ];
    state.concat()
}

struct Original {
    bytes: Vec<u8>,
    /// Where the blocks start that repeat no earlier one.
    blocks: Vec<usize>,
}

impl Original {
    fn new(bytes: Vec<u8>) -> Self {
        assert!(psxmill_states::read(&bytes).is_ok(), "an original must be readable");
        let mut seen = HashSet::new();
        let starts = (0..bytes.len() - BLOCK).step_by(BLOCK);
        let blocks = starts.filter(|&start| seen.insert(&bytes[start..][..BLOCK])).collect();
        Self { bytes, blocks }
    }

    /// A change is two bytes of block, one of offset and the new byte.
    fn changed(&self, changes: &[[u8; 4]]) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        for &[low, high, offset, byte] in changes {
            let block = usize::from(u16::from_le_bytes([low, high])) % self.blocks.len();
            bytes[self.blocks[block] + usize::from(offset) % BLOCK] = byte;
        }
        bytes
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let state = match input {
        [which, changes @ ..] if !psxmill_states::recognises(input) => {
            let original = &ORIGINALS[usize::from(*which) % ORIGINALS.len()];
            psxmill_states::read(&original.changed(changes.as_chunks().0))
        }
        _ => psxmill_states::read(input),
    };
    let Ok(state) = state else { return };
    let _ = Machine::resume(&state.snapshot).and_then(|mut it| it.run_frame(&mut Unobserved));
});
