// Copies records of FROM bytes to records of TO bytes, padded with zeros or cut.
//
// The first workgroups each write a tile of whole words, assembled from the aligned words that hold their bytes. Those
// would reach past the ends of the buffers, so the last workgroups write single bytes. On a CPU, longer records
// are copied one by one instead.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_8bit_storage : require
#include "include/lanes.glsl"

layout(constant_id = 1) const uint FROM = 3;
layout(constant_id = 2) const uint TO = 4;
// The first record starts at byte `4 * first_word + SKEW`.
layout(constant_id = 3) const uint SKEW = 0;
// An invocation writes VECTOR adjacent words, 1 or 4, in each of its ROUNDS; or else BYTE_ROUNDS bytes.
layout(constant_id = 4) const uint VECTOR = 4;
layout(constant_id = 5) const uint ROUNDS = 2;
layout(constant_id = 6) const uint BYTE_ROUNDS = 1;
// If not 0, a workgroup copies this many whole records, each of which keeps at least WORKGROUP_SIZE bytes.
layout(constant_id = 7) const uint RECORDS = 0;

layout(push_constant) uniform Arguments {
    uint first_word;
    // Four bytes of input must follow the last byte that these keep.
    uint tiles;
    uint output_size;
};

layout(binding = 0) readonly buffer Input { uint8_t input_bytes[]; };
layout(binding = 0) readonly buffer InputWords { uint input_words[]; };
layout(binding = 1) writeonly buffer Output { uint8_t output_bytes[]; };
layout(binding = 1) writeonly buffer OutputWords { uint output_words[]; };
layout(binding = 1) writeonly buffer OutputByFours { uvec4 output_fours[]; };

const uint KEPT = FROM < TO ? FROM : TO;
const uint TILE_WORDS = WORKGROUP_SIZE * ROUNDS * VECTOR;
// The most records that one word of output holds bytes of.
const uint RECORDS_IN_WORD = TO % 4 == 0 ? 1 : TO == 1 ? 4 : 2;
const bool ALIGNED = (FROM | TO | SKEW) % 4 == 0;

// The first `size` of the four bytes that lie `offset` bytes after word `base`, and zeros for the others.
uint read_bytes(uint base, uint offset, uint size) {
    uint word = input_words[base + offset / 4];
    if (ALIGNED) return size == 0 ? 0 : word;
    uint shift = offset % 4 * 8;
    word = word >> shift | input_words[base + offset / 4 + 1] << 1 << (31 - shift);
    return word & ~(~0u << 4 * size << 4 * size);
}

// The word at byte `position` of the output, counting from the record that starts SKEW bytes after word `base`.
uint assemble(uint base, uint position) {
    uint record = position / TO, within = position % TO;
    uint word = read_bytes(base, SKEW + record * FROM + min(within, KEPT - 1), min(KEPT - min(within, KEPT), 4));
    [[unroll]] for (uint next = 1; next < RECORDS_IN_WORD; next++) {
        uint filled = next * TO - within;
        bool reaches = filled < 4;
        uint offset = SKEW + (reaches ? record + next : record) * FROM;
        word |= read_bytes(base, offset, reaches ? min(KEPT, 4) : 0) << filled % 4 * 8;
    }
    return word;
}

void write_tile(uint tile) {
    // Four records span whole words on both sides. Where a tile does too, each lane's offsets are constants.
    bool periodic = TILE_WORDS % TO == 0;
    uint fours = periodic ? tile * (TILE_WORDS / TO) : tile * TILE_WORDS / TO;
    uint skipped = periodic ? 0 : tile * TILE_WORDS % TO;

    uvec4 vectors[ROUNDS];
    [[unroll]] for (uint round = 0; round < ROUNDS; round++) {
        uint word = skipped + (round * WORKGROUP_SIZE + gl_LocalInvocationID.x) * VECTOR;
        [[unroll]] for (uint v = 0; v < VECTOR; v++) {
            vectors[round][v] = assemble(first_word + fours * FROM, 4 * (word + v));
        }
    }
    [[unroll]] for (uint round = 0; round < ROUNDS; round++) {
        uint index = (tile * ROUNDS + round) * WORKGROUP_SIZE + gl_LocalInvocationID.x;
        if (VECTOR == 1) {
            output_words[index] = vectors[round].x;
        } else {
            output_fours[index] = vectors[round];
        }
    }
}

// Writes a byte an invocation, from byte `start` of the output on.
void write_bytes(uint start) {
    uint position = start + gl_LocalInvocationID.x, first = 4 * first_word + SKEW;
    if (TO >= WORKGROUP_SIZE && start % TO + WORKGROUP_SIZE <= KEPT) {
        // All of them lie within what one record keeps.
        uint source = first + start / TO * FROM + start % TO + gl_LocalInvocationID.x;
        output_bytes[position] = uint8_t(uint(input_bytes[source]));
        return;
    }
    if (position >= output_size) return;
    uint byte = 0;
    if (TO < WORKGROUP_SIZE) {
        if (position % TO < KEPT) byte = uint(input_bytes[first + position / TO * FROM + position % TO]);
    } else {
        // The bytes come from two records at most, and are adjacent in each, so a CPU needs no gather.
        uint record = first + start / TO * FROM, within = start % TO + gl_LocalInvocationID.x;
        if (within < KEPT) byte = uint(input_bytes[record + within]);
        if (within - TO < KEPT) byte = uint(input_bytes[record + FROM - TO + within]);
    }
    output_bytes[position] = uint8_t(byte);
}

// As memcpy does, this ends on a store that overlaps the one before, since a CPU cannot mask bytes.
void write_record(uint record) {
    uint source = 4 * first_word + SKEW + record * FROM + gl_LocalInvocationID.x;
    uint target = record * TO + gl_LocalInvocationID.x;
    for (uint end = TO; end > KEPT; end -= WORKGROUP_SIZE) output_bytes[target + end - WORKGROUP_SIZE] = uint8_t(0u);
    memoryBarrierBuffer();
    barrier();
    for (uint done = 0; done + WORKGROUP_SIZE < KEPT; done += WORKGROUP_SIZE) {
        output_bytes[target + done] = uint8_t(uint(input_bytes[source + done]));
    }
    memoryBarrierBuffer();
    barrier();
    output_bytes[target + KEPT - WORKGROUP_SIZE] = uint8_t(uint(input_bytes[source + KEPT - WORKGROUP_SIZE]));
}

void main() {
    uint number = workgroup_number();
    if (RECORDS != 0) {
        uint end = min((number + 1) * RECORDS, output_size / TO);
        for (uint record = number * RECORDS; record < end; record++) write_record(record);
        return;
    }
    if (number < tiles) {
        write_tile(number);
        return;
    }
    uint start = 4 * tiles * TILE_WORDS + (number - tiles) * BYTE_ROUNDS * WORKGROUP_SIZE;
    for (uint round = 0; round < BYTE_ROUNDS && start < output_size; round++, start += WORKGROUP_SIZE) {
        write_bytes(start);
    }
}
