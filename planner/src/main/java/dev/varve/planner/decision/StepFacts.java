package dev.varve.planner.decision;

import dev.varve.api.spi.Days;
import dev.varve.planner.state.Checkpoint;
import dev.varve.planner.state.Pin;
import java.util.List;
import java.util.Optional;

/**
 * What is known of a step without Spark.
 *
 * @param definition a fingerprint of all that decides its rows, its inputs aside
 * @param checks a fingerprint of its checks
 * @param laidOut whether its table has the layout that it wants
 * @param inputs for a recipe, its source, then its table of identities, then its lookups' tables
 */
public record StepFacts(
        String kind,
        String definition,
        String checks,
        TableFacts table,
        boolean laidOut,
        List<InputFacts> inputs,
        Request request) {
    public boolean hasItsDefinition() {
        return table.checkpoint()
                .filter(made -> made.kind().equals(kind) && made.definition().equals(definition))
                .isPresent();
    }

    /** Whether the table is as this very step last committed it. */
    public boolean isSealed() {
        return hasItsDefinition()
                && table.untouched()
                && table.checkpoint().orElseThrow().checks().equals(checks);
    }

    /** Whether a computed table and all its inputs are as they were at its last commit, and no rebuild is asked for. */
    public boolean isAsCommitted() {
        return isSealed()
                && laidOut
                && !request.rebuild()
                && !isUpstreamPending()
                && hasSameInputs()
                && table.result().map(Checkpoint.Result::repeatable).orElse(false)
                && table.pending().isEmpty();
    }

    public boolean hasSameInputs() {
        return inputs.stream()
                .allMatch(input -> hasSameRevision(input)
                        || (continues(input)
                                && pinned(input)
                                        .orElseThrow()
                                        .isStill(input.pin().orElseThrow())));
    }

    /** Whether an input is a temporary view with the revision that the table was last computed from. */
    public boolean hasSameRevision(InputFacts input) {
        Pin revision = input.beneath().get(input.name());
        return revision != null && pinned(input).equals(Optional.of(revision));
    }

    /** Whether this is a plan in which an input has yet to change, so that its rows cannot be looked at. */
    public boolean isUpstreamPending() {
        return inputs.stream().anyMatch(input -> input.coming().isPresent());
    }

    /** The version of an input that the table was last computed from. */
    public Optional<Pin> pinned(InputFacts input) {
        return table.result().flatMap(result -> result.source()
                .filter(source -> input.name().equals(inputs.get(0).name()))
                .or(() -> Optional.ofNullable(result.others().get(input.name()))));
    }

    /** Whether an input is the same table as at the last commit, in whichever version. */
    public boolean continues(InputFacts input) {
        return input.pin().isPresent()
                && pinned(input).map(Pin::id).equals(input.pin().map(Pin::id));
    }

    /** Why nothing of a computed table could be kept, whatever its inputs have done. */
    public Optional<String> causeToRebuild() {
        if (!table.exists()) {
            return Optional.of("the table is new");
        }
        if (request.rebuild()) {
            return Optional.of("a rebuild was asked for");
        }
        return hasItsDefinition() && table.result().isPresent()
                ? Optional.empty()
                : Optional.of("its definition changed");
    }

    /** These facts, had the table another checkpoint. */
    public StepFacts with(Checkpoint made) {
        TableFacts other = new TableFacts(
                table.name(), table.exists(), Optional.of(made), table.untouched(), table.layout(), table.allowsLoss());
        return new StepFacts(kind, definition, checks, other, laidOut, inputs, request);
    }

    public Checkpoint next(Days unfinished, Optional<Checkpoint.Result> result) {
        return Checkpoint.of(kind, definition, checks, unfinished, result)
                .withFromShards(inputs.stream().anyMatch(InputFacts::vouchesForEmptyDays));
    }
}
