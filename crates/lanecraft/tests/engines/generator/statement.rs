//! Statements and control flow.

use super::{Generator, Scope};

const MAX_DEPTH: u32 = 4;

const EFFECTS: [&str; 19] = [
    "vectors[gid] = (quads[gid % 2048u] + uvec4(K, few, 3u, many)) * A;",
    "vectors[gid] = min(quads[lid + K], quads[lid] ^ uvec4(v0, v1, v0, K));",
    "pixels[gid] = u8vec4(quads[lid] >> (K & 15u));",
    "v1 = stream(A);",
    "v3 += words[clamp(int(gl_GlobalInvocationID.x) - 1, 0, int(many)) + (gl_GlobalInvocationID.y + few) % K];",
    "v0 = A;",
    "v1 += A;",
    "v2 = A;",
    "v3 ^= A;",
    "v2 += A;",
    "own[A % 6u] = B;",
    "own[K % 6u] += A;",
    "cells[(A % CELLS) * TOTAL + gid] += B;",
    "cells[CELLS * TOTAL + gid * CELLS + K % CELLS] = A;",
    "cells[3u * CELLS * TOTAL - 1u - gid * one] = A;",
    "vectors[gid] = uvec4(A, v1, B, lid);",
    "pixels[gid] = u8vec4(A, v0, v2, K);",
    "atomicAdd(totals[A % 8u], B);",
    "atomicMax(totals[8u + K % 8u], A);",
];

impl Generator {
    pub(super) fn statements(&mut self, scope: &Scope, most: u32) -> String {
        let count = self.random.u32(most / 2..=most).max(1);
        (0..count).map(|_| self.statement(scope) + "\n").collect()
    }

    fn statement(&mut self, scope: &Scope) -> String {
        let nests = self.budget > 0 && scope.depth < MAX_DEPTH;
        self.budget = self.budget.saturating_sub(1);
        let inner = Scope { depth: scope.depth + 1, ..scope.clone() };
        let template = match self.random.u8(..20) {
            0..4 if nests => return self.branch(inner),
            4..8 if nests => return self.repetition(inner),
            8 if nests => return self.switch(inner),
            9..11 if scope.together => "board[lid] = A; barrier(); v1 += board[B % SIZE]; barrier();",
            11 if scope.together => "if (?) atomicAdd(tally[A % 8u], B); barrier(); v2 ^= tally[K % 8u]; barrier();",
            12 if scope.together => return self.fill("w1 = w0 + A; w0 = B;", scope, true, 1),
            13..15 if scope.may_break => {
                self.pick(&["if (?) break;", "if (?) continue;", "if (?) { v3 += A; break; }"])
            }
            15 if scope.may_return => self.pick(&["if (? && ?) return;", "if (? && ?) { v0 += A; return; }"]),
            16 if scope.functions > 0 && nests => return format!("f{}();", self.random.u32(..scope.functions)),
            _ => self.pick(&EFFECTS),
        };
        let depth = self.random.u32(..3);
        self.fill(template, scope, false, depth)
    }

    /// Whether the whole workgroup takes the next construct the same way.
    fn agrees(&mut self, scope: &Scope) -> bool {
        self.random.u8(..5) < if scope.together { 3 } else { 1 }
    }

    fn branch(&mut self, mut scope: Scope) -> String {
        let agreed = self.agrees(&scope);
        let condition = self.condition(&scope, agreed, 2);
        scope.together &= agreed;
        let then = self.statements(&scope, 3);
        let otherwise =
            if self.random.bool() { format!(" else {{\n{}}}", self.statements(&scope, 2)) } else { String::new() };
        format!("if ({condition}) {{\n{then}}}{otherwise}")
    }

    fn repetition(&mut self, mut scope: Scope) -> String {
        self.names += 1;
        let (name, agreed) = (format!("i{}", self.names), self.agrees(&scope));
        let ranges: &[_] = if agreed {
            &[("0u", "K % 5u", "1u"), ("0u", "A % 4u", "1u"), ("one", "few", "1u"), ("group % 2u", "few * 2u", "2u")]
        } else {
            &[
                ("0u", "A % 4u", "1u"),
                ("lid", "min(many, 3u * SIZE)", "SIZE"),
                ("lid", "(K % 8u) * SIZE", "SIZE"),
                ("lid % 3u", "few + 4u", "3u"),
                ("lid * few", "lid * few + A % 3u", "1u"),
            ]
        };
        let (first, end, step) = self.pick(ranges);
        let up = format!("for (uint {name} = {first}, {name}end = {end}; {name} < {name}end; {name} += {step})");
        let down =
            format!("for (uint {name} = {end}, {name}end = {first}; int({name}) >= int({name}end); {name} -= {step})");
        let template = if self.random.u8(..4) == 0 && !first.contains('*') { down } else { up };
        let header = self.fill(&template, &scope, agreed, 1);
        scope.together &= agreed && self.random.u8(..4) > 0;
        scope.may_break = !scope.together;
        scope.counters.push((name, agreed));
        let jump = self.pick(&["", "", "if (?) break;\n", "if (?) continue;\n"]);
        format!(
            "{header} {{\n{}{}{}}}",
            self.statements(&scope, 2),
            self.fill(jump, &scope, scope.together, 1),
            self.statements(&scope, 1)
        )
    }

    /// Vulkan does not say which lanes run a case together, so only lanecraft's own programs ask them.
    fn switch(&mut self, scope: Scope) -> String {
        let selector = self.expression(&scope, false, 1);
        let (subgroups, functions) = if self.is_host() { (scope.subgroups, scope.functions) } else { (false, 0) };
        let scope = Scope { together: false, subgroups, functions, ..scope };
        let mut case =
            |label| format!("{label}:\n{}{}", self.statements(&scope, 1), self.pick(&["break;\n", "break;\n", ""]));
        format!(
            "switch ({selector} % 5u) {{\n{}}}",
            ["case 0u", "case 3u: case 1u", "default", "case 2u"].map(&mut case).concat()
        )
    }
}
