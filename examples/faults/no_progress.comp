#version 450
// Counts down by two, and sticks at one.
layout(binding = 0) buffer Count { uint count; };

void main() {
    uint left = count;
    while (left != 0) left = max(left, 3) - 2;
    count = left;
}
