package dev.varve.runtime.report;

import dev.varve.api.error.VarveException;
import dev.varve.api.report.Action;
import dev.varve.api.report.Cost;
import dev.varve.api.report.DayRange;
import dev.varve.api.report.Difference;
import dev.varve.api.report.PlannedAction;
import dev.varve.api.report.VersionRange;
import dev.varve.api.spi.Days;
import dev.varve.planner.decision.Decision;
import dev.varve.planner.plan.TableAction;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** A table's report while work on the table goes on. */
public final class Outcome {
    private final String table;
    private final Set<String> warnings = new LinkedHashSet<>();
    private final List<String> details = new ArrayList<>();
    private final List<VarveException> undelivered = new ArrayList<>();
    private final List<PlannedAction> actions = new ArrayList<>();
    private Action action = Action.UNCHANGED;
    private String reason = "";
    private Days replaced = Days.NONE;
    private Optional<VersionRange> versions = Optional.empty();
    private long rowsWritten;
    private long bytesRead;
    private long nanos;
    private Optional<Cost> cost = Optional.empty();
    private Optional<Difference> difference = Optional.empty();
    private Optional<String> upkeep = Optional.empty();

    public Outcome(String table) {
        this.table = table;
    }

    public void decide(Action action, String reason) {
        this.action = action;
        this.reason = reason;
    }

    /** Reports a decision, or throws if it is a refusal. */
    public void decide(Decision<?> decision) {
        decide(decision.verdict());
    }

    public void decide(Decision.Verdict verdict) {
        decide(verdict.action(), verdict.reason());
        warnings.addAll(verdict.warnings());
    }

    /** Lists an action that is taken, or that a run would take. */
    public void list(TableAction action) {
        actions.add(new PlannedAction(action.kind(), ranges(action.days()), action.names()));
    }

    /** Says how rows change: as the reason, or beside it if there is one. */
    public void changed(String how) {
        if (action == Action.UNCHANGED) {
            decide(Action.REFRESHED, how);
        } else {
            detail(how);
        }
    }

    /** Says that the table was written even if no row changed. */
    public void amended(String reason) {
        upkeep = Optional.of(reason);
    }

    /** Says what a plan would read. */
    public void cost(Cost cost) {
        read(cost.bytes());
        this.cost = Optional.of(CostRecord.of(cost));
    }

    public Action action() {
        return action;
    }

    public String reason() {
        return reason;
    }

    /** The days must have a first and a last. */
    public void replaced(Days days) {
        replaced = replaced.union(days);
    }

    /** Says which versions some work found and left. */
    public void went(Optional<Long> before, long after) {
        if (!before.equals(Optional.of(after))) {
            versions = Optional.of(
                    new VersionRange(versions.map(VersionRange::before).orElse(before), after));
        }
    }

    public void wrote(long rows) {
        rowsWritten += rows;
    }

    public void read(long bytes) {
        bytesRead += bytes;
    }

    public void took(long nanos) {
        this.nanos += nanos;
    }

    public void warn(String warning) {
        warnings.add(warning);
    }

    /** A destination's failure, which fails the run and leaves the table as good as it is. */
    public void undelivered(VarveException failure) {
        undelivered.add(failure);
        warn("a destination is not up to date: " + failure.problem());
    }

    /** Gives each such failure once. */
    public List<VarveException> takeUndelivered() {
        List<VarveException> taken = List.copyOf(undelivered);
        undelivered.clear();
        return taken;
    }

    public void detail(String detail) {
        details.add(detail);
    }

    /** Says how the table would differ, in place of what was said of the work on its copy. */
    public void differs(Difference found, List<String> lines) {
        difference = Optional.of(found);
        details.clear();
        details.addAll(lines);
    }

    public TableRecord record() {
        Optional<String> instead = upkeep.filter(unused -> action == Action.UNCHANGED);
        return new TableRecord(
                table,
                instead.isPresent() ? Action.REFRESHED : action,
                instead.orElse(reason),
                List.copyOf(actions),
                ranges(replaced),
                versions,
                rowsWritten,
                bytesRead,
                nanos / 1_000_000,
                cost,
                difference,
                List.copyOf(warnings),
                List.copyOf(details));
    }

    private static List<DayRange> ranges(Days days) {
        return days.spans().stream()
                .map(span -> new DayRange(Days.date(span.first()), Days.date(span.last())))
                .toList();
    }
}
