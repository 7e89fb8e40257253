// Running totals in one pass. A workgroup takes a tile, and each of its subgroups a contiguous span of that.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_shuffle : require
#include "include/lanes.glsl"
#include "include/input.glsl"
#include "include/look_back.glsl"

// The vectors that an invocation takes.
layout(constant_id = 2) const uint ROUNDS = 8;
layout(constant_id = 3) const bool EXCLUSIVE = false;
// Hands out tiles in the order in which workgroups start, for a device that does not start them by number.
layout(constant_id = 4) const bool TICKETS = false;

layout(push_constant) uniform Arguments {
    uint count;
    // The tiles that earlier dispatches have scanned, on the same board. The bindings begin after those.
    uint first_tile;
    // The tiles of all those dispatches, this one and the later ones.
    uint all_tiles;
};

layout(binding = 1) writeonly buffer Output { StoredSum sums[]; };
layout(binding = 1) writeonly buffer OutputByFours { StoredSum4 sum_fours[]; };
layout(binding = 1) writeonly buffer OutputByTwos { StoredSum2 sum_twos[]; };
// With TICKETS: a count that starts and ends as zero.
layout(binding = 4) coherent buffer Tickets { uint tickets; };

const uint TILE_VECTORS = WORKGROUP_SIZE * ROUNDS;
const uint TILE = TILE_VECTORS * VECTOR;

shared uint ticket;
// This invocation's elements, and then their totals within the tile.
Sum held[ROUNDS * VECTOR];

uint take_tile() {
    if (!TICKETS) return first_tile + workgroup_number();
    if (lane_rank() == 0) {
        ticket = atomicAdd(tickets, 1);
        if (ticket == all_tiles - 1) atomicStore(tickets, 0u, gl_ScopeDevice, 0, 0);
    }
    barrier();
    return ticket;
}

uint vector_index(uint tile, uint round) {
    uint span = (tile - first_tile) * TILE_VECTORS + gl_SubgroupID * subgroup_lanes() * ROUNDS;
    return span + round * subgroup_lanes() + gl_SubgroupInvocationID;
}

// A few rounds are best unrolled. Of many, those past the end are best left out.
uint rounds(uint tile) {
    if (ROUNDS <= 16) return ROUNDS;
    return min(ROUNDS, divide_up(count - (tile - first_tile) * TILE, subgroup_lanes() * VECTOR));
}

void add_vector(inout Sum share, Bits4 vector) {
    precise Sum sum = share;
    [[unroll]] for (uint v = 0; v < VECTOR; v++) sum += term_of(vector[v]);
    share = sum;
}

// Holds this invocation's share of a tile, and adds it up.
Sum read_share(uint tile, bool whole) {
    Sum share = Sum(0);
    [[unroll]] for (uint round = 0; round < rounds(tile); round++) {
        uint index = vector_index(tile, round);
        Bits4 vector = whole ? load_vector(index) : load_vector_before(index, count);
        [[unroll]] for (uint v = 0; v < VECTOR; v++) held[round * VECTOR + v] = term_of(vector[v]);
        add_vector(share, vector);
    }
    return share;
}

// This is rare, so it is rolled up to spare the registers.
Sum tile_total(uint tile) {
    Sum share = Sum(0);
    [[dont_unroll]] for (uint round = 0; round < ROUNDS; round++) {
        add_vector(share, load_vector(vector_index(tile, round)));
    }
    return workgroup_sum(share);
}

void scan_span(uint tile, Sum carry) {
    [[unroll]] for (uint round = 0; round < rounds(tile); round++) {
        Sum4 within = Sum4(0);
        Sum own = held[round * VECTOR];
        if (!EXCLUSIVE) within[0] = own;
        [[unroll]] for (uint v = 1; v < VECTOR; v++) {
            Sum next = own + held[round * VECTOR + v];
            within[v] = EXCLUSIVE ? own : next;
            own = next;
        }
        Sum before = subgroupExclusiveAdd(own);
        [[unroll]] for (uint v = 0; v < VECTOR; v++) held[round * VECTOR + v] = carry + (before + within[v]);
        carry += subgroupShuffle(before + own, subgroup_lanes() - 1);
    }
}

void write_share(uint tile, bool whole, Sum prefix) {
    [[unroll]] for (uint round = 0; round < rounds(tile); round++) {
        uint index = vector_index(tile, round);
        Sum4 totals = Sum4(0);
        [[unroll]] for (uint v = 0; v < VECTOR; v++) totals[v] = prefix + held[round * VECTOR + v];
        if (whole && VECTOR == 4) {
            sum_fours[index] = stored_sums(totals);
        } else if (whole && VECTOR == 2) {
            sum_twos[index] = stored_sums(totals.xy);
        } else {
            [[unroll]] for (uint v = 0; v < VECTOR; v++) {
                if (whole || index * VECTOR + v < count) sums[index * VECTOR + v] = stored_sum(totals[v]);
            }
        }
    }
}

void main() {
    if (workgroup_number() >= divide_up(count, TILE)) return;
    uint tile = take_tile();
    bool whole = tile - first_tile < count / TILE;
    join_board(tile);

    Sum earlier;
    Sum total = workgroup_sum(whole ? read_share(tile, true) : read_share(tile, false), earlier);
    if (lane_rank() == 0) post_total(tile, total);
    // Scanning first gives the earlier tiles time to post.
    scan_span(tile, earlier);
    Sum prefix = look_back(tile);
    if (whole) {
        write_share(tile, true, prefix);
    } else {
        write_share(tile, false, prefix);
    }
    leave_board(tile);
}
