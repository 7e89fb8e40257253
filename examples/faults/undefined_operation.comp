#version 450
// Makes a mask of so many bits, but not of 32.
layout(binding = 0) buffer Bits { uint bits; };

void main() {
    bits = (1u << bits) - 1;
}
