//! `printf`, for integers, characters and strings.

use crate::Machine;

/// Bounds the text of one call, and any one field of it.
const LIMIT: usize = 4096;

impl Machine {
    /// The text of the `printf` call that is being served.
    pub(super) fn format(&self) -> Vec<u8> {
        let string =
            |at: u32| self.bus.memory.bytes(at, LIMIT as u32).take_while(|&byte| byte != 0);
        let mut template = string(self.argument(0)).peekable();
        let mut arguments = (1..).map(|index| self.argument(index));
        let mut argument = || arguments.next().unwrap_or(0);
        let mut text = Vec::new();
        while let Some(byte) = template.next().filter(|_| text.len() < LIMIT) {
            if byte != b'%' {
                text.push(byte);
                continue;
            }
            let mut flags = Vec::new();
            while let Some(flag) = template.next_if(|byte| b"-+ #0".contains(byte)) {
                flags.push(flag);
            }
            // The width, then the precision.
            let mut numbers = [None, None];
            let mut index = 0;
            while let Some(byte) = template.next_if(|byte| b"0123456789*.hl".contains(byte)) {
                let so_far = numbers[index].unwrap_or(0);
                match byte {
                    b'.' => (index, numbers[1]) = (1, Some(0)),
                    b'*' => numbers[index] = Some((argument() as usize).min(LIMIT)),
                    b'h' | b'l' => {}
                    _ => numbers[index] = Some((so_far * 10 + usize::from(byte - b'0')).min(LIMIT)),
                }
            }
            let [width, precision] = numbers;
            let (width, left) = (width.unwrap_or(0), flags.contains(&b'-'));
            let digits =
                precision.unwrap_or(if flags.contains(&b'0') && !left { width } else { 0 });
            let field: Vec<u8> = match template.next() {
                Some(b'c') => vec![argument() as u8],
                Some(b's') => string(argument()).take(precision.unwrap_or(LIMIT)).collect(),
                Some(b'd' | b'i') => format!("{:0digits$}", argument() as i32).into(),
                Some(b'u') => format!("{:0digits$}", argument()).into(),
                Some(b'o') => format!("{:0digits$o}", argument()).into(),
                Some(b'x' | b'p') => format!("{:0digits$x}", argument()).into(),
                Some(b'X') => format!("{:0digits$X}", argument()).into(),
                other => other.into_iter().collect(),
            };
            let padding = vec![b' '; width.saturating_sub(field.len())];
            text.extend(if left { [field, padding] } else { [padding, field] }.concat());
        }
        text
    }
}
