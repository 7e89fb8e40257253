// Finds the sum of all earlier tiles while their workgroups are still running, so that a scan reads its input once.
//
// This is decoupled look-back (Merrill and Garland, 2016) with two changes. Vulkan does not promise that another
// workgroup makes progress, so one that has waited too long adds up the missing tile itself. And a tile does not stop
// at whichever prefix happens to be ready, but always at the start of its window, so floats round alike on every run.
//
// The includer defines `tile_total`. The board at binding 2 has WORKGROUP_SIZE slots for each window of
// WORKGROUP_SIZE - 1 tiles: the sum of all tiles before the window, then each tile's own. Binding 3 has a word for each
// tile. Both start as zeros, and need no clearing between runs over the same number of tiles.
#ifndef LANECRAFT_LOOK_BACK
#define LANECRAFT_LOOK_BACK
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_vote : require
#include "sum.glsl"
#include "workgroup.glsl"

// Each word holds 16 bits of a sum and its own mark, so no order among the words is needed.
layout(binding = 2) coherent buffer Board { uint board[]; };
// The mark flips from run to run. Each tile keeps a copy, since nothing could tell when to flip a common one.
layout(binding = 3) coherent buffer Marks { uint last_marks[]; };

const uint WINDOW = WORKGROUP_SIZE - 1;
const uint SLOT_WORDS = 2 * SUM_WORDS;
const uint POSTED = 0x10000;
const uint PATIENCE = 256;

// The mark that the last run left on the board.
uint stale;

// The whole workgroup calls this before it posts or looks back, and `leave_board` after.
void join_board(uint tile) { stale = atomicLoad(last_marks[tile], gl_ScopeDevice, 0, 0); }

void leave_board(uint tile) {
    barrier();
    if (lane_rank() == 0) atomicStore(last_marks[tile], stale ^ POSTED, gl_ScopeDevice, 0, 0);
}

// The same bits that the tile's own workgroup posts. The whole workgroup calls it.
Sum tile_total(uint tile);

void post(uint slot, Sum sum) {
    uvec4 halves = words_of(sum).xxyy >> uvec4(0, 16, 0, 16) & 0xffffu;
    [[unroll]] for (uint word = 0; word < SLOT_WORDS; word++) {
        atomicStore(board[slot * SLOT_WORDS + word], halves[word] | POSTED ^ stale, gl_ScopeDevice, 0, 0);
    }
}

void post_total(uint tile, Sum total) { post(tile + tile / WINDOW + 1, total); }

// Whether the slot was posted in time; one that is not `wanted` counts as a posted zero. A subgroup waits as one, since
// some drivers lose what a lane has loaded when it leaves a loop early.
bool await(uint slot, bool wanted, uint tries, out Sum sum) {
    uvec4 halves = uvec4(POSTED);
    bool posted;
    do {
        if (wanted) {
            [[unroll]] for (uint word = 0; word < SLOT_WORDS; word++) {
                halves[word] = atomicLoad(board[slot * SLOT_WORDS + word], gl_ScopeDevice, 0, 0) ^ stale;
            }
        }
        posted = (halves.x & halves.y & halves.z & halves.w & POSTED) != 0;
    } while (!subgroupAll(posted) && --tries > 0);
    sum = sum_of(halves.xz & 0xffffu | halves.yw << 16);
    return posted;
}

// The sum of all tiles before this one. The whole workgroup calls it, once its own total is posted.
Sum look_back(uint tile) {
    if (tile == 0) return Sum(0);
    uint rank = lane_rank();

    // The tile whose prefix is sought: this one, unless a window's prefix is missing.
    uint goal = tile;
    uint tries = PATIENCE;
    while (true) {
        uint window = (goal - 1) / WINDOW;
        bool wanted = rank <= goal - window * WINDOW && window + rank > 0;
        Sum term;
        bool known = await(window * WORKGROUP_SIZE + rank, wanted, tries, term);
        // What is made up for is posted by the invocation that will read it, which is sure to see its own write.
        uint missing = workgroup_first(!known);
        if (missing == WORKGROUP_SIZE) {
            Sum prefix = workgroup_sum(term);
            if (rank == 0 && goal % WINDOW == 0) post((window + 1) * WORKGROUP_SIZE, prefix);
            if (goal == tile) return prefix;
            goal = min(goal + WINDOW, tile);
        } else if (missing == 0) {
            goal = window * WINDOW;
        } else {
            uint late = window * WINDOW + missing - 1;
            Sum late_total = tile_total(late);
            if (rank == missing) post_total(late, late_total);
        }
        tries = 1;
    }
}

#endif
