package dev.varve.runtime.observe.source;

import dev.varve.planner.decision.ChangeLog;
import dev.varve.planner.decision.LogObserver;
import dev.varve.planner.state.DayIndex;
import dev.varve.planner.state.Pin;
import dev.varve.runtime.observe.store.Checkpoints;
import dev.varve.runtime.observe.store.CommitNote;
import dev.varve.runtime.observe.table.Target;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Reads the logs of a step's inputs and of its own table, for its planner. */
public abstract class InputLogs implements LogObserver {
    protected final Target target;

    protected InputLogs(Target target) {
        this.target = target;
    }

    protected abstract List<Source> inputs();

    @Override
    public Optional<ChangeLog> log(String input, Pin since) {
        Optional<ChangeLog> log = inputs().stream()
                .filter(source -> source.name().equals(input))
                .flatMap(source -> source.table().stream())
                .findFirst()
                .flatMap(table ->
                        Checkpoints.log(target.session().spark(), table, since, column -> reads(input, column)));
        if (log.stream().flatMap(found -> found.commits().stream()).anyMatch(CommitNote::changesColumns)) {
            target.noteChangedColumns();
        }
        return log;
    }

    /** Whether a column of an input's Delta table, named in lower case, can make any difference to the step's rows. */
    protected abstract boolean reads(String input, String column);

    @Override
    public Optional<String> foreignWrites() {
        return target.foreignWrites();
    }

    /** In a plan, a source that has yet to change may lack the columns that date it. What is known of its files must then do. */
    protected static DayIndex fileDays(DayIndex known, UnaryOperator<DayIndex> observe, boolean upstreamPending) {
        try {
            return observe.apply(known);
        } catch (Exception lacksComingColumns) {
            if (!upstreamPending) {
                throw lacksComingColumns;
            }
            return known.where(file -> !file.hasExpired());
        }
    }
}
