//! Expressions of type `uint`. An `agreed` one has the same value throughout the workgroup.

use super::{Generator, Scope};

/// `A`, `B` and `C` stand for operands, `?` for a condition and `K` for a small constant above zero.
const ARITHMETIC: [&str; 33] = [
    "((A & 65535u) / (B | 1u))",
    "((A % K + few) % K)",
    "uint(max(int(A & 63u) - int(K), -int(few)))",
    "(A + B)",
    "(A + B)",
    "(A - B)",
    "(A * B)",
    "(A + K)",
    "(A - K)",
    "(A * K)",
    "(A / K)",
    "(A % K)",
    "(A & K)",
    "(A | K)",
    "(A ^ K)",
    "(A & B)",
    "(A | B)",
    "(A ^ B)",
    "(A << (K & 31u))",
    "(A >> (K & 31u))",
    "(A >> (B & 31u))",
    "uint(int(A) >> (K & 7u))",
    "(A / (B | 1u))",
    "(A % (B | 1u))",
    "uint(int(A) / int((B & 255u) + 1u))",
    "uint(int(A) / int(K))",
    "min(A, B)",
    "uint(clamp(int(A), 0, int(K)))",
    "(? @ A : B)",
    "uint(findMSB(A) + bitCount(B))",
    "uint((uint64_t(A) * uint64_t(B) + uint64_t(C)) >> 17)",
    "uint(int(int8_t(A)) + int(uint16_t(B)))",
    "uint(float(A & 255u) * float(B & 255u) + float(C & 1023u))",
];
const LOADS: [&str; 8] = [
    "words[A % WORDS]",
    "words[(A & 1023u) + K]",
    "uint(bytes[A % WORDS])",
    "quads[A & 511u].y",
    "(quads[A & 511u].x + quads[A & 511u].w)",
    "pack32(pairs[A % WORDS])",
    "table[A % 7u]",
    "words[(A & 63u) * few + (B & 15u)]",
];
const LANE_LOADS: [&str; 13] = [
    "words[uint(float(lid) * 0.125 * float(K & 31u)) + many]",
    "pack32(pairs[uint(float(gid) * 0.75) + (A & 3u)])",
    "words[gid + K]",
    "words[lid * 2u + 1u]",
    "words[lid * 3u + few]",
    "words[TOTAL - gid]",
    "words[lid * one + many]",
    "words[gl_LocalInvocationID.y * many + gl_LocalInvocationID.x]",
    "uint(bytes[gid / K + K])",
    "quads[gid].z",
    "own[A % 6u]",
    "cells[gid]",
    "uint(pairs[lid ^ K].y)",
];
const SUBGROUP: [&str; 15] = [
    "subgroupAdd(A)",
    "subgroupMin(A)",
    "subgroupXor(A)",
    "subgroupInclusiveAdd(A)",
    "subgroupExclusiveMax(A)",
    "subgroupBroadcastFirst(A)",
    "subgroupBallot(?).x",
    "subgroupBallotExclusiveBitCount(subgroupBallot(?))",
    "uint(subgroupElect())",
    "uint(subgroupAny(?))",
    "uint(subgroupAll(?))",
    "peek(A, B)",
    "peek(A, gl_SubgroupInvocationID ^ K)",
    "peek(A, K)",
    "subgroupClusteredOr(A, 4u)",
];
const HOST_ONLY: [&str; 13] = [
    "words[WORDS - K + uint(float(lid) * 0.6)]",
    "words[A]",
    "words[gid - K]",
    "uint(bytes[4u * WORDS - lid + K])",
    "quads[WORDS / 4u - K + lid].w",
    "(A / B)",
    "bits(float(A) * 0.37 + float(int(B)) / 3.0)",
    "bits(exp(float(int(A)) * 1e-3) - log(float(B)))",
    "bits(sin(float(A)) * sqrt(float(B)))",
    "uint(uintBitsToFloat(A))",
    "bits(min(uintBitsToFloat(A), float(B)))",
    "bits(float(float16_t(A & 4095u) * float16_t(0.3)))",
    "bits(float(double(A) / double(int(B))))",
];
const CONDITIONS: [&str; 9] = [
    "(A < B)",
    "(A < K)",
    "(int(A) >= int(B))",
    "((A & 1u) == 0u)",
    "((A & 3u) != 0u)",
    "(A % K == 0u)",
    "(A % 64u < K)",
    "(? && ?)",
    "(? || !?)",
];

impl Generator {
    pub(super) fn expression(&mut self, scope: &Scope, agreed: bool, depth: u32) -> String {
        let template = match self.random.u8(..20) {
            _ if depth == 0 => return self.leaf(scope, agreed),
            0..2 => return self.leaf(scope, agreed),
            2..4 => self.pick(&LOADS),
            4..6 if !agreed => self.pick(&LANE_LOADS),
            6..9 if !agreed && scope.subgroups => self.pick(&SUBGROUP),
            9 if !agreed && self.is_host() => self.pick(&HOST_ONLY),
            10 if !agreed && self.is_host() && scope.subgroups => {
                "bits(subgroupAdd(float(A) * 0.1) + subgroupInclusiveAdd(float(B) * 0.3))"
            }
            _ => self.pick(&ARITHMETIC),
        };
        self.fill(template, scope, agreed, depth - 1)
    }

    pub(super) fn condition(&mut self, scope: &Scope, agreed: bool, depth: u32) -> String {
        let template = self.pick(&CONDITIONS[..CONDITIONS.len() - if depth == 0 { 2 } else { 0 }]);
        self.fill(template, scope, agreed, depth.saturating_sub(1))
    }

    /// Replaces the placeholders that stand as words of their own. `@` is GLSL's question mark.
    pub(super) fn fill(&mut self, template: &str, scope: &Scope, agreed: bool, depth: u32) -> String {
        let letters: Vec<char> = template.chars().collect();
        let is_letter =
            |place: Option<usize>| place.and_then(|place| letters.get(place)).is_some_and(|c| c.is_alphanumeric());
        let mut piece = |(place, &letter): (usize, &char)| match letter {
            '?' => self.condition(scope, agreed, depth),
            '@' => "?".into(),
            _ if is_letter(place.checked_sub(1)) || is_letter(Some(place + 1)) => letter.into(),
            'A' | 'B' | 'C' => self.expression(scope, agreed, depth),
            'K' => format!("{}u", self.pick(&[1, 2, 3, 4, 5, 7, 8, 12, 15, 16, 24, 31, 32, 48, 64])),
            _ => letter.into(),
        };
        letters.iter().enumerate().map(&mut piece).collect()
    }

    fn leaf(&mut self, scope: &Scope, agreed: bool) -> String {
        let mut leaves = vec!["few", "many", "noise", "w0", "w1", "group", "(few + lid * zero)", "(one * 9u)"];
        leaves.extend(
            scope.counters.iter().filter(|(_, uniform)| *uniform || !agreed).flat_map(|(name, _)| [name.as_str(); 3]),
        );
        if !agreed {
            leaves.extend([
                "v0",
                "v1",
                "v2",
                "v3",
                "v0",
                "v1",
                "lid",
                "lid",
                "gid",
                "gl_LocalInvocationID.x",
                "gl_LocalInvocationID.y",
            ]);
            leaves.extend([
                "gl_GlobalInvocationID.x",
                "gl_GlobalInvocationID.y",
                "gl_SubgroupInvocationID",
                "gl_SubgroupID",
            ]);
        }
        self.pick(&leaves).into()
    }
}
