package dev.varve.runtime.recipe;

import dev.varve.api.Grain;
import dev.varve.api.Recipe;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Words;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.DeltaTables;
import dev.varve.connectors.storage.Fingerprint;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.algebra.Spread;
import dev.varve.planner.algebra.Sql;
import dev.varve.planner.lowering.Lowering;
import dev.varve.planner.lowering.Timing;
import dev.varve.planner.time.Horizon;
import dev.varve.runtime.compile.Compilation;
import dev.varve.runtime.compile.Past;
import dev.varve.runtime.ingest.MissingColumns;
import dev.varve.runtime.run.Workspace;
import dev.varve.runtime.sql.Fragments;
import dev.varve.runtime.sql.Periods;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;

/** A recipe with its source: lowered, and with all its SQL checked. */
final class BoundRecipe {
    final Source source;
    final Plan plan;
    final Fragments fragments;
    final Optional<Fragments.Typed> time;

    private final Workspace workspace;
    private final Set<DataFile> opened = new HashSet<>();
    private String inputs = "";

    BoundRecipe(Workspace workspace, Recipe<?> recipe, Place place, Source source) {
        this.workspace = workspace;
        this.source = source;
        this.fragments = workspace.fragments(source.name());
        Optional<Sql> sql = recipe.settings()
                .find(Keys.TIME)
                .map(text -> new Sql(text, place.at(Keys.TIME)))
                .or(() -> source.time().map(column -> Sql.column(column, place.at(Keys.FROM))));
        this.time = sql.map(text -> fragments.value(
                source.columns().get(),
                text,
                Periods::isTime,
                "a DATE or a TIMESTAMP",
                "convert it, as in to_date(day, 'yyyyMMdd') or timestamp_micros(ts)"));
        ZoneId zone =
                time.filter(typed -> typed.type() instanceof TimestampType).isPresent()
                        ? workspace.zone()
                        : ZoneOffset.UTC;
        this.plan = Lowering.lower(
                recipe, place, new Timing(sql, zone, workspace.job().get(Keys.WEEK_START)));
        if (plan.calendar().filter(calendar -> calendar.grain() == Grain.HOUR).isPresent()
                && time.orElseThrow().type() instanceof DateType) {
            throw new VarveException(
                            ErrorCode.WRONG_TYPE,
                            "hours cannot be taken from " + sql.orElseThrow() + ", which is a DATE",
                            "give a TIMESTAMP as time")
                    .at(place.at(Keys.PER));
        }
    }

    Compilation dry(Past past) {
        return Compilation.dry(plan, fragments, source.columns().get(), past);
    }

    /** The result's columns, with those of the pivot values that are {@code known}. All SQL is checked on the way. */
    Dataset<Row> columns(Past known) {
        return dry(known).compile();
    }

    /** Checks the SQL that reads the source, and so learns which columns and UDFs it uses. */
    void checkSourceSql() {
        // SQL above a pivot may name columns that are yet to be discovered.
        dry(Past.NONE).compile(discoversColumns() ? plan.find(Spread.class).orElseThrow() : plan.root());
        inputs = fingerprintInputs();
    }

    /** Changes when the time does, or the type of a source column that the recipe reads. */
    String inputs() {
        return inputs;
    }

    /** A compilation of a result without periods, over all the source's rows. */
    Compilation whole() {
        Dataset<Row> rows = source.table()
                .map(table -> DeltaTables.read(workspace.spark(), table, table.files()))
                .orElseGet(source.columns());
        return new Compilation(
                plan,
                fragments,
                days -> rows,
                Days.ALL,
                Horizons.unbounded(Days.NONE, workspace.today()),
                Days.ALL,
                Past.NONE);
    }

    /** Whether every run needs all history, and changes can be told apart by day. */
    boolean storesPartials() {
        return plan.needsAllHistory() && source.table().isPresent() && time.isPresent();
    }

    boolean discoversColumns() {
        return plan.find(Spread.class).filter(Spread::discovers).isPresent();
    }

    private String fingerprintInputs() {
        Set<String> used = fragments.usedFields().stream()
                .map(path -> path.replaceFirst("\\..*", ""))
                .collect(Collectors.toSet());
        return Fingerprint.of(Stream.concat(
                plan.scan().time().stream(),
                Stream.of(source.columns().get().schema().fields())
                        .filter(field ->
                                used.contains(SafeNames.fold(field.name()).replaceFirst("\\..*", "")))
                        .map(field -> field.name() + " " + field.dataType().catalogString() + " "
                                + DeltaTables.physicalName(field))
                        .sorted()));
    }

    DayIndex index(DayIndex known) {
        return known.updated(workspace.spark(), source, plan.scan(), time);
    }

    Compilation compilation(DayIndex index, Horizon horizon, Days wanted, Past past) {
        if (plan.isDense()) {
            horizon.checkLength(plan.calendar().orElseThrow(), source.name());
        }
        opened.clear();
        return new Compilation(
                plan, fragments, days -> rows(index, days), index.days(), index.refine(horizon, plan), wanted, past);
    }

    private Dataset<Row> rows(DayIndex index, Days days) {
        if (source.table().isEmpty() || days.isEmpty()) {
            return source.columns().get();
        }
        List<DataFile> files = index.select(source.table().get(), days);
        opened.addAll(files);
        return DeltaTables.read(workspace.spark(), source.table().get(), files);
    }

    /** The size of the source files that the last compilation reads. */
    long bytesOpened() {
        return source.bytes() + DataFile.bytes(opened);
    }

    /** Warns of the rows that are left out, and of whatever else in the source may surprise. */
    void warn(DayIndex index, Horizon horizon, Consumer<String> warnings) {
        source.warnings().forEach(warnings);
        source.table()
                .ifPresent(table -> MissingColumns.warn(
                        workspace.storage(), source.name(), table, fragments.usedFields(), warnings));
        if (plan.calendar().isEmpty()) {
            return;
        }
        if (index.undated() > 0) {
            warnings.accept(
                    "left out " + Words.count(index.undated(), "row") + " of " + source.name() + " with a NULL time");
        }
        Days future = index.days().minus(Days.ALL.upTo(workspace.today()));
        if (!future.isEmpty()) {
            long rows = rows(index, future)
                    .where(Periods.within(time.orElseThrow().column(), future))
                    .count();
            warnings.accept(source.name() + " has " + Words.count(rows, "row") + " dated after today (" + future + ")"
                    + (future.first() > horizon.asOf() ? ", which the result leaves out" : ""));
        }
        if (time.orElseThrow().type() instanceof TimestampNTZType
                && !workspace.zone().equals(ZoneOffset.UTC)) {
            warnings.accept(plan.scan().time().orElseThrow() + " has no zone, so it is not shifted to "
                    + workspace.zone() + "; if it is in UTC, as BigQuery's are, make it a timestamp in types");
        }
    }
}
