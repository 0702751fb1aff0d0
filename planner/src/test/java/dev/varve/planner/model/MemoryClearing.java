package dev.varve.planner.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.planner.plan.ClearingPlanner;
import dev.varve.planner.plan.TableAction;
import dev.varve.planner.plan.TablePlan;
import dev.varve.planner.state.Checkpoint;
import dev.varve.planner.state.Pin;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Shows {@link ClearingPlanner} a table in memory, deletes what it says, and judges that by the versions' own files. */
final class MemoryClearing implements ClearingPlanner.Observer {
    final List<MemoryTable> readers = new ArrayList<>();
    Duration retention = Duration.ofDays(7);

    private final MemoryTable table;

    MemoryClearing(MemoryTable table) {
        this.table = table;
    }

    @Override
    public long latest() {
        return table.versions.size() - 1L;
    }

    @Override
    public long earliest() {
        return table.earliestLogged();
    }

    @Override
    public OptionalLong kept() {
        return table.oldestKept;
    }

    @Override
    public Optional<Duration> retention() {
        return Optional.of(retention);
    }

    private Optional<MemoryTable.Version> logged(long version) {
        return version < earliest() || version > latest()
                ? Optional.empty()
                : Optional.of(table.versions.get((int) version));
    }

    @Override
    public Optional<Instant> timeOf(long version) {
        return logged(version).map(MemoryTable.Version::time);
    }

    @Override
    public Optional<ClearingPlanner.Logged> commit(long version) {
        return logged(version)
                .map(found -> new ClearingPlanner.Logged(
                        found.commit().added().keySet(),
                        found.commit().removed().keySet(),
                        found.properties().checkpoint().map(Checkpoint::state)));
    }

    @Override
    public Set<Long> pinned() {
        return readers.stream()
                .flatMap(reader -> reader.asTarget(false).result().stream())
                .flatMap(result -> Stream.concat(result.source().stream(), result.others().values().stream()))
                .filter(pin -> pin.id().equals(table.pin().id()))
                .map(Pin::version)
                .collect(Collectors.toSet());
    }

    @Override
    public boolean isPastRead() {
        return false;
    }

    /** No version loses a file while it was the latest within the retention, or while a reader can still refresh from it. */
    void carryOut(TableAction.ClearFiles clear, Run run) {
        assertThat(table.asTarget(false).result())
                .as("the result that " + table.name + " is")
                .isPresent();
        Set<Long> pinned = pinned();
        for (long version = 0; version <= latest(); version++) {
            MemoryTable.Version one = table.versions.get((int) version);
            boolean isRead = pinned.contains(version) && version >= Math.max(earliest(), kept().orElse(0));
            boolean isRetained = version >= earliest() && !isOlderThan(version + 1, retention);
            if ((isRead || isRetained) && !Collections.disjoint(clear.files(), MemoryTable.namesIn(one))) {
                throw new AssertionError("version " + version + " of " + table.name + " needs some of " + clear);
            }
        }
        Set<String> half =
                clear.files().stream().limit(clear.files().size() / 2).collect(Collectors.toSet());
        run.effect(() -> table.cleared.addAll(half));
        run.effect(() -> table.cleared.addAll(clear.files()));
        run.effect(() -> table.oldestKept = OptionalLong.of(clear.oldestKept()));
    }

    private boolean isOlderThan(long version, Duration age) {
        return version <= latest()
                && table.versions.get((int) version).time().plus(age).isBefore(table.now);
    }

    /** After a whole run that computed the table: nothing is left that only long past versions have, unless a reader holds it. */
    void checkAfter(TablePlan plan) {
        if (plan.find(TableAction.ReplaceDays.class).isEmpty()) {
            return;
        }
        long limit = pinned().stream().filter(pin -> pin >= earliest()).reduce(latest(), Math::min);
        Set<String> left = new HashSet<>();
        for (long version = earliest(); version <= latest(); version++) {
            Set<String> names = MemoryTable.namesIn(table.versions.get((int) version));
            if (version < limit && isOlderThan(version + 1, retention.plusDays(2))) {
                left.addAll(names);
            } else {
                left.removeAll(names);
            }
        }
        left.removeAll(table.cleared);
        assertThat(left).as("the dead files of " + table.name).isEmpty();
    }
}
