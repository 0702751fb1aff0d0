package dev.varve.planner.job;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SharedReadsTest {
    private static final Map<String, String> USER = Map.of("user", "bigint");

    /** A file of ten bytes for each of some days. */
    private static SharedReads.Scan scan(String reader, String version, Map<String, String> columns, int from, int to) {
        return new SharedReads.Scan(
                reader,
                version,
                columns,
                IntStream.range(from, to).boxed().collect(Collectors.toMap(String::valueOf, day -> 10L)));
    }

    @Test
    void scansShareTheFilesThatAllOfThemRead() {
        List<SharedReads.Scan> scans = List.of(
                scan("a", "v1", USER, 0, 4),
                scan("b", "v1", Map.of("country", "string"), 1, 5),
                scan("c", "v1", USER, 0, 3));
        assertThat(SharedReads.of(scans, 20))
                .containsExactly(new SharedReads.Group(List.of("a", "b", "c"), Set.of("1", "2")));
        assertThat(SharedReads.of(scans, 21))
                .containsExactly(new SharedReads.Group(List.of("a", "b"), Set.of("1", "2", "3")));
        assertThat(SharedReads.of(scans, 31)).isEmpty();
    }

    @Test
    void anotherVersionOtherFieldsOrFewCommonDaysAreReadAlone() {
        SharedReads.Scan first = scan("a", "v1", Map.of("geo", "struct<city:string>"), 0, 10);
        for (SharedReads.Scan other : List.of(
                scan("b", "v2", USER, 0, 10),
                scan("b", "v1", Map.of("geo", "struct<country:string>"), 0, 10),
                scan("b", "v1", USER, 0, 4),
                scan("b", "v1", USER, 0, 21),
                scan("b", "v1", USER, 0, 0))) {
            assertThat(SharedReads.of(List.of(first, other), 0)).as("%s", other).isEmpty();
        }
    }

    @Test
    void manyScansMakeSeveralGroups() {
        assertThat(SharedReads.of(
                        IntStream.range(0, 6)
                                .mapToObj(i -> scan("t" + i, "v1", USER, 0, 1))
                                .toList(),
                        0))
                .extracting(SharedReads.Group::readers)
                .containsExactly(List.of("t0", "t1", "t2", "t3"), List.of("t4", "t5"));
    }
}
