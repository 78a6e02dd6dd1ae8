//! PCSX ReARMed: memory and C structures, end to end. No branch or load is ever pending.

use psxmill_machine::snapshot::{Gpu, Gte, Snapshot, Timer};
use psxmill_sdk::{Result, binary::Cursor, ensure, error};

use crate::gpu::Settings;
use crate::pcsx::{self, HardwarePage};
use crate::{RAM_SIZE, ROM_SIZE, State, VRAM_PIXELS, check_version, counted, each_timer, rom};

pub const MAGIC: &[u8] = b"STv4 PCSX";
const FORMAT: &str = "PCSX ReARMed";
/// The upper half of the version word.
const FAMILY: u32 = 0x8b41_0000;

pub fn read(file: &[u8]) -> Result<State> {
    ensure!(
        !file.starts_with(b"STv4 PCSXR"),
        "this state is from PCSX-Reloaded; of the PCSX family, ReARMed and Redux are read"
    );
    let mut cursor = Cursor::new(file).at(32);
    check_version(FORMAT, cursor.read::<u32>("the version")? ^ FAMILY, 6..=6)?;
    ensure!(
        cursor.read::<u8>("the kernel flag")? == 0,
        "this state was made with {FORMAT}'s built-in kernel (HLE), which only that emulator can \
         run; give the emulator a BIOS file (OpenBIOS will do), restart the game and save again"
    );
    cursor.bytes(128 * 96 * 3, "the preview")?;
    let ram = cursor.table(RAM_SIZE, "RAM")?;
    let rom = rom(cursor.bytes(ROM_SIZE, "the ROM")?);
    let page = HardwarePage(Cursor::new(cursor.bytes(0x1_0000, "the I/O registers")?));

    let (general, system) = (cursor.read("the registers")?, cursor.read("COP0")?);
    let [data, control] = cursor.read("the GTE")?;
    let [pc, _opcode, now, _pending_events] = cursor.read("the PC")?;
    cursor.bytes(256, "the times of events")?;
    let gpu = gpu(&mut cursor)?;
    counted(&mut cursor, 1, "the SPU")?;

    let mut dma = page.dma()?;
    // The one transfer that can stop part of the way: a linked list, if the user has asked for it.
    let to_gpu = &mut dma.channels[2];
    to_gpu.drained &= to_gpu.control != 0x0100_0401 || to_gpu.address & 0x80_0000 != 0;

    let snapshot = Snapshot {
        scratchpad: page.scratchpad()?,
        cpu: pcsx::cpu(general, system, pc),
        gte: Gte { data, control },
        interrupts: page.interrupts()?,
        timers: timers(cursor.rest(), now)?,
        ram,
        rom,
        dma,
        gpu,
    };
    Ok(State { snapshot, warning: None })
}

fn gpu(cursor: &mut Cursor) -> Result<Gpu> {
    let [_version, status] = cursor.read("GPUSTAT")?;
    let last: [u32; 256] = cursor.read("the GPU's registers")?;
    // GP1 has no commands from E1h, so those places hold the GP0 ones.
    let settings = Settings {
        draw_mode: last[0xe1],
        texture_window: last[0xe2],
        top_left: last[0xe3],
        bottom_right: last[0xe4],
        offset: last[0xe5],
        mask: last[0xe6],
        ..pcsx::display(status, &last)
    };
    Ok(settings.into_gpu(cursor.table(VRAM_PIXELS, "VRAM")?))
}

/// The size of the CD drive's structure before them depends on the build, so the timers are found
/// by the interrupt bit that each one holds. The last match is clear of the drive's sector buffer.
fn timers(rest: &[u8], now: u32) -> Result<[Timer; 3]> {
    const SIZE: usize = 28;
    let holds_bit = |all: &[u8], i: usize| all[i * SIZE + 8..][..4] == [0x10 << i, 0, 0, 0];
    let found = rest.windows(3 * SIZE).rfind(|all| (0..3).all(|i| holds_bit(all, i)));
    let timers = Cursor::new(found.ok_or_else(|| error!("the timers are missing"))?);
    each_timer(|i| {
        let [control, rate, _bit, _, _, _, start]: [u32; 7] =
            timers.at(i * SIZE).read("a timer")?;
        Ok(pcsx::timer(control as u16, (control >> 16) as u16, now.wrapping_sub(start), rate))
    })
}
