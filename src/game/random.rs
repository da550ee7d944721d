//! Seeded randomness. The generator is SplitMix64, and its use here is part of format 1.

const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

#[inline(always)]
fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// The number at `index` of the stream that starts from `key`.
#[inline(always)]
pub fn hash(key: u64, index: u64) -> u64 {
    mix(key.wrapping_add(index.wrapping_add(1).wrapping_mul(GOLDEN_GAMMA)))
}

pub fn hash_text(text: &str) -> u64 {
    text.bytes().fold(0, |key, byte| hash(key, byte.into()))
}

#[derive(Clone, Copy, Debug, Default, serde::Deserialize, serde::Serialize)]
pub struct Stream(u64);

impl Stream {
    /// Streams with different seeds or purposes are unrelated.
    pub fn new(seed: u64, purpose: u64) -> Stream {
        Stream(hash(hash(0, seed), purpose))
    }

    #[inline]
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN_GAMMA);
        mix(self.0)
    }

    #[inline]
    pub fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.next()) * u128::from(bound)) >> 64) as u64
    }

    /// From 0 up to 1.
    pub fn unit(&mut self) -> f64 {
        (self.next() >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// A standard normal, by Box and Muller's method.
    pub fn normal(&mut self) -> f64 {
        (-2.0 * (1.0 - self.unit()).ln()).sqrt() * (std::f64::consts::TAU * self.unit()).cos()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last as u64 + 1) as usize);
        }
    }
}

/// Each source has its own stream, so that a change to one disturbs the others least.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Shuffles,
    Enemies,
    Effects,
    Policy,
}

/// Every random event goes through this, so a solver can enumerate what a simulator samples.
pub trait Chance {
    /// A uniform pick from `0..bound`.
    fn below(&mut self, source: Source, bound: u64) -> u64;

    /// An index, given the running totals of the weights.
    #[inline]
    fn weighted(&mut self, source: Source, totals: &[u64]) -> usize {
        let roll = self.below(source, totals.last().copied().unwrap_or(1));
        totals.iter().filter(|&&total| total <= roll).count()
    }

    /// The move that an enemy will show. A player sees it before it matters, unlike other rolls.
    #[inline]
    fn next_move(&mut self, totals: &[u64]) -> usize {
        self.weighted(Source::Enemies, totals)
    }

    /// Without a seed: whether it matters in which order several cards come.
    fn cares_for_order(&self) -> bool {
        true
    }

    /// From here on, luck depends on the seed and this number alone.
    fn enter(&mut self, _scene: u64) {}

    /// With a seed, piles are shuffled ahead and drawn from the top. Without, each draw is a pick.
    fn seed(&self) -> Option<u64>;

    fn shuffle_key(&self) -> Option<u64> {
        self.seed().map(shuffle_key)
    }
}

/// What all of a seed's shuffles are hashed from.
#[inline]
pub fn shuffle_key(seed: u64) -> u64 {
    Stream::new(seed, Source::Shuffles as u64).next()
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Seeded {
    seed: u64,
    shuffle_key: u64,
    /// By `Source`. A policy keeps its own.
    streams: [Stream; 3],
}

impl Seeded {
    pub fn new(seed: u64) -> Seeded {
        let streams = std::array::from_fn(|source| Stream::new(seed, source as u64));
        Seeded { seed, shuffle_key: shuffle_key(seed), streams }
    }
}

impl Chance for Seeded {
    #[inline]
    fn below(&mut self, source: Source, bound: u64) -> u64 {
        self.streams[source as usize].below(bound)
    }

    fn enter(&mut self, scene: u64) {
        *self = Seeded { seed: self.seed, ..Seeded::new(hash(hash(0, self.seed), scene)) };
    }

    #[inline]
    fn seed(&self) -> Option<u64> {
        Some(self.seed)
    }

    #[inline]
    fn shuffle_key(&self) -> Option<u64> {
        Some(self.shuffle_key)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_generator_is_splitmix64() {
        let mut stream = super::Stream(0);
        assert_eq!([stream.next(), stream.next()], [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
    }
}
