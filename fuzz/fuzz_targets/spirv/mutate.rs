//! Changes a module by words and instructions. Nearly every change of bytes would be refused by the parser.

use std::ops::Range;

use fastrand::Rng;

use crate::GENERATOR_WORD;

const HEADER_WORDS: usize = 5;
const EDGES: [u32; 14] = [0, 1, 2, 3, 4, 8, 16, 32, 64, 4096, 1 << 20, i32::MAX as u32, 1 << 31, u32::MAX];
/// The opcodes of a compute shader's instructions, more or less.
const OPCODES: Range<u32> = 0..405;

pub fn mutate(bytes: &mut [u8], size: usize, max_size: usize, random: &mut Rng) -> usize {
    let mut words: Vec<u32> = bytemuck::pod_collect_to_vec(&bytes[..size / 4 * 4]);
    let all = instructions(&words);
    if all.is_empty() || random.u8(..16) == 0 {
        return libfuzzer_sys::fuzzer_mutate(bytes, size, max_size);
    }
    let (one, other) = (all[random.usize(..all.len())].clone(), all[random.usize(..all.len())].clone());
    let operand = random.usize(one.clone()).max(one.start + 1).min(one.end - 1);
    let mut alike = all.iter().filter(|it| words[it.start] == words[one.start]).cycle();
    match random.u8(..16) {
        0..3 => words[GENERATOR_WORD] = random.u32(..),
        3..5 => words[operand] = EDGES[random.usize(..EDGES.len())],
        5..7 => words[operand] = words[operand].wrapping_add(random.u32(..7)).wrapping_sub(3),
        7 => words[operand] = words[random.usize(other)],
        // What another instruction of its kind has there is likely to have a type that fits.
        8..11 => words[operand] = words[alike.nth(random.usize(..64)).unwrap().start + operand - one.start],
        11 => words[one.start] = words[one.start] & !0xffff | random.u32(OPCODES),
        12 => words[one.start] = words[one.start].wrapping_add(random.u32(..9)).wrapping_sub(4),
        13 => drop(words.drain(one)),
        14 => {
            let copy = words[other].to_vec();
            words.splice(one.start..one.start, copy);
        }
        _ if random.bool() => {
            words[one.start] = words[one.start].wrapping_add(1 << 16);
            words.insert(one.end, words[operand]);
        }
        _ => {
            words[one.start] -= 1 << 16;
            words.remove(one.end - 1);
        }
    }
    let size = max_size.min(4 * words.len());
    bytes[..size].copy_from_slice(&bytemuck::cast_slice(&words)[..size]);
    size
}

fn instructions(words: &[u32]) -> Vec<Range<usize>> {
    let at = |start: usize| {
        Some(start..start + (words.get(start)? >> 16) as usize).filter(|it| !it.is_empty() && it.end <= words.len())
    };
    std::iter::successors(at(HEADER_WORDS), |previous| at(previous.end)).collect()
}
