package dev.varve.runtime.execute.diff;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import dev.varve.api.Ingest;
import dev.varve.api.error.VarveException;
import dev.varve.api.report.Difference;
import dev.varve.api.spi.Assertion;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.MoreLists;
import dev.varve.api.spi.TableName;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.storage.Scratch;
import dev.varve.runtime.execute.JobTable;
import dev.varve.runtime.observe.ingest.IngestState;
import dev.varve.runtime.observe.ingest.IngestStep;
import dev.varve.runtime.observe.protect.ProtectedColumns;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.store.Catalog;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.report.Outcome;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Has a job's tables with work replaced by copies, and compares those with the tables once the work is done. Closing it deletes them. */
public final class JobDiff implements AutoCloseable {
    /** Tells the tables of a dated name apart. */
    private static final String TABLE = "_table";

    private final Sources sources;
    private final Catalog catalog;
    private final Set<String> copied = new HashSet<>();
    private final Map<String, Side> views = new HashMap<>();
    private Optional<Scratch> scratch = Optional.empty();
    private boolean erases;

    public JobDiff(Sources sources) {
        this.sources = sources;
        this.catalog = sources.catalog();
    }

    /** From now on the run finds copies of these. With none, it needs no Spark. */
    public void copy(List<JobTable> due) {
        if (due.isEmpty()) {
            return;
        }
        List<Target> targets = due.stream().map(JobTable::target).toList();
        targets.forEach(target -> copied.add(target.name()));
        erases = due.stream().anyMatch(table -> hasRequestsDue(table, targets));
        Sources standing = new Sources(catalog.standing(), sources.run());
        targets.stream()
                .map(Target::name)
                .filter(name -> standing.views().stored(name).isPresent())
                .forEach(name -> noteView(standing, name));

        scratch = Optional.of(catalog.scratch());
        catalog.workOnCopies(
                scratch.get().folder(),
                targets.stream().map(Target::location).collect(Collectors.toSet()),
                targets.stream().filter(Target::isSharded).map(Target::name).toList());
    }

    /** Whether a table has yet to obey its requests for erasure, or those may change with one of the {@code written} tables. */
    private static boolean hasRequestsDue(JobTable table, List<Target> written) {
        if (!(table.step() instanceof IngestStep step) || step.requests.isEmpty()) {
            return false;
        }
        try {
            return written.stream().anyMatch(target -> step.inputs().stream().anyMatch(target::isReadBy))
                    || step.requests.facts(IngestState.of(step.target())).isDue();
        } catch (VarveException unreadable) {
            // The check meets the failure again, and reports it.
            return true;
        }
    }

    /** A view has no versions, so it is bound now to the tables as they are. */
    private void noteView(Sources standing, String name) {
        try {
            views.put(name, Side.of(standing, name));
        } catch (VarveException unreadable) {
            // It has no rows now, so all that it gets are added.
        }
    }

    public boolean isCopied(JobTable table) {
        return copied.contains(table.target().name());
    }

    /** Rows that an erasure removes or changes, in any table, are those of the people who asked for it. */
    public boolean mayShowRows(Collection<JobTable> tables) {
        return !erases && !changesProtection(tables);
    }

    /** Whether any table comes to protect other columns. Rows from before may then have clear values, under any name. */
    private boolean changesProtection(Collection<JobTable> tables) {
        return tables.stream()
                .filter(table -> isCopied(table) && table.definition() instanceof Ingest)
                .anyMatch(table -> catalog.standing(nameOf(table))
                        .filter(was -> !ProtectedColumns.of(was)
                                .columns()
                                .equals(table.target()
                                        .table()
                                        .map(ProtectedColumns::of)
                                        .orElse(ProtectedColumns.NONE)
                                        .columns()))
                        .isPresent());
    }

    private static String nameOf(JobTable table) {
        return TableName.of(table.target().name()).table();
    }

    /** Reports how a table differs from its copy. */
    public void compare(JobTable table, boolean showsRows, Outcome outcome) {
        List<Change> changes = isCopied(table) ? changesOf(table) : List.of();
        if (changes.isEmpty()) {
            outcome.differs(Difference.NONE, List.of());
            return;
        }
        table.target().reached("comparing");
        Predicate<String> hidden = column -> !showsRows || changes.stream().anyMatch(change -> change.hides(column));
        boolean dated = table.target().isSharded();
        List<List<String>> keys = keysOf(table)
                .map(key -> dated ? MoreLists.prepend(TABLE, key) : key)
                .toList();
        RowDiff rows =
                new RowDiff(union(changes, dated, Change::before), union(changes, dated, Change::after), keys, hidden);
        DiffText.report(rows.find(), catalog.session().spark(), outcome);
    }

    /** One table or view. A new one has no side before. */
    private record Change(Optional<Side> was, Side now) {
        Dataset<Row> before() {
            return was.map(side -> side.rowsBeside(now))
                    .orElseGet(() -> now.rows().limit(0));
        }

        Dataset<Row> after() {
            return was.map(now::rowsBeside).orElseGet(now::rows);
        }

        boolean hides(String column) {
            return now.hides(column) || was.filter(side -> side.hides(column)).isPresent();
        }
    }

    private List<Change> changesOf(JobTable table) {
        String name = nameOf(table);
        if (sources.views().stored(name).isPresent()) {
            return List.of(new Change(Optional.ofNullable(views.get(name)), Side.of(sources, name)));
        }
        List<Change> changes = new ArrayList<>();
        for (String one : table.target().isSharded() ? catalog.copiedDays(name) : List.of(name)) {
            Optional<TableVersion> was = catalog.standing(one);
            Optional<TableVersion> now = catalog.pin(catalog.locate(one));
            if (now.isPresent() && was.filter(old -> isSame(old, now.get())).isEmpty()) {
                changes.add(new Change(was.map(old -> Side.of(sources, one, old)), Side.of(sources, one, now.get())));
            }
        }
        return changes;
    }

    private static boolean isSame(TableVersion was, TableVersion now) {
        return was.id().equals(now.id())
                && DataFile.fingerprint(was.files()).equals(DataFile.fingerprint(now.files()))
                && was.schema().catalogString().equals(now.schema().catalogString());
    }

    private static Dataset<Row> union(List<Change> changes, boolean dated, Function<Change, Dataset<Row>> side) {
        if (changes.size() > 1) {
            int half = changes.size() / 2;
            return union(changes.subList(0, half), dated, side)
                    .unionByName(union(changes.subList(half, changes.size()), dated, side), true);
        }
        Dataset<Row> rows = side.apply(changes.get(0));
        return dated ? rows.select(lit(changes.get(0).now().source().name()).as(TABLE), col("*")) : rows;
    }

    /** The step's own key, and then those of its checks. */
    private static Stream<List<String>> keysOf(JobTable table) {
        Stream<List<String>> unique = table.definition().settings().get(Keys.CHECKS).stream()
                .map(Assertion::demand)
                .filter(Assertion.Unique.class::isInstance)
                .map(check -> ((Assertion.Unique) check).columns());
        return Stream.concat(table.step().key().stream(), unique);
    }

    @Override
    public void close() {
        scratch.ifPresent(Scratch::close);
    }
}
