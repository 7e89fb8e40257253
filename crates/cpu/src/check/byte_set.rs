//! A set of host addresses.

use std::ops::Range;

use rustc_hash::FxHashMap;

const PAGE_WORDS: usize = 32;
const PAGE_BYTES: usize = PAGE_WORDS * 64;

type Page = [u64; PAGE_WORDS];

/// A bit for each byte, in those pages that have any. A list of ranges would be far larger for strided accesses.
#[derive(Clone, Debug, Default)]
pub struct ByteSet(FxHashMap<usize, Box<Page>>);

/// The bits of a page's words that stand for `range`.
fn masks(page: usize, range: &Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    let within = |address: usize| address.saturating_sub(page * PAGE_BYTES).min(PAGE_BYTES);
    let (start, end) = (within(range.start), within(range.end));
    let below = |place: usize, word: usize| !u64::MAX.unbounded_shl(place.saturating_sub(word * 64) as u32);
    (start / 64..end.div_ceil(64)).map(move |word| (word, below(end, word) & !below(start, word)))
}

impl ByteSet {
    /// Adds bytes.
    pub fn insert(&mut self, range: Range<usize>) {
        for number in (range.start / PAGE_BYTES..range.end.div_ceil(PAGE_BYTES)).filter(|_| !range.is_empty()) {
            let page = self.0.entry(number).or_default();
            masks(number, &range).for_each(|(word, mask)| page[word] |= mask);
        }
    }

    /// Adds another set's bytes.
    pub fn merge(&mut self, mut other: Self) {
        if other.0.len() > self.0.len() {
            std::mem::swap(self, &mut other);
        }
        for (number, more) in other.0 {
            self.0.entry(number).or_default().iter_mut().zip(*more).for_each(|(word, more)| *word |= more);
        }
    }

    /// Whether it has no bytes.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn common_pages<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = usize> {
        let [few, many] = if self.0.len() <= other.0.len() { [self, other] } else { [other, self] };
        few.0.keys().copied().filter(|number| many.0.contains_key(number))
    }

    /// Whether the two have a byte in common.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.common_pages(other).any(|number| self.0[&number].iter().zip(*other.0[&number]).any(|(a, b)| a & b != 0))
    }

    /// Takes out another set's bytes.
    pub fn remove(&mut self, other: &Self) {
        for number in self.common_pages(other).collect::<Vec<_>>() {
            let page = self.0.entry(number).or_default();
            page.iter_mut().zip(*other.0[&number]).for_each(|(word, gone)| *word &= !gone);
            if **page == Page::default() {
                self.0.remove(&number);
            }
        }
    }

    /// Takes out the bytes within `range`, and returns them.
    pub fn take(&mut self, range: Range<usize>) -> Self {
        let mut taken = Self::default();
        for (&number, page) in &self.0 {
            for (word, bits) in masks(number, &range).map(|(word, mask)| (word, page[word] & mask)) {
                if bits != 0 {
                    taken.0.entry(number).or_default()[word] = bits;
                }
            }
        }
        self.remove(&taken);
        taken
    }
}

impl FromIterator<Range<usize>> for ByteSet {
    fn from_iter<I: IntoIterator<Item = Range<usize>>>(ranges: I) -> Self {
        let mut set = Self::default();
        ranges.into_iter().for_each(|range| set.insert(range));
        set
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn agrees_with_a_plain_set() {
        const END: usize = 3 * PAGE_BYTES;
        let mut random = fastrand::Rng::with_seed(1);
        let members =
            |set: &ByteSet| (0..2 * END).filter(|&at| set.overlaps(&ByteSet::from_iter(Some(at..at + 1)))).collect();
        let mut range = || {
            let (start, longest) = (random.usize(..END), 1 << random.u32(..13));
            start..start + random.usize(..=longest)
        };
        for _ in 0..40 {
            let (first, second, cut) = ([range(), range(), range()], [range(), range()], range());
            let (mut a, b) = (ByteSet::from_iter(first.clone()), ByteSet::from_iter(second.clone()));
            let [plain_a, plain_b] =
                [&first[..], &second].map(|it| it.iter().cloned().flatten().collect::<BTreeSet<_>>());
            assert_eq!(a.overlaps(&b), !plain_a.is_disjoint(&plain_b));
            let (taken, plain_cut) = (a.take(cut.clone()), cut.collect());
            assert_eq!(&plain_a & &plain_cut, members(&taken));
            assert_eq!(&plain_a - &plain_cut, members(&a));
            a.merge(taken);
            a.remove(&b);
            assert_eq!(&plain_a - &plain_b, members(&a));
            assert_eq!(a.is_empty(), plain_a.is_subset(&plain_b));
        }
    }
}
