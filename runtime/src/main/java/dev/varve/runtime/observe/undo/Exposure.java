package dev.varve.runtime.observe.undo;

import dev.varve.api.spi.Words;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.planner.state.Checkpoint;
import dev.varve.planner.state.Pin;
import dev.varve.runtime.observe.ingest.IngestState;
import dev.varve.runtime.observe.ingest.PastErasure;
import dev.varve.runtime.observe.protect.ProtectedColumns;
import dev.varve.runtime.observe.table.Target;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds whether a past version of a table may hold rows that have since been erased, or values that have since been protected. */
final class Exposure {
    private final KnownTables tables;
    private final Map<List<Object>, Optional<String>> known = new HashMap<>();

    Exposure(KnownTables tables) {
        this.tables = tables;
    }

    /** What a rollback to this version would bring back. Rows that the table's own rules take out do not count. */
    Optional<String> ofRollback(Target latest, TableVersion past) {
        return clearValues(latest, Optional.of(past)).or(() -> inherited(latest, Optional.of(past)));
    }

    /** Without the version, any may be meant. */
    private Optional<String> of(Target latest, Optional<TableVersion> past) {
        List<Object> key = List.of(latest.name(), past.map(TableVersion::version));
        Optional<String> found = known.get(key);
        if (found == null) {
            known.put(key, Optional.empty());
            found = clearValues(latest, past).or(() -> erasedRows(latest, past)).or(() -> inherited(latest, past));
            known.put(key, found);
        }
        return found;
    }

    private static Optional<String> clearValues(Target latest, Optional<TableVersion> past) {
        ProtectedColumns now = latest.table().map(ProtectedColumns::of).orElse(ProtectedColumns.NONE);
        List<String> clear = now.clearIn(past.map(ProtectedColumns::of).orElse(ProtectedColumns.NONE));

        return clear.isEmpty()
                ? Optional.empty()
                : Optional.of("clear values of " + Words.some(clear) + ", which " + latest.name() + " now protects");
    }

    private Optional<String> erasedRows(Target latest, Optional<TableVersion> past) {
        return tables.erases(latest) && mayHoldErasedRows(latest, past)
                ? Optional.of("rows that were erased from " + latest.name())
                : Optional.empty();
    }

    private boolean mayHoldErasedRows(Target latest, Optional<TableVersion> past) {
        try {
            if (past.isEmpty()) {
                return IngestState.of(latest)
                        .flatMap(IngestState::erased)
                        .filter(erased -> !erased.marked().isEmpty())
                        .isPresent();
            }
            return past.get().version() != latest.table().orElseThrow().version()
                    && PastErasure.of(tables.sources, latest, past.get())
                            .filter(erasure -> !erasure.search().isEmpty())
                            .isPresent();
        } catch (Exception cannotBeSearched) {
            return true;
        }
    }

    /** A result holds what the versions that it was computed from held. Where its pins do not tell those, any version counts. */
    private Optional<String> inherited(Target latest, Optional<TableVersion> past) {
        Target then = past.map(latest::at).orElse(latest);
        boolean ingested = then.checkpoint()
                .filter(own -> List.of(Checkpoint.MIGRATE, Checkpoint.LOAD).contains(own.stepKind()))
                .isPresent();
        if (tables.roots().isEmpty() || ingested) {
            return Optional.empty();
        }
        List<Pin> pins = KnownTables.pinsOf(then);
        // The days that a backfill left pending are of older versions than it has pinned.
        boolean exact = past.isPresent()
                && then.facts().pending().isEmpty()
                && !pins.isEmpty()
                && pins.stream().allMatch(pin -> tables.pinnedBy(pin).isPresent());
        for (Pin pin : pins) {
            Optional<String> found = tables.pinnedBy(pin)
                    .flatMap(input ->
                            of(input, exact ? input.table().orElseThrow().past(pin.version()) : Optional.empty()));
            if (found.isPresent()) {
                return found;
            }
        }
        return tables.roots().stream()
                .filter(root -> !exact && tables.reaches(root, latest))
                .flatMap(root -> of(root, Optional.empty()).stream())
                .findFirst();
    }
}
