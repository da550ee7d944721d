//! A card's sentences to the keys of its rule, and a rule to sentences. One table of phrases serves both ways.
//!
//! ```text
//! text ─► tokens ─► (reader) ─► steps ─► (pack) ─► keys ─► (unpack) ─► steps ─► (writer) ─► words
//! ```

mod doubts;
mod entry;
mod grammar;
mod heirs;
mod pack;
mod parts;
mod pattern;
mod reader;
mod targets;
mod template;
mod tokens;
mod unpack;
mod unread;
mod usual;
mod whole;
mod wording;
mod writer;

pub use entry::{CHECKED_NUMBERS, with_upgrade};
pub use tokens::gaps;
pub use unread::Unread;
pub use whole::with_text;
pub use wording::Wording;
