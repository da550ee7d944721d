use std::ops::{BitAnd, BitOr, Sub};

/// A set of dimensions, by their indices in a scope. Those indices are the one fixed order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dims(u64);

impl Dims {
    pub const NONE: Dims = Dims(0);
    pub const MAX: usize = 64;

    pub fn one(dim: usize) -> Dims {
        Dims(1 << dim)
    }

    pub fn has(self, dim: usize) -> bool {
        self.0 >> dim & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn first(self) -> Option<usize> {
        (!self.is_empty()).then(|| self.0.trailing_zeros() as usize)
    }

    pub fn iter(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || self.first().inspect(|_| self.0 &= self.0 - 1))
    }

    pub fn to_vec(self) -> Vec<usize> {
        self.iter().collect()
    }
}

impl BitOr for Dims {
    type Output = Dims;
    fn bitor(self, other: Dims) -> Dims {
        Dims(self.0 | other.0)
    }
}

impl BitAnd for Dims {
    type Output = Dims;
    fn bitand(self, other: Dims) -> Dims {
        Dims(self.0 & other.0)
    }
}

impl Sub for Dims {
    type Output = Dims;
    fn sub(self, other: Dims) -> Dims {
        Dims(self.0 & !other.0)
    }
}

impl FromIterator<usize> for Dims {
    fn from_iter<I: IntoIterator<Item = usize>>(dims: I) -> Dims {
        dims.into_iter().map(Dims::one).collect()
    }
}

impl FromIterator<Dims> for Dims {
    fn from_iter<I: IntoIterator<Item = Dims>>(sets: I) -> Dims {
        sets.into_iter().fold(Dims::NONE, BitOr::bitor)
    }
}
