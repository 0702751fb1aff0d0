package dev.varve.api.spi;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.BitSet;
import java.util.Map;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DaysTest {
    private static BitSet bits(Days days) {
        BitSet bits = new BitSet();
        IntStream.range(0, 40).filter(days::contains).forEach(bits::set);
        return bits;
    }

    private static Days random(Random random) {
        return Days.unionOf(
                random.ints(4, 0, 30).mapToObj(first -> Days.between(first, first + random.nextInt(-1, 8))));
    }

    @Test
    void itsAlgebraIsThatOfSets() {
        Random random = new Random(1);
        for (int round = 0; round < 500; round++) {
            Days one = random(random);
            Days other = random(random);
            Map.<BiConsumer<BitSet, BitSet>, Days>of(
                            BitSet::or,
                            one.union(other),
                            BitSet::and,
                            one.intersect(other),
                            BitSet::andNot,
                            one.minus(other))
                    .forEach((operation, result) -> {
                        BitSet expected = bits(one);
                        operation.accept(expected, bits(other));
                        assertThat(result)
                                .isEqualTo(Days.unionOf(expected.stream().mapToObj(Days::of)));
                    });
        }
    }
}
