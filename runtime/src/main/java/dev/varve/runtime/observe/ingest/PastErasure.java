package dev.varve.runtime.observe.ingest;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Place;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.planner.migration.Erased;
import dev.varve.runtime.observe.protect.Keyset;
import dev.varve.runtime.observe.protect.ProtectedColumns;
import dev.varve.runtime.observe.protect.Protector;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.store.Checkpoints;
import dev.varve.runtime.observe.table.Target;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Applies to a past version of a table the rules of erasure that its latest version obeys. It writes nothing. */
public final class PastErasure {
    /** Looks at the past version. */
    public final ErasureInspector inspector;

    /** What the latest version has erased. */
    public final Erased known;

    /** The fingerprint of the requests, if both versions are known to be free of the same ones; else empty text. */
    public final String shared;

    private final Optional<IngestState> state;
    private final Target latest;
    private final TableVersion past;

    private PastErasure(Sources sources, Target latest, TableVersion past, IngestState state, ErasureRules rules) {
        Requests requests = new Requests(sources, rules, Place.NOWHERE);
        Target then = latest.at(past);
        this.latest = latest;
        this.past = past;
        this.state = Optional.of(state);
        this.inspector = new ErasureInspector(then, protectorOf(sources, rules, past), requests);
        this.known = state.erased().orElse(Erased.NOTHING);
        boolean same = then.facts().untouched()
                && IngestState.of(then)
                        .flatMap(IngestState::erased)
                        .map(Erased::requests)
                        .equals(Optional.of(known.requests()));
        this.shared = same ? known.requests() : "";
    }

    /** Nothing, if the table obeys no rules. */
    public static Optional<PastErasure> of(Sources sources, Target latest, TableVersion past) {
        return IngestState.of(latest)
                .flatMap(state -> state.rules().map(rules -> new PastErasure(sources, latest, past, state, rules)));
    }

    /** The past version's files that hold requested rows, each with their number. Throws as {@link #guard} does. */
    public Map<DataFile, Long> search() {
        if (!shared.isEmpty()) {
            return Map.of();
        }
        guard();
        return inspector.search();
    }

    /** Throws if the rules could not be applied to the past version, or may no longer name all who were erased. */
    public void guard() {
        Requests requests = inspector.requests();
        ErasureRules rules = requests.stated();
        Protector protector = inspector.protector();
        String unapplied =
                "version " + past.version() + " of " + latest.name() + " may have rows that were erased since, and ";
        if (!protector.hasItsKeyset()) {
            throw ErrorCode.BAD_SETUP.failure(
                    unapplied + "finding them needs its keyset", "set the variable that its keysetEnv names");
        }
        boolean plainKeys = rules.keys().stream().flatMap(List::stream).allMatch(key -> key.name()
                .matches("[\\w.]+"));
        if (Checkpoints.of(past).isEmpty()
                || (!plainKeys && !rules.zone().equals(latest.run().zone().getId()))) {
            throw ErrorCode.WOULD_LOSE_DATA.failure(
                    unapplied + "only its job can find them",
                    "copy that version to another table, or run the job with --rebuild");
        }
        requests.check(protector.open(inspector.target().read(List.of())));
        if (!latest.allowsLoss() && !known.marked().isEmpty() && (known.isDoubted() || mayHaveLostOne(requests))) {
            Protector now =
                    protectorOf(requests.sources(), rules, latest.table().orElseThrow());
            if (new ErasureInspector(latest, now, requests)
                    .hasStrangers(protector.open(inspector.target().read(past.files())))) {
                throw ErrorCode.NOT_ERASED.failure(
                        unapplied + "the requests may no longer name them",
                        "put back every request that was carried out, and run the job; or, to restore it all the same, give --allow-loss "
                                + latest.name());
            }
        }
    }

    private boolean mayHaveLostOne(Requests requests) {
        return requests.facts(state).isDue() && requests.withdrawn(state.orElseThrow());
    }

    private static Protector protectorOf(Sources sources, ErasureRules rules, TableVersion table) {
        ProtectedColumns columns = ProtectedColumns.of(table);
        Stream<Keyset> keysets = rules.keysetsIn(sources.catalog().storage());
        return new Protector(
                keysets.filter(keyset -> keyset.id().equals(columns.keyset())).findFirst(), columns);
    }
}
