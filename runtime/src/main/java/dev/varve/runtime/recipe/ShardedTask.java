package dev.varve.runtime.recipe;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import com.google.common.collect.Lists;
import dev.varve.api.Grain;
import dev.varve.api.Recipe;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.report.Action;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Fingerprint;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Limits;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Words;
import dev.varve.connectors.copy.Digest;
import dev.varve.connectors.copy.ShardWriter;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.TableWrite;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.connectors.spark.ListedFiles;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.spark.SparkTypes;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.time.Calendar;
import dev.varve.planner.time.Horizon;
import dev.varve.runtime.compile.Past;
import dev.varve.runtime.layout.StepLayout;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.run.Checks;
import dev.varve.runtime.run.Target;
import dev.varve.runtime.run.Task;
import dev.varve.runtime.run.Upstream;
import dev.varve.runtime.run.Workspace;
import dev.varve.runtime.source.Footprint;
import dev.varve.runtime.sql.Periods;
import dev.varve.runtime.sql.SparkErrors;
import dev.varve.runtime.state.Checkpoint;
import java.time.DayOfWeek;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/**
 * The work on a derived table that is written as one table for each day, month or year. Each table's checkpoint says which
 * source files it was made from, so a rerun does only what is left. One Spark job writes the files of all.
 */
public final class ShardedTask implements Task {
    private static final String TIME = "_varve_shard_time";
    /** Bad data fails a whole job, so its days are tried again in halves. After so many bad days the rest are given up. */
    private static final int MOST_ISOLATED = 10;

    private final Workspace workspace;
    private final Target target;
    private final Recipe<?> recipe;
    private final Place table;
    private final Checks checks;
    private final List<String> inputs;
    private final String definition;
    private final ShardPattern pattern;
    private final Calendar calendar;

    /** One table, by the number of its period. */
    private record Shard(int period, Days days, Target target, String stamp) {}

    public ShardedTask(Workspace workspace, Target target, Recipe<?> recipe, Place table) {
        this.workspace = workspace;
        this.target = target;
        this.recipe = recipe;
        this.table = table;
        this.checks = Checks.of(workspace, recipe, table);
        this.inputs = RecipeTask.inputsOf(workspace, target, recipe, table.at(recipe.kind()));
        this.definition = workspace.fingerprint(
                workspace.definitionOf(recipe), recipe.settings().find(Keys.LAYOUT));
        this.pattern = ShardPattern.of(target.name());
        this.calendar = new Calendar(pattern.grain(), ZoneOffset.UTC, DayOfWeek.MONDAY);
        if (pattern.grain() == Grain.HOUR
                || target.partition().isPresent()
                || recipe.settings()
                        .find(Keys.LAYOUT)
                        .filter(layout -> layout.settings().states(Keys.PARTITION))
                        .isPresent()) {
            throw new VarveException(
                    ErrorCode.INVALID_JOB,
                    target.name() + " can be a table for each day, month or year, with no partitions of its own",
                    "leave out the hour or the partition, or write one partitioned table");
        }
    }

    @Override
    public Target target() {
        return target;
    }

    @Override
    public List<String> inputs() {
        return inputs;
    }

    @Override
    public boolean isCurrent(Outcome outcome) {
        return false;
    }

    @Override
    public Promise check(Upstream upstream) {
        Dataset<Row> rows = bind(upstream).dry(Past.NONE).compile().drop(TIME);
        checks.validate(rows);
        return new Promise(
                workspace.spark().createDataFrame(List.of(), rows.schema()), layoutOf(target, rows.schema()), false);
    }

    @Override
    public Optional<Forecast> plan(Upstream upstream, Outcome outcome) {
        Optional<Forecast> coming = inputs.stream()
                .flatMap(name -> upstream.forecast(name).stream())
                .findFirst();
        if (coming.isPresent()) {
            outcome.decide(Action.REFRESHED, "its source will have changed");
            outcome.replaced(coming.get().days().intersect(asked()));
            outcome.read(coming.get().bytes());
            return coming;
        }
        BoundRecipe bound = bind(Upstream.NONE);
        DayIndex index = bound.index(DayIndex.EMPTY);
        List<Shard> due = due(bound, index, outcome);
        Days days = daysOf(due);
        Footprint cost = due.isEmpty()
                ? Footprint.NONE
                : bound.footprint(bound.source
                        .table()
                        .map(source -> index.select(source, days))
                        .orElse(List.of()));
        outcome.replaced(days);
        outcome.read(cost.bytes());
        outcome.cost(cost);
        return Optional.of(new Forecast(days, cost.bytes(), Optional.empty(), Days.MAX))
                .filter(forecast -> !due.isEmpty());
    }

    @Override
    public void run(Outcome outcome) {
        BoundRecipe bound = bind(Upstream.NONE);
        DayIndex index = bound.index(DayIndex.EMPTY);
        checks.runFresh(index.days());
        bound.warn(index, horizon(), outcome::warn);
        if (index.undated() > 0) {
            outcome.warn("left out " + Words.count(index.undated(), "row") + " of " + bound.source.name()
                    + " with a NULL time");
        }
        List<Shard> due = due(bound, index, outcome);
        Map<String, VarveException> failed = new TreeMap<>();
        write(bound, index, due, failed, outcome);
        failed.forEach((name, failure) -> outcome.detail(
                name + ": failed, " + failure.problem().lines().findFirst().orElse("")));
        failed.values().stream().findFirst().ifPresent(first -> {
            throw new VarveException(
                            first.code(),
                            failed.size() + " of " + Words.count(due.size(), "table") + " failed ("
                                    + Words.some(failed.keySet()) + "), the first with: " + first.problem(),
                            first.fix())
                    .causedBy(first);
        });
    }

    @Override
    public void verify(Outcome outcome) {
        BoundRecipe bound = bind(Upstream.NONE);
        DayIndex index = bound.index(DayIndex.EMPTY);
        List<Shard> shards = shards(bound, index).stream()
                .filter(shard -> shard.target().table().isPresent())
                .toList();
        Dataset<Row> rebuilt = numbered(bound, index, shards);
        Map<Integer, Digest> expected = Digest.byTag(List.of(rebuilt));
        Map<Integer, Digest> found = Digest.byTag(shards.stream()
                .map(shard -> shard.target()
                        .read(shard.target().files())
                        .select(Rows.columns(
                                List.of(rebuilt.drop(ListedFiles.TAG).columns())))
                        .withColumn(ListedFiles.TAG, lit(shard.period())))
                .toList());
        List<String> different = shards.stream()
                .filter(shard -> !expected.getOrDefault(shard.period(), Digest.EMPTY)
                        .equals(found.getOrDefault(shard.period(), Digest.EMPTY)))
                .map(shard -> shard.target().name())
                .toList();
        if (!different.isEmpty()) {
            throw new VarveException(
                    ErrorCode.VERIFICATION_FAILED,
                    "these differ from a rebuild: " + Words.some(different, 50),
                    "run the job");
        }
        outcome.decide(Action.UNCHANGED, Words.count(shards.size(), "table") + " equal to a rebuild");
    }

    /** The tables that the source has rows for or that exist, of those asked for. One whose rows have expired is left out. */
    private List<Shard> shards(BoundRecipe bound, DayIndex index) {
        Days existing = Days.unionOf(workspace.warehouse().shardsOf(target.name(), workspace.folder()).stream());
        Days expired = bound.source
                .layout()
                .expiredBefore()
                .map(time -> calendar.enclosing(Days.ALL.upTo(
                        Days.number(LocalDateTime.parse(time).minusNanos(1).toLocalDate()))))
                .orElse(Days.NONE);
        Days periods = index.days()
                .minus(Days.of(Days.UNDATED))
                .union(existing)
                .minus(expired.intersect(existing))
                .intersect(asked())
                .stretch(calendar::firstPeriodOf, calendar::lastPeriodOf);
        if (periods.spans().stream().mapToLong(Days.Span::length).sum() > Limits.PARTITIONS) {
            throw new VarveException(
                    ErrorCode.LIMIT_EXCEEDED,
                    "that would be over " + Words.count(Limits.PARTITIONS, "table"),
                    "give --start and --end, or write a table for each month");
        }
        String shared = Fingerprint.of(Stream.concat(
                Stream.of(bound.inputs(), checks.fingerprint()),
                bound.others.stream()
                        .flatMap(other -> other.table().stream())
                        .map(lookup -> DataFile.fingerprint(lookup.files()))));
        return periods.spans().stream()
                .flatMapToInt(span -> IntStream.rangeClosed(span.first(), span.last()))
                .mapToObj(period -> {
                    Days days = Days.between(calendar.firstDayOf(period), calendar.lastDayOf(period));
                    return new Shard(
                            period,
                            days,
                            workspace.target(
                                    pattern.spell(Days.date(days.first()).atStartOfDay())),
                            shared + index.fingerprint(days));
                })
                .toList();
    }

    private List<Shard> due(BoundRecipe bound, DayIndex index, Outcome outcome) {
        boolean always = workspace.options().get(Keys.REBUILD)
                || !bound.isRepeatable()
                || Stream.concat(Stream.of(bound.source), bound.others.stream())
                        .anyMatch(source -> source.table().isEmpty());
        List<Shard> all = shards(bound, index);
        List<Shard> due = all.stream()
                .filter(shard -> always
                        || shard.target()
                                .checkpoint()
                                .filter(made -> made.isOf(
                                        definition + shard.stamp(),
                                        checks,
                                        shard.target().table().orElseThrow()))
                                .isEmpty())
                .toList();
        due.stream().filter(shard -> !target.allowsLoss()).forEach(shard -> shard.target()
                .guard(recipe.kind()));
        outcome.decide(
                due.isEmpty() ? Action.UNCHANGED : due.size() == all.size() ? Action.BUILT : Action.REFRESHED,
                due.isEmpty()
                        ? UP_TO_DATE
                        : due.size() + " of " + Words.count(all.size(), "table") + " missing or out of date");
        return due;
    }

    private void write(
            BoundRecipe bound,
            DayIndex index,
            List<Shard> shards,
            Map<String, VarveException> failed,
            Outcome outcome) {
        if (shards.isEmpty()) {
            return;
        }
        target.reached("writing");
        Dataset<Row> rows = numbered(bound, index, shards);
        StructType columns =
                SparkTypes.withCommentsOnly(rows.drop(ListedFiles.TAG).schema());
        List<String> cluster = layoutOf(target, columns).cluster();
        shards.forEach(shard -> shard.target().claimFolder());
        Map<Integer, List<DataFile>> files;
        try {
            files = new ShardWriter(
                            workspace.spark(),
                            columns,
                            shards.stream()
                                    .collect(Collectors.toMap(
                                            Shard::period,
                                            shard -> new ShardWriter.Home(
                                                    shard.target().location().toUri(), Map.of()))),
                            cluster)
                            .rewrite(List.of(rows.repartition(col(ListedFiles.TAG))
                                    .sortWithinPartitions(
                                            Rows.columns(Stream.concat(Stream.of(ListedFiles.TAG), cluster.stream())
                                                    .toList()))))
                            .stream()
                            .collect(Collectors.groupingBy(
                                    ShardWriter.Written::tag,
                                    Collectors.mapping(ShardWriter.Written::file, Collectors.toList())));
        } catch (Exception e) {
            VarveException failure = SparkErrors.translate(e);
            if (failure.code() == ErrorCode.BAD_DATA && shards.size() > 1 && failed.size() < MOST_ISOLATED) {
                Lists.partition(shards, (shards.size() + 1) / 2)
                        .forEach(half -> write(bound, index, half, failed, outcome));
            } else {
                shards.forEach(shard -> failed.put(shard.target().name(), failure));
            }
            return;
        }
        outcome.read(bound.bytesOpened());
        for (Shard shard : shards) {
            try {
                shard.target()
                        .whileLocked(
                                () -> commit(shard, columns, files.getOrDefault(shard.period(), List.of()), outcome));
            } catch (VarveException e) {
                failed.put(shard.target().name(), e);
            }
        }
    }

    private void commit(Shard shard, StructType columns, List<DataFile> files, Outcome outcome) {
        Target day = shard.target();
        TableWrite write = day.begin(columns, layoutOf(target, columns));
        day.discardingOnFailure(files, () -> checks.and(day.constraints()).run(() -> write.read(files)));
        day.commit(
                write,
                files,
                day.files(),
                Optional.empty(),
                Optional.empty(),
                Checkpoint.of(
                        recipe.kind(), definition + shard.stamp(), checks.fingerprint(), Days.MAX, Optional.empty()));
        outcome.wrote(DataFile.rows(files));
        outcome.replaced(shard.days());
        outcome.detail(day.name() + ": done, " + Words.count(DataFile.rows(files), "row"));
    }

    /** The rows of these tables, tagged with the number of their period. */
    private Dataset<Row> numbered(BoundRecipe bound, DayIndex index, List<Shard> shards) {
        return bound.compilation(index, horizon(), daysOf(shards), Past.NONE)
                .compile()
                .withColumn(
                        ListedFiles.TAG,
                        Periods.number(
                                calendar, col(TIME), bound.time.orElseThrow().type()))
                .drop(TIME);
    }

    private Days asked() {
        return workspace.options().find(Keys.BACKFILL).map(calendar::enclosing).orElse(Days.ALL);
    }

    private static Days daysOf(List<Shard> shards) {
        return Days.unionOf(shards.stream().map(Shard::days));
    }

    private Horizon horizon() {
        return Horizons.unbounded(Days.NONE, workspace.today());
    }

    private TableLayout layoutOf(Target of, StructType columns) {
        return new StepLayout(workspace, of, recipe, table).over(columns, TableLayout.NONE);
    }

    private BoundRecipe bind(Upstream upstream) {
        return new BoundRecipe(workspace, recipe, table.at(recipe.kind()), upstream, Optional.of(TIME));
    }
}
