package dev.varve.planner.layout;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class KeySpreadTest {
    private static KeySpread spread(BiFunction<Integer, Integer, String> key) {
        Function<IntStream, List<byte[]>> keys = days -> days.boxed()
                .flatMap(day -> IntStream.range(100, 900)
                        .mapToObj(user -> key.apply(day, user).getBytes(StandardCharsets.UTF_8)))
                .toList();
        return KeySpread.of(keys.apply(IntStream.range(10, 40)), keys.apply(IntStream.of(40)), 8, List.of());
    }

    @Test
    void saltGrowsWithTheShareOfTheBusiestNode() {
        KeySpread byDay = spread((day, user) -> day + "#" + user);
        assertThat(byDay.shares()).endsWith(0.0, 1.0);
        assertThat(byDay.salt()).isEqualTo(8);
        assertThat(spread((day, user) -> (user < 500 ? "DE" : "IT") + "#" + day + "#" + user)
                        .salt())
                .isEqualTo(4);
        KeySpread byUser = spread((day, user) -> user + "#" + day);
        assertThat(byUser.shares()).containsOnly(0.125);
        assertThat(byUser.salt()).isZero();
    }

    @Test
    void noRowsNeedNoSalt() {
        assertThat(KeySpread.of(List.of(), List.of(), 3, List.of()).salt()).isZero();
    }
}
