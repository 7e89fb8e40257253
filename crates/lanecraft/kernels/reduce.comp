// Reduces the middle axis of an array of shape (rows, steps, columns): see include/fold.glsl for the operations.
//
// A workgroup takes a tile of rows and columns, and a TEAM of its invocations shares the steps of each. Where that
// makes too few workgroups, the axis is split into parts, along z. Whichever workgroup finishes a tile's last part
// merges them all, in order, so none waits for another to run and floats round alike on every run.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_vote : require
#include "include/lanes.glsl"
#include "include/input.glsl"
#include "include/parts.glsl"
#include "include/result.glsl"
#include "include/team.glsl"

layout(constant_id = 2) const uint TEAM = 256;
// The invocations side by side along the columns.
layout(constant_id = 3) const uint ABREAST = 1;
// How many times a tile is as wide as those reach, so that a CPU reads long runs.
layout(constant_id = 4) const uint STRIPS = 1;
// The loads that an invocation has in flight.
layout(constant_id = 5) const uint UNROLL = 4;
// The number of columns if one tile holds them all, or else 0. With one column, vectors run along the axis.
layout(constant_id = 6) const uint ALL_COLUMNS = 1;
// The number of steps if it is to be a constant, or else 0. A CPU then needs no gathers for short rows.
layout(constant_id = 7) const uint ALL_STEPS = 0;
layout(constant_id = 8) const bool SPLIT = false;
// Finds the block that holds the best element, and indices only within that. Needs one team, along the axis.
layout(constant_id = 9) const bool SKIM = false;
// With SPLIT: the parts whose folds an invocation loads at once.
layout(constant_id = 10) const uint PARTS_AT_ONCE = 1;
// With SPLIT: a bound on the parts if they are few, or else 0. One subgroup then merges them, with no barrier. Needs
// the workgroup to be one team.
layout(constant_id = 11) const uint MOST_PARTS = 0;
// With SPLIT: an index into the whole axis does not fit in 32 bits, so parts are merged by their numbers instead.
layout(constant_id = 12) const bool LONG_AXIS = false;
// Every row and part starts and ends where a vector does.
layout(constant_id = 13) const bool ALIGNED = false;

layout(push_constant) uniform Arguments {
    uint rows;
    uint given_steps;
    uint given_columns;
    // The elements from one step to the next. Vectors across columns need this and both starts to be multiples of 4.
    uint step_stride;
    uint input_start;
    uint output_start;
    uint tiles_across;
    // With SPLIT: the steps in a part; the parts of earlier dispatches, and of the whole axis.
    uint part_steps;
    uint first_part;
    uint all_parts;
};

// With SPLIT: a count for each tile. Binding 2 has a slot for each row, part and column. Both start and end as zeros.
layout(binding = 3) coherent buffer Counts { uint finished_parts[]; };
// Atomics on one cache line take turns.
const uint COUNTS_APART = 32;

const bool FEW_PARTS = MOST_PARTS != 0 && !LONG_AXIS;
const bool ALONG = ALL_COLUMNS == 1;
// The adjacent columns that an invocation takes.
const uint ACROSS = ALONG ? 1 : VECTOR;
const uint TILE_ROWS = WORKGROUP_SIZE / (TEAM * ABREAST);
const uint STRIP_COLUMNS = ABREAST * ACROSS;

// Where an invocation works.
uint row, first_column, member;
bool has_row;
uint strips;

Fold folds[STRIPS * ACROSS];
shared bool finishes_tile;

uint steps() { return ALL_STEPS != 0 ? ALL_STEPS : given_steps; }

uint columns() { return ALL_COLUMNS != 0 ? ALL_COLUMNS : given_columns; }

uint column_of(uint strip) { return first_column + strip * STRIP_COLUMNS; }

// With constant indices alone, a GPU keeps `folds` in registers.
uint fold_place(uint strip, uint v) { return STRIPS == 1 ? v : strip * ACROSS + v; }

bool has_column(uint strip) { return has_row && (ALL_COLUMNS != 0 || column_of(strip) < columns()); }

// Folds in this member's next UNROLL vectors from number `done` on, of `count` that lie `stride` apart.
void fold_block(uint strip, uint first, uint stride, uint done, uint count, uint first_index, bool whole) {
    Bits4 vectors[UNROLL];
    [[unroll]] for (uint u = 0; u < UNROLL; u++) {
        uint number = done + u * TEAM + member;
        vectors[u] = Bits4(0);
        if (whole || number < count) vectors[u] = load_vector(first + number * stride);
    }
    Fold own[ACROSS];
    [[unroll]] for (uint v = 0; v < ACROSS; v++) own[v] = folds[fold_place(strip, v)];
    [[unroll]] for (uint u = 0; u < UNROLL; u++) {
        uint number = done + u * TEAM + member;
        if (whole || number < count) {
            [[unroll]] for (uint v = 0; v < VECTOR; v++) {
                fold_in(own[v % ACROSS], vectors[u][v], ALONG ? first_index + number * VECTOR + v : number);
            }
        }
    }
    [[unroll]] for (uint v = 0; v < ACROSS; v++) folds[fold_place(strip, v)] = own[v];
}

void fold_strips(uint first, uint stride, uint done, uint count, uint first_index, bool whole) {
    for (uint strip = 0; strip < (STRIPS == 1 ? 1 : strips); strip++) {
        if (STRIPS == 1 || has_column(strip)) {
            fold_block(strip, first + strip * ABREAST, stride, done, count, first_index, whole);
        }
    }
}

#if FINDS_INDEX
// Where the first block starts that holds this subgroup's best element, of the whole blocks before vector `end`.
uint best_block(uint first, uint end) {
    Key record = WORST_KEY;
    uint holder = 0;
    for (uint done = 0; done < end; done += UNROLL * TEAM) {
        Extremes seen;
        [[unroll]] for (uint u = 0; u < UNROLL; u++) {
            Bits4 vector = load_vector(first + done + u * TEAM + member);
            if (u == 0) seen = extremes_of(vector.x);
            [[unroll]] for (uint v = 0; v < VECTOR; v++) seen = widened(seen, vector[v]);
        }
        Key best = best_key(seen, FINDS_LEAST);
        holder = best > record ? done : holder;
        record = max(record, best);
    }
    return fold_subgroup(Fold(record, holder)).index;
}
#else
uint best_block(uint first, uint end) { return 0; }
#endif

void fold_vectors(uint first, uint stride, uint count, uint first_index) {
    uint done = count - count % (UNROLL * TEAM), from = 0, end = done;
    if (SKIM && done > UNROLL * TEAM) {
        from = best_block(first, done);
        end = from + UNROLL * TEAM;
    }
    for (; from < end; from += UNROLL * TEAM) fold_strips(first, stride, from, count, first_index, true);
    if (done < count) fold_strips(first, stride, done, count, first_index, false);
}

// Folds in fewer elements than a vector holds.
void fold_singly(uint start, uint begin, uint end) {
    [[unroll]] for (uint done = 0; done < VECTOR - 1; done += TEAM) {
        uint index = begin + done + member;
        if (index < end) fold_in(folds[0], load_element(start + index), index);
    }
}

// Folds in `count` steps from `first_step` on. Indices count from there.
void fold_steps(uint first_step, uint count) {
    uint stride = ALL_COLUMNS != 0 ? ALL_COLUMNS : step_stride;
    uint start = input_start + (row * steps() + first_step) * stride + first_column;
    if (!ALONG || VECTOR == 1 || ALIGNED) {
        fold_vectors(start / VECTOR, ALONG ? 1 : stride / VECTOR, ALONG ? count / VECTOR : count, 0);
        return;
    }
    // A row may start and end anywhere within a vector.
    uint head = min(-start % VECTOR, count), vectors = (count - head) / VECTOR;
    fold_singly(start, 0, head);
    fold_vectors((start + head) / VECTOR, 1, vectors, head);
    fold_singly(start, head + vectors * VECTOR, count);
}

bool leads(uint strip) { return has_column(strip) && member == 0; }

uint result_place(uint strip) { return output_start + row * columns() + column_of(strip); }

Slot part_slot(uint part, uint strip, uint v) {
    return slot_at((row * all_parts + part) * ACROSS + v, column_of(strip) / ACROSS, columns() / ACROSS);
}

// The members of a team that merge its parts.
uint mergers() { return FEW_PARTS ? subgroup_lanes() : TEAM; }

// The slots that this invocation looked at last.
uvec3 peeked[PARTS_AT_ONCE * ACROSS];

// Loads this member's next parts from number `done` on, and says whether they have all arrived.
bool peek_parts(uint strip, uint done) {
    uvec3 common_bits = uvec3(1);
    [[unroll]] for (uint place = 0; place < PARTS_AT_ONCE * ACROSS; place++) {
        uint part = done + place / ACROSS * mergers() + member;
        peeked[place] = uvec3(1);
        if (has_column(strip) && part < all_parts) {
            peeked[place] = peek_part(part_slot(part, strip, place % ACROSS));
        }
        common_bits &= peeked[place];
    }
    return has_arrived(common_bits);
}

// Counts this workgroup's part as finished. If it is the last, all others are posted, though perhaps not yet visible.
bool finish_part(uint tile) {
    if (!FEW_PARTS) barrier();
    bool last = false;
    if (lane_rank() == 0) {
        last = atomicAdd(finished_parts[tile * COUNTS_APART], 1) == all_parts - 1;
        if (last) atomicStore(finished_parts[tile * COUNTS_APART], 0u, gl_ScopeDevice, 0, 0);
    }
    if (FEW_PARTS) return subgroupAny(last);
    if (lane_rank() == 0) finishes_tile = last;
    barrier();
    return finishes_tile;
}

void buffer_barrier() {
    const int BOTH = gl_StorageSemanticsBuffer | gl_StorageSemanticsShared;
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, BOTH, gl_SemanticsAcquireRelease);
}

void merge_parts(uint strip) {
    Fold merged[ACROSS];
    [[unroll]] for (uint v = 0; v < ACROSS; v++) merged[v] = fold_start(0);
    uint end = FEW_PARTS ? MOST_PARTS : all_parts;
    [[dont_unroll]] for (uint done = 0; done < end; done += PARTS_AT_ONCE * mergers()) {
        // A subgroup waits as one, since some drivers lose what a lane has loaded when it leaves a loop early.
        while (!subgroupAll(peek_parts(strip, done))) {}
        [[unroll]] for (uint place = 0; place < PARTS_AT_ONCE * ACROSS; place++) {
            uint part = done + place / ACROSS * mergers() + member, v = place % ACROSS;
            if (has_column(strip) && part < all_parts) {
                Fold fold = part_fold(peeked[place]);
#if FINDS_INDEX
                fold.index = LONG_AXIS ? part : part * part_steps + fold.index;
#endif
                merged[v] = fold_merge(merged[v], fold);
                if (!LONG_AXIS) clear_part(part_slot(part, strip, v));
            }
        }
    }
    // The first member will read a slot that another has waited for.
    if (LONG_AXIS) buffer_barrier();
    Result values[4];
    [[unroll]] for (uint v = 0; v < ACROSS; v++) {
        Fold fold = fold_team(merged[v], mergers(), ABREAST);
        uvec2 first_index = uvec2(0);
#if FINDS_INDEX
        if (LONG_AXIS && leads(strip)) {
            umulExtended(fold.index, part_steps, first_index.y, first_index.x);
            fold.index = part_fold(peek_part(part_slot(fold.index, strip, v))).index;
        }
#endif
        values[v] = result_of(fold, first_index);
    }
    if (leads(strip)) store_results(result_place(strip), ACROSS, values);
    if (!LONG_AXIS) return;
    buffer_barrier();
    [[dont_unroll]] for (uint part = member; has_column(strip) && part < all_parts; part += TEAM) {
        for (uint v = 0; v < ACROSS; v++) clear_part(part_slot(part, strip, v));
    }
}

// Merges each team's folds, into the results or into one of their parts.
void merge_members(uint strip, uint part) {
    Result values[4];
    [[unroll]] for (uint v = 0; v < ACROSS; v++) {
        Fold fold = fold_team(folds[fold_place(strip, v)], TEAM, ABREAST);
        if (SPLIT && leads(strip)) post_part(part_slot(part, strip, v), fold);
        values[v] = result_of(fold, uvec2(0));
    }
    if (!SPLIT && leads(strip)) store_results(result_place(strip), ACROSS, values);
}

void main() {
    uint tile = workgroup_number(), part = gl_WorkGroupID.z, rank = lane_rank();
    uint column_tiles = ALL_COLUMNS != 0 ? 1 : tiles_across;
    uint row_tile = tile / column_tiles, column_tile = tile % column_tiles;
    if (row_tile >= divide_up(rows, TILE_ROWS)) return;

    uint tile_column = column_tile * STRIPS * STRIP_COLUMNS;
    row = TILE_ROWS == 1 ? row_tile : row_tile * TILE_ROWS + rank / (TEAM * ABREAST);
    has_row = rank < TILE_ROWS * TEAM * ABREAST && (TILE_ROWS == 1 || row < rows);
    member = rank / ABREAST % TEAM;
    first_column = tile_column + rank % ABREAST * ACROSS;
    strips = STRIPS == 1 ? 1 : min(STRIPS, divide_up(columns() - tile_column, STRIP_COLUMNS));

    for (uint strip = 0; strip < strips; strip++) {
        [[unroll]] for (uint v = 0; v < ACROSS; v++) folds[fold_place(strip, v)] = fold_start(0);
    }
    uint first_step = SPLIT ? part * part_steps : 0;
    if (STRIPS > 1 || has_column(0)) fold_steps(first_step, SPLIT ? min(part_steps, steps() - first_step) : steps());

    for (uint strip = 0; strip < strips; strip++) merge_members(strip, first_part + part);
    if (!SPLIT || FEW_PARTS && gl_SubgroupID > 0) return;
    if (finish_part(tile)) {
        for (uint strip = 0; strip < strips; strip++) merge_parts(strip);
    }
}
