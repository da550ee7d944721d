//! A text file as it is on disk, for writing it back in the same encoding.

use encoding_rs::Encoding;

use super::{File, read_bytes};

pub struct SavedText {
    /// With its byte order mark and its carriage returns.
    pub text: String,
    encoding: &'static Encoding,
}

impl SavedText {
    /// There is none for a file that would not come back byte for byte.
    pub fn of(file: &File) -> Option<SavedText> {
        let (bytes, encoding) = (read_bytes(&file.path, None).ok()?, file.encoding);
        let saved = SavedText { text: encoding.decode_without_bom_handling(&bytes).0.into_owned(), encoding };
        (saved.encode(&saved.text) == bytes).then_some(saved)
    }

    pub fn encode(&self, text: &str) -> Vec<u8> {
        match self.encoding.name() {
            "UTF-16LE" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            "UTF-16BE" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => self.encoding.encode(text).0.into(),
        }
    }

    pub fn with_own_line_ends(&self, text: &str) -> String {
        if self.text.contains("\r\n") { text.replace('\n', "\r\n") } else { text.into() }
    }

    /// Another whole text, as this file would save it.
    pub fn bytes_for(&self, text: &str) -> Vec<u8> {
        let mark = if self.text.starts_with('\u{feff}') { "\u{feff}" } else { "" };
        self.encode(&(mark.to_owned() + &self.with_own_line_ends(text)))
    }
}
