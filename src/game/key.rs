//! A 128-bit hash of what a player sees. Ten million states share one by chance less than once in 10²⁴ runs.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

#[derive(Clone, Copy, Default)]
pub struct Key {
    lanes: [u64; 2],
    /// Whether to keep apart even the states that differ only in what a policy might read, such as the order of the hand.
    pub is_strict: bool,
    /// Whether to merge states that seldom differ in play, though the rules could tell them apart.
    /// Such a key serves one turn's search, for which 64 bits are enough.
    pub is_loose: bool,
}

#[inline(always)]
fn fold(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    product as u64 ^ (product >> 64) as u64
}

impl Key {
    pub fn strict() -> Key {
        Key { is_strict: true, ..Key::default() }
    }

    pub fn loose() -> Key {
        Key { is_loose: true, ..Key::default() }
    }

    #[inline(always)]
    pub fn add(&mut self, word: u64) {
        let [a, b] = &mut self.lanes;
        *a = fold(*a ^ word ^ 0x243f_6a88_85a3_08d3, 0x9e37_79b9_7f4a_7c15);
        if !self.is_loose {
            *b = fold(b.wrapping_add(word) ^ 0x1319_8a2e_0370_7344, 0xbf58_476d_1ce4_e5b9);
        }
    }

    #[inline(always)]
    pub fn add_wide(&mut self, word: u128) {
        self.add(word as u64);
        self.add((word >> 64) as u64);
    }

    #[inline(always)]
    pub fn finish(mut self) -> u128 {
        self.add(0);
        u128::from(self.lanes[0]) << 64 | u128::from(self.lanes[1])
    }
}

/// A key is a hash already.
#[derive(Default)]
pub struct Unhashed(u64);

impl Hasher for Unhashed {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |key, byte| super::hash(key, (*byte).into()));
    }

    #[inline]
    fn write_u128(&mut self, key: u128) {
        self.0 = key as u64;
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}

pub type KeyMap<T> = HashMap<u128, T, BuildHasherDefault<Unhashed>>;
