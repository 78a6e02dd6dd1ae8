//! The C library's string, memory and number functions, without the ROM's bugs.

use crate::Machine;
use crate::memory::offsets;

impl Machine {
    pub(super) fn call_libc(&mut self, number: u8) -> Option<u32> {
        let [a, b, c] = self.arguments();
        // The ROM refuses a negative size.
        let size = |value: u32| offsets((value as i32).max(0) as u32).end;
        Some(match number {
            0x0a => char::from(a as u8).to_digit(36).unwrap_or(9_999_999),
            0x0c | 0x0d => {
                let (value, end) = self.parse(a, c);
                if b != 0 {
                    self.bus.memory.write(b, end);
                }
                value
            }
            0x0e | 0x0f => (a as i32).unsigned_abs(),
            0x10 | 0x11 => self.parse(a, 10).0,
            0x12 => {
                let (value, end) = self.parse(a, 10);
                self.bus.memory.write(b, value);
                end
            }
            0x15 | 0x16 | 0x19 | 0x1a if a == 0 || b == 0 => 0,
            0x15 | 0x16 => {
                let (end, mut text) = (a.wrapping_add(self.text(a).len() as u32), self.text(b));
                text.truncate(if number == 0x16 { size(c) as usize } else { usize::MAX });
                text.push(0);
                self.bus.memory.write_bytes(end, &text);
                a
            }
            0x17 | 0x18 => {
                let limit = if number == 0x18 { size(c) as usize } else { usize::MAX };
                let [a, b] = [a, b].map(|at| self.text(at).into_iter().chain([0]).take(limit));
                difference(a, b)
            }
            0x19 | 0x1a => {
                let mut text = self.text(b);
                text.resize(if number == 0x1a { size(c) as usize } else { text.len() + 1 }, 0);
                self.bus.memory.write_bytes(a, &text);
                self.spend(text.len());
                a
            }
            0x1b => self.text(a).len() as u32,
            0x1c..=0x1f => {
                let text = [self.text(a), vec![0]].concat();
                let mut found = (0..text.len()).filter(|&n| text[n] == b as u8);
                pointer(
                    a,
                    if matches!(number, 0x1c | 0x1e) { found.next() } else { found.next_back() },
                )
            }
            0x20..=0x22 => {
                let (text, set) = (self.text(a), self.byte_set(b));
                let stop = text.iter().position(|&byte| set[usize::from(byte)] != (number == 0x21));
                if number == 0x20 { pointer(a, stop) } else { stop.unwrap_or(text.len()) as u32 }
            }
            0x23 => self.next_token(if a == 0 { self.kernel.token } else { a }, b),
            0x24 => {
                let [text, part] = [a, b].map(|at| self.text(at));
                let [text, part] = [text, part]
                    .map(|bytes| -> String { bytes.into_iter().map(char::from).collect() });
                pointer(a, text.find(&part).map(|end| text[..end].chars().count()))
            }
            0x25 => (a as u8).to_ascii_uppercase().into(),
            0x26 => (a as u8).to_ascii_lowercase().into(),
            0x27..=0x2e if a == 0 => 0,
            0x27 | 0x2a | 0x2c => {
                let (to, from) = if number == 0x27 { (b, a) } else { (a, b) };
                let backwards = number == 0x2c && to > from;
                for step in 0..size(c) {
                    let offset = if backwards { size(c) - 1 - step } else { step };
                    self.bus.memory.copy_byte(to.wrapping_add(offset), from.wrapping_add(offset));
                }
                self.spend(size(c) as usize);
                a
            }
            0x28 | 0x2b => {
                let (byte, size) = if number == 0x28 { (0, size(b)) } else { (b as u8, size(c)) };
                self.bus.memory.fill(a, size, byte);
                self.spend(size as usize);
                if size == 0 { 0 } else { a }
            }
            0x29 | 0x2d => {
                self.spend(size(c) as usize);
                difference(self.bus.memory.bytes(a, size(c)), self.bus.memory.bytes(b, size(c)))
            }
            0x2e => {
                let found = self.bus.memory.bytes(a, size(c)).position(|byte| byte == b as u8);
                self.spend(found.unwrap_or(size(c) as usize));
                pointer(a, found)
            }
            0x2f => {
                let random = &mut self.kernel.random;
                *random = random.wrapping_mul(0x41c6_4e6d).wrapping_add(12345);
                *random >> 16 & 0x7fff
            }
            0x30 => {
                self.kernel.random = a;
                0
            }
            _ => return None,
        })
    }

    /// The string at `address`, where null is the empty string.
    fn text(&mut self, address: u32) -> Vec<u8> {
        let text = if address == 0 { Vec::new() } else { self.bus.memory.string(address) };
        self.spend(text.len());
        text
    }

    fn byte_set(&mut self, address: u32) -> [bool; 256] {
        let mut set = [false; 256];
        self.text(address).into_iter().for_each(|byte| set[usize::from(byte)] = true);
        set
    }

    fn next_token(&mut self, address: u32, separators: u32) -> u32 {
        let (text, set) = (self.text(address), self.byte_set(separators));
        let start = text.iter().position(|&byte| !set[usize::from(byte)]);
        let end = start.and_then(|start| (start..text.len()).find(|&n| set[usize::from(text[n])]));
        self.kernel.token = pointer(address, end.map(|end| end + 1));
        if end.is_some() {
            self.bus.memory.write_byte(pointer(address, end), 0);
        }
        pointer(address, start)
    }

    /// Reads a number, and returns it with the address of what follows. A prefix overrides `radix`.
    fn parse(&mut self, address: u32, radix: u32) -> (u32, u32) {
        let text = self.text(address);
        let rest = text.trim_ascii_start();
        let negative = rest.starts_with(b"-");
        let rest = rest.strip_prefix(b"-").or(rest.strip_prefix(b"+")).unwrap_or(rest);
        let (radix, rest) = match rest {
            [b'0', b'x' | b'X', rest @ ..] => (16, rest),
            [b'0', b'b' | b'B', rest @ ..] if radix != 16 => (2, rest),
            _ => (if (2..=36).contains(&radix) { radix } else { 10 }, rest),
        };
        let digits = rest.iter().map_while(|&byte| char::from(byte).to_digit(radix));
        let (value, count) = digits.fold((0u32, 0), |(sum, n), digit| {
            (sum.wrapping_mul(radix).wrapping_add(digit), n + 1)
        });
        let end = pointer(address, Some(text.len() - rest.len() + count));
        (if negative { value.wrapping_neg() } else { value }, end)
    }
}

/// A pointer into the string at `address`, or null.
fn pointer(address: u32, offset: Option<usize>) -> u32 {
    offset.map_or(0, |offset| address.wrapping_add(offset as u32))
}

fn difference(a: impl Iterator<Item = u8>, b: impl Iterator<Item = u8>) -> u32 {
    a.zip(b).find(|(a, b)| a != b).map_or(0, |(a, b)| u32::from(a).wrapping_sub(b.into()))
}
