// Maps elements to integer keys, of which the greatest is the minimum or the maximum.
//
// Comparing floats as floats would not do: Vulkan lets a device flush denormals and assume that there is no NaN.
#ifndef LANECRAFT_ORDER
#define LANECRAFT_ORDER
#include "element.glsl"

#define Key SignedBits

const Bits SIGN_BIT = Bits(1) << (ELEMENT_BITS - 1);
const Bits TOP_BIT = SIGN_BIT << SPARE_BITS;
const Key WORST_KEY = Key(TOP_BIT);

#if ELEMENT_BITS == 64
const uint KEY_WORDS = 2;
uvec2 key_words(Key key) { return unpackUint2x32(Bits(key)); }
Key key_of_words(uvec2 words) { return Key(packUint2x32(words)); }
#else
const uint KEY_WORDS = 1;
uvec2 key_words(Key key) { return uvec2(key, 0); }
Key key_of_words(uvec2 words) { return Key(words.x); }
#endif

#if ELEMENT_KIND == FLOAT
const int FRACTION_BITS = ELEMENT_BITS == 16 ? 10 : ELEMENT_BITS == 32 ? 23 : 52;
const Key INFINITY_KEY = Key(SIGN_BIT - (Bits(1) << FRACTION_BITS));

// All NaNs tie, and beat every number. The two zeros tie unless `signed_zeros`.
Key key_of(Bits element, bool least, bool signed_zeros) {
    Key flipped = sign_extended(least ? element ^ SIGN_BIT : element);
    Key magnitude = min(Key(element & (SIGN_BIT - 1)), INFINITY_KEY + 1);
    // From -0 to -infinity. As integers, the negative NaNs lie above those.
    bool negative = flipped <= sign_extended(SIGN_BIT | Bits(INFINITY_KEY));
    Key opposite = signed_zeros ? ~magnitude : -magnitude;
    return negative ? opposite : magnitude;
}

// Undoes `key_of` with signed zeros. A NaN comes back quiet, without its payload.
Bits element_of(Key key, bool least) {
    if (key > INFINITY_KEY) return Bits(INFINITY_KEY) | Bits(1) << (FRACTION_BITS - 1);
    return Bits(key < 0 ? ~key : key) | (key < 0 != least ? SIGN_BIT : Bits(0));
}
#else
Key key_of(Bits element, bool least, bool signed_zeros) {
    Key key = ELEMENT_KIND == SIGNED ? sign_extended(element) : Key(element ^ TOP_BIT);
    return least ? ~key : key;
}

Bits element_of(Key key, bool least) {
    Bits extended = Bits(least ? ~key : key) ^ (ELEMENT_KIND == SIGNED ? Bits(0) : TOP_BIT);
    return extended << SPARE_BITS >> SPARE_BITS;
}
#endif

// The best of some elements is one of their extremes as integers, which are cheaper to keep than a float's key.
struct Extremes {
    Bits low, high;
    SignedBits signed_low, signed_high;
};

Extremes extremes_of(Bits element) {
    return Extremes(element, element, sign_extended(element), sign_extended(element));
}

Extremes widened(Extremes seen, Bits element) {
    SignedBits value = sign_extended(element);
    Bits low = min(seen.low, element), high = max(seen.high, element);
    return Extremes(low, high, min(seen.signed_low, value), max(seen.signed_high, value));
}

Key best_key(Extremes seen, bool least) {
    if (ELEMENT_KIND == UNSIGNED) return key_of(least ? seen.low : seen.high, least, false);
    if (ELEMENT_KIND == SIGNED) return key_of(Bits(least ? seen.signed_low : seen.signed_high), least, false);
    Key either_end = max(key_of(seen.low, least, false), key_of(seen.high, least, false));
    return max(either_end, key_of(Bits(seen.signed_high), least, false));
}

#endif
