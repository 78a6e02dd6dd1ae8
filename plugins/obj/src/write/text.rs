//! Building the statements of a file.

use psxmill_sdk::text::one_line;

#[derive(Default)]
pub struct Text(Vec<u8>);

impl Text {
    pub fn with_capacity(bytes: usize) -> Self {
        Self(Vec::with_capacity(bytes))
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    #[inline]
    pub fn word(&mut self, word: &str) -> &mut Self {
        self.0.extend_from_slice(word.as_bytes());
        self
    }

    #[inline]
    pub fn integer(&mut self, value: impl itoa::Integer) -> &mut Self {
        self.word(itoa::Buffer::new().format(value))
    }

    /// Each number after a space, in the fewest digits that read back as the same number.
    #[inline]
    pub fn numbers<const N: usize>(&mut self, numbers: [f32; N]) -> &mut Self {
        for number in numbers {
            // Adding zero takes the sign from a negative zero.
            self.word(" ").word(zmij::Buffer::new().format(number + 0.0));
        }
        self
    }

    #[inline]
    pub fn end_line(&mut self) {
        self.0.push(b'\n');
    }

    /// A whole statement that ends in a name.
    pub fn named(&mut self, keyword: &str, name: &str) {
        self.word(keyword).word(" ").word(&plain(name)).end_line();
    }
}

/// `name` without what would end its line, continue it or start a comment.
pub fn plain(name: &str) -> String {
    one_line(name).replace('\\', "_").replace(" # ", " _ ")
}
