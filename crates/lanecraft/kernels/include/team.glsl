// Merges the folds of a team of invocations, which may be a part of a subgroup or span several.
#ifndef LANECRAFT_TEAM
#define LANECRAFT_TEAM
#include "lanes.glsl"
#include "fold.glsl"

shared Fold team_folds[WORKGROUP_SIZE];

// A longer run of merges in one invocation takes longer than another round.
const uint MOST_IN_ROUND = 16;

// Gives each member that `gathers` the merged folds of every `apart`th member, from itself to the `reach`th after it.
Fold fold_round(Fold fold, bool gathers, uint apart, uint reach, uint members_left, uint stride) {
    team_folds[lane_rank()] = fold;
    barrier();
    if (gathers) {
        for (uint next = apart; next < reach; next += apart) {
            if (next < members_left) fold = fold_merge(fold, team_folds[lane_rank() + next * stride]);
        }
    }
    barrier();
    return fold;
}

// Merges the folds of each `count` neighbouring subgroups in the first of them, which has a lane for each.
Fold fold_subgroups(Fold fold, uint count) {
    if (gl_SubgroupInvocationID == 0) team_folds[gl_SubgroupID] = fold;
    barrier();
    Fold other = fold_start(~0u);
    bool gathers = gl_SubgroupID % count == 0;
    if (gathers && gl_SubgroupInvocationID < count) other = team_folds[gl_SubgroupID + gl_SubgroupInvocationID];
    barrier();
    if (gathers) fold = fold_subgroup(other);
    return fold;
}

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
    uint left = size / merged;
    if (merged == subgroup_lanes() && left > 2 && left <= merged) return fold_subgroups(fold, left);

    uint member = rank % run / stride;
    bool in_team = rank < WORKGROUP_SIZE / run * run;
    if (left > MOST_IN_ROUND) {
        uint reach = merged * MOST_IN_ROUND / 2;
        fold = fold_round(fold, in_team && member % reach == 0, merged, reach, size - member, stride);
        merged = reach;
    }
    return fold_round(fold, in_team && member == 0, merged, size, size, stride);
}

#endif
