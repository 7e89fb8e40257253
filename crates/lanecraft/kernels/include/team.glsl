// Merges the folds of a team of invocations, which may be a part of a subgroup or span several.
#ifndef LANECRAFT_TEAM
#define LANECRAFT_TEAM
#include "lanes.glsl"
#include "fold.glsl"

shared Fold team_folds[WORKGROUP_SIZE];

// Gives the first member of each team the merged folds of all `size`, in an order that is the same on every run.
//
// Members are `stride` apart in `lane_rank`, so `stride` teams interleave in each run of `size * stride` invocations.
// The whole workgroup must call this, with the same size and stride.
Fold fold_team(Fold fold, uint size, uint stride) {
    uint rank = lane_rank(), run = size * stride;
    // How many neighbouring members each fold stands for so far.
    uint merged = 1;
    if ((run & (run - 1)) == 0) {
        merged = max(min(run, subgroup_lanes()) / stride, 1);
        if (merged == subgroup_lanes()) {
            fold = fold_subgroup(fold);
        } else {
            [[unroll]] for (uint apart = 1; apart < merged; apart *= 2) {
                fold = fold_merge(fold, fold_shuffle_xor(fold, apart * stride));
            }
        }
    }
    if (merged == size) return fold;

    team_folds[rank] = fold;
    barrier();
    if (rank % run < stride && rank < WORKGROUP_SIZE / run * run) {
        for (uint member = merged; member < size; member += merged) {
            fold = fold_merge(fold, team_folds[rank + member * stride]);
        }
    }
    barrier();
    return fold;
}

#endif
