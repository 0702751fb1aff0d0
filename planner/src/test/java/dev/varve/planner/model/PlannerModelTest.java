package dev.varve.planner.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Drives the planners through random histories of tables in memory, and compares each run's tables with naive rebuilds.
 * {@code -Dvarve.plannerSteps} says how many steps to take, and {@code -Dvarve.seed} with which history to begin.
 */
class PlannerModelTest {
    private static final long STEPS = Long.getLong("varve.plannerSteps", 75_000);

    @Test
    void everyRunLeavesTablesThatEqualTheirRebuild() {

        long first = Long.getLong("varve.seed", 0);
        long end = first;
        for (long steps = 0; steps < STEPS; end++) {
            steps += World.history(startOf(end)).size();
        }
        // In short stretches, so that an early failure ends the search.
        for (long from = first; from < end; from += 32) {
            LongStream.range(from, Math.min(end, from + 32))
                    .parallel()
                    .filter(seed ->
                            failure(startOf(seed), World.history(startOf(seed))).isPresent())
                    .findFirst()
                    .ifPresent(PlannerModelTest::fail);
        }
    }

    private static void fail(long seed) {
        long start = startOf(seed);
        List<World.Step> history =
                shrunk(World.history(start), part -> failure(start, part).isPresent());
        throw new AssertionError(
                "seed " + seed + ":\n" + failure(start, history).orElseThrow());
    }

    @Test
    void rowsThatABackfillLeavesAfterTheAsOfDayDoNotMoveThatOfAReader() {
        // Few histories have these two steps in a row, so the default ones would not show it.
        for (long seed = 0; seed < 300; seed++) {
            List<World.Step> history = List.of(
                    new World.Step(World.Kind.AS_OF, (int) seed), new World.Step(World.Kind.BACKFILL, (int) ~seed));
            assertThat(failure(startOf(seed), history)).isEmpty();
        }
    }

    @Test
    void noWarehouseOrJobTakesAnothersAndNoneIsRefusedItsOwn() {
        assertThat(OwnershipModel.play(Long.getLong("varve.seed", 0), (int) (STEPS / 40)))
                .containsOnlyKeys("own", "moved", "copy refused", "other warehouse refused", "other job refused");
    }

    @Test
    void nobodyComesBackAndAPurgeNamesEveryPlaceThatHoldsThem() {
        long first = Long.getLong("varve.seed", 0);
        assertThat(LongStream.range(first, first + STEPS / 600)
                        .parallel()
                        .mapToObj(ErasureWorld::failure)
                        .flatMap(Optional::stream)
                        .findFirst())
                .isEmpty();
    }

    @Test
    void aLatestOrAHistoryEqualsAReplayOfAllItsShards() {
        long first = Long.getLong("varve.seed", 0);
        assertThat(LongStream.range(first, first + STEPS / 100)
                        .parallel()
                        .mapToObj(KeyedWorld::play)
                        .flatMap(Set::stream)
                        .distinct())
                .containsExactlyInAnyOrder(
                        "Nothing[]",
                        "Whole",
                        "Changes[replays=false]",
                        "Changes[replays=true]",
                        "Snapshots[rewinds=false]",
                        "Snapshots[rewinds=true]",
                        "tie",
                        "refused");
    }

    @Test
    void anAttributionFollowsItsConversionsAndItsTouches() {
        long first = Long.getLong("varve.seed", 0);
        assertThat(LongStream.range(first, first + STEPS / 750)
                        .parallel()
                        .mapToObj(AttributionWorld::play)
                        .flatMap(Set::stream)
                        .distinct())
                .contains("BUILT", "REFRESHED", "UNCHANGED", "REFRESHED without expired touches", "refused");
    }

    private static long startOf(long seed) {
        return new SplittableRandom(seed).nextLong();
    }

    @Test
    void aFailureShrinksToTheStepsThatCauseIt() {
        List<Integer> numbers = IntStream.range(0, 60).boxed().toList();
        assertThat(shrunk(numbers, part -> part.contains(7) && part.contains(41)))
                .containsExactly(7, 41);
    }

    /** The story of a history up to its failure, if it has one. */
    private static Optional<String> failure(long seed, List<World.Step> history) {
        World world = new World(seed);
        try {
            history.forEach(world::apply);
            return Optional.empty();
        } catch (AssertionError | RuntimeException e) {
            return Optional.of(String.join("\n", world.story) + "\n" + e
                    + (e instanceof AssertionError
                            ? ""
                            : " at " + Stream.of(e.getStackTrace()).limit(8).toList()));
        }
    }

    /** Leaves out ever shorter stretches while the rest still fails. */
    private static <T> List<T> shrunk(List<T> history, Predicate<List<T>> fails) {
        for (int length = history.size() / 2; length > 0; length /= 2) {
            for (int from = 0; from + length <= history.size(); from += length) {
                List<T> rest = new ArrayList<>(history);
                rest.subList(from, from + length).clear();
                if (fails.test(rest)) {
                    return shrunk(rest, fails);
                }
            }
        }
        return history;
    }
}
