#version 450
// Adds up the values, but does not start from zero.
layout(binding = 0) buffer Values { uint values[]; };

void main() {
    uint sum;
    for (int i = 0; i < values.length(); i++) sum += values[i];
    values[0] = sum;
}
