package dev.varve.runtime.kernel;

import org.apache.datasketches.hll.HllSketch;
import org.apache.datasketches.hll.TgtHllType;
import org.apache.datasketches.hll.Union;

/** HyperLogLog sketches that Spark's own functions can merge. One is a single hash, a sketch's bytes, or a union that is being filled. */
final class Sketches {
    private Sketches() {}

    /** It may change its first argument. */
    static Union merge(Object one, Object other) {
        return add(open(one), other);
    }

    static byte[] bytes(Object sketch) {
        return sketch instanceof byte[] bytes
                ? bytes
                : open(sketch).getResult(TgtHllType.HLL_8).toCompactByteArray();
    }

    private static Union open(Object sketch) {
        return sketch instanceof Union union ? union : add(new Union(HllSketch.DEFAULT_LG_K), sketch);
    }

    private static Union add(Union union, Object sketch) {
        if (sketch instanceof Long hash) {
            union.update(hash.longValue());
        } else {
            union.update(HllSketch.heapify(bytes(sketch)));
        }
        return union;
    }
}
