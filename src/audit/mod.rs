//! Finding what is broken in a card game, by changing one thing at a time in games that `auto` plays.
//!
//! Every method asks one question: how does a `Scene` end with some cards, and without them? Only `catalogue`, `scene` and `trial`
//! know how a game's players come by their cards. Each method gives figures and a `Review`, and is a metric kind of its own.

mod advice;
mod aims;
mod appraisal;
mod batch;
mod card_advice;
mod catalogue;
mod changes;
mod clear_rate;
pub mod combos;
pub mod difficulty;
mod games;
mod inspection;
pub mod loops;
mod measure;
mod mend;
pub mod patch;
mod proposals;
mod review;
mod rivals;
mod scene;
pub mod seats;
mod showing;
pub mod skill;
mod study;
mod subject;
mod survey;
mod trial;
pub mod ways;
pub mod worth;

pub use aims::{Aims, RARITY};
pub use appraisal::{NOT_JUDGED, Verdict};
pub use batch::Errand;
pub use catalogue::{Catalogue, Supply};
pub use measure::Measure;
pub use mend::Mend;
pub use review::{Advice, Discovery, Filed, Notebook, Review, Words};
pub use showing::{Opening, Shown};
pub use study::Study;
pub use subject::Subject;
