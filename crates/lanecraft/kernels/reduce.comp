// Reduces the middle axis of an array of shape (rows, steps, columns): see include/fold.glsl for the operations.
//
// A workgroup takes a tile of rows and columns, and a TEAM of its invocations shares the steps of each. Where that
// makes too few workgroups, the axis is split into parts. Whichever workgroup finishes a tile's last part merges
// them all, in order, so none waits for another and floats round alike on every run.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_vote : require
#include "include/lanes.glsl"
#include "include/input.glsl"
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
// Passes over the blocks that hold no new best, as most of a long row's do. Needs one row a workgroup and VECTOR 1.
layout(constant_id = 9) const bool SKIM = false;

layout(push_constant) uniform Arguments {
    uint rows;
    uint given_steps;
    uint columns;
    // The elements from one step to the next. Vectors across columns need this and both starts to be multiples of 4.
    uint step_stride;
    uint input_start;
    uint output_start;
    uint tiles_across;
    // With SPLIT: the steps in a part; the parts of this dispatch, of earlier ones, and of the whole axis.
    uint part_steps;
    uint own_parts;
    uint first_part;
    uint all_parts;
};

// With SPLIT: a fold for each row, part and column; and for each tile a count that starts and ends as zero.
layout(binding = 2) coherent buffer Parts { Fold part_folds[]; };
layout(binding = 3) coherent buffer Counts { uint finished_parts[]; };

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

uint column_of(uint strip) { return first_column + strip * STRIP_COLUMNS; }

bool has_column(uint strip) { return has_row && (ALL_COLUMNS != 0 || column_of(strip) < columns); }

#if FINDS_INDEX
// The best key in the subgroup's earlier blocks.
Key record = WORST_KEY;

bool breaks_record(Bits4 vectors[UNROLL]) {
    Extremes seen = extremes_of(vectors[0].x);
    [[unroll]] for (uint u = 1; u < UNROLL; u++) seen = widened(seen, vectors[u].x);
    Key best = best_key(seen, FINDS_LEAST);
    if (!subgroupAny(best > record)) return false;
    record = subgroupMax(best);
    return true;
}
#else
bool breaks_record(Bits4 vectors[UNROLL]) { return true; }
#endif

// Folds in this member's next UNROLL vectors from number `done` on, of `count` that lie `stride` apart.
void fold_block(uint strip, uint first, uint stride, uint done, uint count, uint first_index, bool whole) {
    Bits4 vectors[UNROLL];
    [[unroll]] for (uint u = 0; u < UNROLL; u++) {
        uint number = done + u * TEAM + member;
        vectors[u] = Bits4(0);
        if (whole || number < count) vectors[u] = load_vector(first + number * stride);
    }
    if (SKIM && whole) {
        if (!breaks_record(vectors)) return;
    }
    Fold own[ACROSS];
    [[unroll]] for (uint v = 0; v < ACROSS; v++) own[v] = folds[strip * ACROSS + v];
    [[unroll]] for (uint u = 0; u < UNROLL; u++) {
        uint number = done + u * TEAM + member;
        if (whole || number < count) {
            [[unroll]] for (uint v = 0; v < VECTOR; v++) {
                fold_in(own[v % ACROSS], vectors[u][v], ALONG ? first_index + number * VECTOR + v : number);
            }
        }
    }
    [[unroll]] for (uint v = 0; v < ACROSS; v++) folds[strip * ACROSS + v] = own[v];
}

void fold_strips(uint first, uint stride, uint done, uint count, uint first_index, bool whole) {
    for (uint strip = 0; strip < (STRIPS == 1 ? 1 : strips); strip++) {
        if (STRIPS == 1 || has_column(strip)) {
            fold_block(strip, first + strip * ABREAST, stride, done, count, first_index, whole);
        }
    }
}

void fold_vectors(uint first, uint stride, uint count, uint first_index) {
    uint done = 0;
    for (; done + UNROLL * TEAM <= count; done += UNROLL * TEAM) {
        fold_strips(first, stride, done, count, first_index, true);
    }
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
    if (!ALONG || VECTOR == 1) {
        fold_vectors(start / VECTOR, stride / VECTOR, count, 0);
        return;
    }
    // A row may start and end anywhere within a vector.
    uint head = min(-start % VECTOR, count), vectors = (count - head) / VECTOR;
    fold_singly(start, 0, head);
    fold_vectors((start + head) / VECTOR, 1, vectors, head);
    fold_singly(start, head + vectors * VECTOR, count);
}

bool leads(uint strip) { return has_column(strip) && member == 0; }

uint result_place(uint strip) { return output_start + row * columns + column_of(strip); }

uint part_place(uint part, uint column) { return (row * all_parts + part) * columns + column; }

// Counts this workgroup's part as finished. If it is the last, the folds of all others are visible afterwards.
bool finish_part(uint tile) {
    const int BOTH = gl_StorageSemanticsBuffer | gl_StorageSemanticsShared;
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, BOTH, gl_SemanticsAcquireRelease);
    if (lane_rank() == 0) {
        uint before =
            atomicAdd(finished_parts[tile], 1, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
        finishes_tile = before == all_parts - 1;
        if (finishes_tile) atomicStore(finished_parts[tile], 0u, gl_ScopeDevice, 0, 0);
    }
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, BOTH, gl_SemanticsAcquireRelease);
    return finishes_tile;
}

// An index into the whole axis may not fit in 32 bits. Then the parts are merged by their numbers instead.
bool merges_by_part() {
    uint high, low;
    umulExtended(all_parts, part_steps, high, low);
    return high != 0;
}

void merge_parts(uint strip) {
    Fold merged[ACROSS];
    [[unroll]] for (uint v = 0; v < ACROSS; v++) merged[v] = fold_start(0);
    [[dont_unroll]] for (uint done = 0; done < all_parts; done += TEAM) {
        uint part = done + member;
        if (has_column(strip) && part < all_parts) {
            [[unroll]] for (uint v = 0; v < ACROSS; v++) {
                Fold fold = part_folds[part_place(part, column_of(strip) + v)];
#if FINDS_INDEX
                fold.index = merges_by_part() ? part : part * part_steps + fold.index;
#endif
                merged[v] = fold_merge(merged[v], fold);
            }
        }
    }
    Result values[4];
    [[unroll]] for (uint v = 0; v < ACROSS; v++) {
        Fold fold = fold_team(merged[v], TEAM, ABREAST);
        uvec2 first_index = uvec2(0);
#if FINDS_INDEX
        if (merges_by_part() && leads(strip)) {
            umulExtended(fold.index, part_steps, first_index.y, first_index.x);
            fold.index = part_folds[part_place(fold.index, column_of(strip) + v)].index;
        }
#endif
        values[v] = result_of(fold, first_index);
    }
    if (leads(strip)) store_results(result_place(strip), ACROSS, values);
}

// Merges each team's folds, into the results or into one of their parts.
void merge_members(uint strip, uint part) {
    Result values[4];
    [[unroll]] for (uint v = 0; v < ACROSS; v++) {
        Fold fold = fold_team(folds[strip * ACROSS + v], TEAM, ABREAST);
        if (SPLIT && leads(strip)) part_folds[part_place(part, column_of(strip) + v)] = fold;
        values[v] = result_of(fold, uvec2(0));
    }
    if (!SPLIT && leads(strip)) store_results(result_place(strip), ACROSS, values);
}

void main() {
    uint column_tiles = ALL_COLUMNS != 0 ? 1 : tiles_across, parts = SPLIT ? own_parts : 1;
    uint number = workgroup_number(), rank = lane_rank();
    uint column_tile = number % column_tiles, part = number / column_tiles % parts;
    uint row_tile = number / column_tiles / parts;
    if (row_tile >= divide_up(rows, TILE_ROWS)) return;

    uint tile_column = column_tile * STRIPS * STRIP_COLUMNS;
    row = TILE_ROWS == 1 ? row_tile : row_tile * TILE_ROWS + rank / (TEAM * ABREAST);
    has_row = rank < TILE_ROWS * TEAM * ABREAST && (TILE_ROWS == 1 || row < rows);
    member = rank / ABREAST % TEAM;
    first_column = tile_column + rank % ABREAST * ACROSS;
    strips = STRIPS == 1 ? 1 : min(STRIPS, divide_up(columns - tile_column, STRIP_COLUMNS));

    for (uint place = 0; place < strips * ACROSS; place++) folds[place] = fold_start(0);
    uint first_step = SPLIT ? part * part_steps : 0;
    if (STRIPS > 1 || has_column(0)) fold_steps(first_step, SPLIT ? min(part_steps, steps() - first_step) : steps());

    for (uint strip = 0; strip < strips; strip++) merge_members(strip, first_part + part);
    if (SPLIT && finish_part(row_tile * column_tiles + column_tile)) {
        for (uint strip = 0; strip < strips; strip++) merge_parts(strip);
    }
}
