#version 450
// A softmax of two scores, which overflows since it does not subtract the larger.
layout(binding = 0) buffer Scores { vec2 scores; };

void main() {
    vec2 weights = exp(scores);
    scores = weights / (weights.x + weights.y);
}
