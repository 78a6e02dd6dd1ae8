//! The devices on the bus, apart from the GPU.

pub mod beam;
pub mod cdrom;
pub mod dma;
pub mod interrupts;
pub mod pad;
pub mod spu;
pub mod timer;
