//! A list with a fixed capacity.

use std::ops::{Deref, DerefMut, Index, IndexMut};

/// `N` is a power of two, so that an index is masked and not checked. A copy takes only the part in use.
#[derive(Debug)]
pub struct FixedVec<T, const N: usize> {
    items: [T; N],
    len: usize,
}

impl<T: Copy + Default, const N: usize> Default for FixedVec<T, N> {
    fn default() -> Self {
        FixedVec { items: [T::default(); N], len: 0 }
    }
}

impl<T: Copy, const N: usize> Clone for FixedVec<T, N> {
    fn clone(&self) -> Self {
        FixedVec { items: self.items, len: self.len }
    }

    #[inline]
    fn clone_from(&mut self, other: &Self) {
        self.len = other.len;
        self.copy_from_slice(other);
    }
}

impl<T, const N: usize> FixedVec<T, N> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        self.items[self.len] = item;
        self.len += 1;
    }

    #[inline]
    pub fn refill(&mut self, len: usize, item: T)
    where
        T: Copy,
    {
        self.len = len;
        self.items[..len].fill(item);
    }

    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }
}

impl<T, const N: usize> Deref for FixedVec<T, N> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.items[..self.len]
    }
}

impl<T, const N: usize> DerefMut for FixedVec<T, N> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.len]
    }
}

impl<T, const N: usize> Index<usize> for FixedVec<T, N> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: usize) -> &T {
        debug_assert!(index < self.len);
        &self.items[index % N]
    }
}

impl<T, const N: usize> IndexMut<usize> for FixedVec<T, N> {
    #[inline(always)]
    fn index_mut(&mut self, index: usize) -> &mut T {
        debug_assert!(index < self.len);
        &mut self.items[index % N]
    }
}
