//! Reading binary files without trusting their counts.

use bytemuck::Pod;

use crate::{Error, Result, error};

// Records are copied as they lie, and every console format is little-endian.
const _: () = assert!(cfg!(target_endian = "little"));

/// A position in a little-endian file. Every error names its offset.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    file: &'a [u8],
    offset: usize,
}

impl<'a> Cursor<'a> {
    /// A cursor at the start of `file`.
    pub fn new(file: &'a [u8]) -> Self {
        Self { file, offset: 0 }
    }

    /// A cursor elsewhere in the same file. An offset past the end fails on the first read.
    pub fn at(self, offset: usize) -> Self {
        Self { offset, ..self }
    }

    /// How far into the file the cursor is.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The bytes not yet read.
    pub fn rest(&self) -> &'a [u8] {
        self.file.get(self.offset..).unwrap_or_default()
    }

    /// The next `len` bytes, which hold `what`.
    pub fn bytes(&mut self, len: usize, what: &str) -> Result<&'a [u8]> {
        let bytes = self.rest().get(..len).ok_or_else(|| self.cut_short(len, what))?;
        self.offset += len;
        Ok(bytes)
    }

    /// The next number or array of numbers.
    pub fn read<T: Pod>(&mut self, what: &str) -> Result<T> {
        Ok(bytemuck::pod_read_unaligned(self.bytes(size_of::<T>(), what)?))
    }

    /// The next `count` records. Nothing is allocated unless the file holds them.
    pub fn table<T: Pod>(&mut self, count: usize, what: &str) -> Result<Vec<T>> {
        let bytes = self.bytes(count.saturating_mul(size_of::<T>()), what)?;
        Ok(bytemuck::pod_collect_to_vec(bytes))
    }

    #[cold]
    fn cut_short(&self, len: usize, what: &str) -> Error {
        let left = self.rest().len();
        error!("the file is cut short: {len} bytes are needed for {what}, and {left} are left")
            .at_offset(self.offset)
    }
}

/// Appending little-endian numbers and tables to a file.
pub trait Append {
    /// Appends a number or an array of numbers.
    fn put<T: Pod>(&mut self, value: T) {
        self.put_all(&[value]);
    }

    /// Appends a table.
    fn put_all<T: Pod>(&mut self, values: &[T]);
}

impl Append for Vec<u8> {
    fn put_all<T: Pod>(&mut self, values: &[T]) {
        self.extend_from_slice(bytemuck::cast_slice(values));
    }
}
