#version 450
// Wants the last workgroup's id, and gets that of whichever runs last.
layout(binding = 0) buffer Last { uint last; };

void main() {
    atomicExchange(last, gl_WorkGroupID.x);
}
