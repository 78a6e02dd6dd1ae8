//! The two wrappings of a document and its bytes: GLB chunks, and JSON with data URIs.

use std::borrow::Cow;

use base64::{
    Engine,
    engine::general_purpose::{STANDARD, STANDARD_NO_PAD},
};
use percent_encoding::percent_decode_str;
use psxmill_sdk::{
    Result,
    binary::{Append, Cursor},
    ensure, error, text,
};
use serde_json::{Value, json};

const MAGIC: [u8; 4] = *b"glTF";
const JSON: [u8; 4] = *b"JSON";
const BINARY: [u8; 4] = *b"BIN\0";

/// Any JSON object may be a document, and only a GLB says that it is one.
pub fn recognise(file: &[u8]) -> Option<bool> {
    let may_be_json = || text::decode(&file[..file.len().min(256)]).trim_start().starts_with('{');
    if file.starts_with(&MAGIC) { Some(true) } else { (!may_be_json()).then_some(false) }
}

/// The JSON in a file, and its binary chunk if it has one.
pub fn open(file: &[u8]) -> Result<(Cow<'_, str>, Option<&[u8]>)> {
    if !file.starts_with(&MAGIC) {
        return Ok((text::decode(file), None));
    }
    let mut cursor = Cursor::new(file);
    let [_, version, length] = cursor.read::<[u32; 3]>("the header")?;
    ensure!(version == 2, "offset 4: this is GLB version {version}, and only 2 is read");
    let (mut json, mut binary) = (None, None);
    while binary.is_none() && cursor.offset() < length as usize {
        let len: u32 = cursor.read("a chunk's length")?;
        let kind: [u8; 4] = cursor.read("a chunk's type")?;
        let bytes = cursor.bytes(len as usize, "a chunk")?;
        match kind {
            JSON => json = json.or(Some(bytes)),
            BINARY => binary = Some(bytes),
            _ => {}
        }
    }
    let json = json.ok_or_else(|| error!("offset 12: the first chunk is not JSON"))?;
    // Some exporters pad with zeros where the format asks for spaces.
    let end = json.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    Ok((text::decode(&json[..end]), binary))
}

/// The bytes in `uri`, if it is a data URI.
pub fn data(uri: &str) -> Option<Result<Vec<u8>>> {
    let (header, content) = uri.strip_prefix("data:")?.split_once(',')?;
    let bytes = Cow::from(percent_decode_str(content));
    if !header.ends_with(";base64") {
        return Some(Ok(bytes.into_owned()));
    }
    let unpadded = bytes.strip_suffix(b"==").or(bytes.strip_suffix(b"=")).unwrap_or(&bytes);
    Some(STANDARD_NO_PAD.decode(unpadded).map_err(|e| error!("its data URI is not base64: {e}")))
}

pub fn to_text(mut document: Value, buffer: &[u8]) -> Result<Vec<u8>> {
    if !buffer.is_empty() {
        let uri = format!("data:application/octet-stream;base64,{}", STANDARD.encode(buffer));
        document["buffers"] = json!([{ "byteLength": buffer.len(), "uri": uri }]);
    }
    Ok(format!("{document:#}\n").into_bytes())
}

/// `buffer` is a whole number of words long.
pub fn to_glb(mut document: Value, buffer: &[u8]) -> Result<Vec<u8>> {
    if !buffer.is_empty() {
        document["buffers"] = json!([{ "byteLength": buffer.len() }]);
    }
    let mut json = serde_json::to_vec(&document)?;
    json.resize(json.len().next_multiple_of(4), b' ');
    let chunks = [(JSON, &json[..]), (BINARY, buffer)];
    let chunks = chunks.iter().filter(|(_, bytes)| !bytes.is_empty());
    let length = 12 + chunks.clone().map(|(_, bytes)| 8 + bytes.len()).sum::<usize>();
    let stated = u32::try_from(length).map_err(|_| error!("{length} bytes do not fit in a GLB"))?;
    let mut file = Vec::with_capacity(length);
    file.put(MAGIC);
    file.put([2, stated]);
    for &(kind, bytes) in chunks {
        file.put(bytes.len() as u32);
        file.put(kind);
        file.put_all(bytes);
    }
    Ok(file)
}
