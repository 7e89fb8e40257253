// The array of elements at binding 0, read one, two or four at a time.
#ifndef LANECRAFT_INPUT
#define LANECRAFT_INPUT
#include "element.glsl"

// The adjacent elements that a lane takes at once: 4 or 2 on a GPU, or 1 where the lanes themselves are the vector.
layout(constant_id = 1) const uint VECTOR = 4;

layout(binding = 0) readonly buffer Input { Stored elements[]; };
layout(binding = 0) readonly buffer InputByFours { Stored4 element_fours[]; };

Bits load_element(uint index) { return Bits(elements[index]); }

// The elements from `index * VECTOR` on, in the first VECTOR components.
Bits4 load_vector(uint index) {
    if (VECTOR == 1) return Bits4(load_element(index));
    if (VECTOR == 2) return Bits4(load_element(2 * index), load_element(2 * index + 1), 0, 0);
    return unpack_elements(element_fours[index]);
}

// The same, with zeros from element `end` on.
Bits4 load_vector_before(uint index, uint end) {
    Bits4 vector = Bits4(0);
    for (uint v = 0; v < VECTOR; v++) {
        if (index * VECTOR + v < end) vector[v] = load_element(index * VECTOR + v);
    }
    return vector;
}

#endif
