//! The moments at which triggers fire.

use crate::game::battle::spec::Event;

/// An event, or the moment before it. The spec's own events come after the built-in ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hook(u8);

/// A bit for each hook, and one for the modifiers of cards. The last of a spec's many own events share a bit.
pub type HookSet = u64;

pub const MAX_EVENTS: usize = 64;
pub const CARD_MODIFIERS: HookSet = 1 << 63;
pub const OWN_EVENTS: HookSet = !Hook::around(Event::ALL) & !CARD_MODIFIERS;
/// Those round a change to a unit.
pub const HARM_EVENTS: HookSet = Hook::around(&[Event::Attacked, Event::Damaged, Event::HpLost, Event::HpThreshold]);
pub const BLOCK_EVENTS: HookSet = Hook::around(&[Event::BlockGained]);
pub const GAIN_EVENTS: HookSet = Hook::around(&[Event::DebuffIncoming, Event::Gained]);
pub const ACQUIRED: HookSet = Hook::on(Event::Acquired).bit();
pub const DEATH_EVENTS: HookSet = Hook::around(&[Event::Death]);
/// All that a plain program can set off, and what its being played as a card adds.
pub const UNIT_EVENTS: HookSet = HARM_EVENTS | BLOCK_EVENTS | GAIN_EVENTS | DEATH_EVENTS;
pub const CARD_EVENTS: HookSet = Hook::around(&[Event::CardPlayed, Event::CardResolved]) | CARD_MODIFIERS;
const SHARED_BIT: u8 = 62;
const _: () = assert!(2 * Event::ALL.len() <= SHARED_BIT as usize);

impl Hook {
    pub const fn new(event: usize, is_before: bool) -> Hook {
        Hook(2 * event as u8 + is_before as u8)
    }

    pub const fn from_index(index: usize) -> Hook {
        Hook(index as u8)
    }

    pub const fn on(event: Event) -> Hook {
        Hook::new(event as usize, false)
    }

    pub const fn before(event: Event) -> Hook {
        Hook::new(event as usize, true)
    }

    /// Both hooks of each of some events.
    pub const fn around(events: &[Event]) -> HookSet {
        match events {
            [] => 0,
            [first, rest @ ..] => Hook::on(*first).bit() | Hook::before(*first).bit() | Hook::around(rest),
        }
    }

    pub const fn bit(self) -> HookSet {
        1 << if self.0 < SHARED_BIT { self.0 } else { SHARED_BIT }
    }

    pub const fn index(self) -> usize {
        self.0 as usize
    }

    pub const fn event(self) -> usize {
        self.0 as usize / 2
    }

    pub const fn is_before(self) -> bool {
        self.0 % 2 == 1
    }
}
