package dev.varve.planner.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Grain;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Extent;
import dev.varve.api.spi.Partitioning;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.decision.Decision;
import dev.varve.planner.decision.Request;
import dev.varve.planner.layout.Partitions;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.state.Segment;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A source, a result over it and another over that, and all that can happen to them. A seed settles how they begin. */
final class World {
    /** The calm ones come first: under those alone, no run may be refused. */
    enum Kind {
        NIGHT,
        RUN,
        KILLED_RUN,
        EXPIRE,
        COMPACT,
        RELAYOUT,
        RELABEL,
        DISTURB_SINK,
        COPY,
        RENAME,
        LATE,
        APPEND,
        DELETE,
        UPDATE,
        RESTORE,
        PUT_BACK,
        ROLL_BACK,
        REMAKE,
        DROP,
        LOSE_LOG,
        LOSE_STATE,
        LOSE_SEGMENT,
        SWAP_COLUMNS,
        ERASE,
        DAMAGE_SHARD,
        REDEFINE_MIGRATION,
        NEW_RATE,
        REDEFINE,
        BACKFILL,
        AS_OF,
        REBUILD,
        ALLOW_LOSS
    }

    /** It means something in any state, so that any part of a history is a history. */
    record Step(Kind kind, int seed) {}

    /** Each with a day shortly before its clocks change: by an hour, by half an hour, at midnight, or by a whole day. */
    private static final List<String> PLACES = List.of(
            "UTC 2026-02-20",
            "America/Chicago 2026-02-26",
            "Australia/Lord_Howe 2026-03-26",
            "Australia/Lord_Howe 2026-09-24",
            "Asia/Kolkata 2026-02-20",
            "America/Sao_Paulo 2018-10-25",
            "Pacific/Apia 2011-12-20");

    private static final Set<Kind> CHANGE_NO_ROW =
            EnumSet.of(Kind.RUN, Kind.COMPACT, Kind.RELAYOUT, Kind.RELABEL, Kind.DISTURB_SINK, Kind.COPY, Kind.RENAME);

    final List<String> story = new ArrayList<>();
    private final ZoneId zone;
    private final int firstDay;
    private final int lifetime;
    private final TableLayout layout;
    private final MemoryTable source = new MemoryTable("app.events");
    private final MemoryTable copy = new MemoryTable("kept.events");
    private final MemoryTable rates = new MemoryTable("app.rates");
    private final Optional<MigratedTable> migration;
    private final List<ComputedTable> results = new ArrayList<>();
    private final Optional<DatedTables> dated;
    private final List<StatedTable> stated = new ArrayList<>();

    /** The partitions that the source has ever had. */
    private final Set<Map<String, String>> everHeld = new HashSet<>();

    /** The source's layout when it had expired furthest. */
    private TableLayout mostExpired = TableLayout.NONE;

    private final List<PastRun> runs = new ArrayList<>();
    private int today;
    private Instant now = Instant.EPOCH;
    private boolean calm = true;
    private boolean lostAState;

    /** Whether over a week has ever expired between two runs. */
    private boolean leapt;

    private int liveFromAtRun;

    private boolean rowsMayDiffer = true;

    World(long seed) {
        Random random = new Random(seed);
        String[] place = pick(PLACES, random).split(" ", -1);
        zone = place[0].equals("UTC") ? ZoneOffset.UTC : ZoneId.of(place[0]);
        firstDay = Days.number(LocalDate.parse(place[1]));
        today = firstDay + 7;
        liveFromAtRun = firstDay;
        lifetime = random.nextInt(5) < 2 ? 3 + random.nextInt(random.nextBoolean() ? 6 : 22) : 0;
        boolean migrated = random.nextInt(4) == 0;
        layout = !migrated && lifetime == 0 && random.nextBoolean()
                ? TableLayout.NONE
                : new TableLayout(
                        Partitioning.byTime("ts", Grain.DAY),
                        (migrated || random.nextInt(3) > 0 ? zone : ZoneOffset.UTC).getId(),
                        List.of("ts_day"),
                        List.of(),
                        Optional.of(lifetime).filter(days -> days > 0).map(days -> new Extent.Last(days, Grain.DAY)),
                        false,
                        Optional.empty(),
                        false);
        migration = migrated ? Optional.of(new MigratedTable(source, layout, random)) : Optional.empty();
        if (!migrated) {
            source.commit("CREATE", List.of(), source.properties().with(layout), Optional.empty());
        }
        IntStream.rangeClosed(firstDay, today)
                .filter(day -> day == firstDay || random.nextInt(3) > 0)
                .forEach(day -> add(day, 0, random));
        setRate(0, 1);
        results.add(new ComputedTable(
                "mart.first", Definition.random(random, true), source, rates, zone, random.nextBoolean()));
        results.add(new ComputedTable(
                "mart.second", Definition.random(random, false), results.get(0).table, rates, zone, true));
        dated = random.nextInt(6) > 0
                ? Optional.empty()
                : Optional.of(new DatedTables(source, random.nextBoolean() ? Grain.DAY : Grain.MONTH));
        migration.ifPresent(shards -> stated.add(shards.stated));
        results.forEach(result -> stated.add(result.stated));
        for (StatedTable table : stated) {
            for (int sink = random.nextInt(8); sink < 2; sink++) {
                table.sinks.add(new MemorySink("sink" + sink, table.table));
            }
            if (seed % 3 == 0) {
                table.sinks.add(new MemoryExtract(table.table));
            }
            table.clearing.readers.addAll(
                    results.stream().map(result -> result.table).toList());
            table.clearing.retention = Duration.ofDays(Math.floorMod(seed, 8));
        }
        story.clear();
        story.add("in " + zone + ", " + (migrated ? "migrated, " : "") + layout + "; "
                + results.stream().map(result -> result.definition).toList() + "; " + source.rows());
    }

    static List<Step> history(long seed) {
        Random random = new Random(~seed);
        List<Kind> all = List.of(Kind.values());
        List<Kind> usual = List.of(Kind.NIGHT, Kind.NIGHT, Kind.RUN, Kind.RUN, Kind.RUN, Kind.EXPIRE);
        // Few kinds at a time meet each other more often.
        boolean calm = random.nextInt(8) == 0;
        List<Kind> unusual = calm
                ? all.subList(0, all.indexOf(Kind.APPEND))
                : Stream.generate(() -> pick(all, random))
                        .limit(2 + random.nextInt(12))
                        .toList();
        return Stream.generate(() -> new Step(pick(random.nextBoolean() ? usual : unusual, random), random.nextInt()))
                .limit(20 + random.nextInt(calm ? 240 : 60))
                .toList();
    }

    void apply(Step step) {
        Random random = new Random(step.seed);
        story.add(step.kind.toString());
        now = now.plus(Duration.ofHours(step.kind == Kind.NIGHT ? 24 : 1));
        stated.forEach(one -> one.table.now = now);
        calm &= step.kind.compareTo(Kind.APPEND) < 0;
        rowsMayDiffer |= !CHANGE_NO_ROW.contains(step.kind);
        int day = firstDay - 2 + random.nextInt(today - firstDay + 4);
        MemoryTable table = random.nextInt(4) > 0 ? source : pick(results, random).table;
        MemoryTable own = migration.isPresent() && random.nextBoolean() ? source : pick(results, random).table;
        switch (step.kind) {
            case NIGHT -> {
                add(++today, migration.isPresent() ? random.nextInt(2) : 0, random);
                migration.ifPresent(shards -> add(today - 1, 0, random));
            }
            case APPEND ->
                add(migration.isEmpty() && random.nextInt(12) == 0 ? Days.UNDATED : day, random.nextInt(2), random);
            case LATE -> {
                add(today - random.nextInt(lifetime > 0 ? Math.min(lifetime, today - firstDay) + 1 : 8), 0, random);
            }
            case EXPIRE -> maintain(source, random);
            case COMPACT -> {
                if (table == source || random.nextBoolean()) {
                    compact(table, random);
                } else {
                    maintain(table, random);
                }
            }
            case RELAYOUT -> relayout(table, random);
            case RELABEL -> pick(stated, random).describe("d" + random.nextInt(3));
            case DISTURB_SINK -> pick(stated, random).sinks.forEach(sink -> sink.disturb(random));
            case COPY -> {
                if (source.exists()) {
                    Commands.copy(source, copy, random.nextInt(4) == 0);
                }
            }
            case DROP -> Commands.drop(pick(results, random).table);

            case DELETE, UPDATE -> {
                dated.ifPresent(tables -> tables.tamper(day));
                if (migration.isPresent() && random.nextBoolean()) {
                    migration.get().deleteShard(day, random.nextInt(2));
                } else {
                    migration.filter(shards -> table == source).ifPresent(MigratedTable::tamperedWith);
                    rewrite(table, step.kind == Kind.DELETE, random);
                }
            }
            case RESTORE, PUT_BACK -> goBack(table, step.kind == Kind.RESTORE, random);
            case ROLL_BACK -> rollBack(random);
            case RENAME -> Renames.rename(random.nextInt(4) == 0 ? rates : table, "app." + source.newName(), random);
            case REMAKE -> {
                if (migration.isEmpty()) {
                    source.remake();
                }
            }
            case LOSE_LOG -> table.loseLog();
            case LOSE_STATE -> {
                own.properties().checkpoint().ifPresent(made -> own.folder.remove(made.state()));
                lostAState = true;
            }
            case LOSE_SEGMENT ->
                own.folder.keySet().removeIf(name -> name.startsWith(Segment.PREFIX) && random.nextBoolean());
            case SWAP_COLUMNS -> {
                if (migration.isEmpty()) {
                    MemoryTable.Properties now = source.properties();
                    source.commit(
                            "RENAME",
                            source.files(),
                            new MemoryTable.Properties(
                                    now.layout(), now.labels(), !now.swapped(), Optional.empty(), Optional.empty()),
                            Optional.empty());
                }
            }
            case ERASE ->
                migration.ifPresent(shards -> {
                    shards.toggleRequest(random.nextInt(5));
                    // New labels often come with it, since a search may be all else that the run does.
                    shards.stated.describe("d" + random.nextInt(2));
                });
            case DAMAGE_SHARD -> migration.ifPresent(shards -> shards.damage(random));
            case REDEFINE_MIGRATION -> migration.ifPresent(shards -> shards.redefine(random));
            case NEW_RATE -> setRate(random.nextInt(5), 1 + random.nextInt(3));
            case REDEFINE -> {
                int level = random.nextInt(2);
                results.get(level).definition = Definition.random(random, level == 0);
                story.add("  " + level + ": " + results.get(level).definition);
            }
            default -> {
                runs.add(new PastRun("run" + runs.size(), List.of(source, results.get(0).table, results.get(1).table)));
                run(step.kind, day, random);
                runs.get(runs.size() - 1).ended();
            }
        }
    }

    /** Of the last runs, newest first, as far as they can be. A source that a run made stays, since the other steps need one. */
    private void rollBack(Random random) {
        int oldest = Math.max(0, runs.size() - 1 - random.nextInt(4));
        for (int i = runs.size() - 1; i >= oldest && !runs.get(i).made(source); i--) {
            story.add("  run " + i + (runs.get(i).rollBack(random) ? " is rolled back" : " cannot be"));
        }
    }

    private void run(Kind kind, int day, Random random) {
        Request request = new Request(
                source.newName(),
                today,
                kind == Kind.REBUILD || (kind == Kind.ALLOW_LOSS && random.nextBoolean()),
                Optional.of(Days.between(day, day + random.nextInt(3))).filter(days -> kind == Kind.BACKFILL),
                Optional.of(day).filter(asOf -> kind == Kind.AS_OF));
        Run run = new Run(
                request,
                kind == Kind.ALLOW_LOSS,
                kind == Kind.KILLED_RUN ? random.nextInt(random.nextBoolean() ? 8 : 24) : Integer.MAX_VALUE);
        story.add("  " + request);
        boolean idle = !rowsMayDiffer;
        rowsMayDiffer = true;
        try {
            migration.ifPresent(shards -> shards.run(run));
            dated.ifPresent(tables -> tables.run(run));
            Definition first = results.get(0).definition;
            results.get(1).time = first.hasPeriods() ? Plan.PERIOD : "ts";
            results.get(1).zoned =
                    first.hasPeriods() ? first.grain() == Grain.HOUR : first.kind() == Definition.Kind.SELECT;
            for (ComputedTable result : results.subList(0, first.isDated() ? 2 : 1)) {
                Decision.Verdict verdict = result.run(run);
                story.add("  " + result.table.name + ": " + verdict);
                assertThat(idle && verdict.changesRows())
                        .as("rows are redone though nothing changed")
                        .isFalse();
            }
            rowsMayDiffer = kind != Kind.RUN;
            Days expired = source.properties().layout().expiredDays();
            liveFromAtRun = expired.isEmpty() ? firstDay : expired.last() + 1;
        } catch (Run.Killed e) {
            story.add("  killed");
            stated.forEach(table -> table.sinks.forEach(MemoryDestination::recover));
        } catch (VarveException refusal) {
            story.add("  " + refusal.problem());
            if (migration.filter(shards -> shards.mayRefuse(refusal.code())).isPresent()) {
                assertThat(kind)
                        .as("a refusal of the input though loss is allowed")
                        .isNotEqualTo(Kind.ALLOW_LOSS);
                return;
            }
            assertThat(refusal.code()).isIn(ErrorCode.ROWS_EXPIRED, ErrorCode.WOULD_LOSE_DATA);
            checkRefusal();
        }
    }

    /** Only expiry stops a result. On ordinary nights it stops only what has no states, or has lost those of expired rows to a change. */
    private void checkRefusal() {
        ComputedTable first = results.get(0);
        assertThat(mostExpired.expiredBefore()).as("a refusal without expiry").isPresent();
        if (calm
                && !first.definition.kind().isQuery()
                && !first.definition.kind().isSequence()) {
            assertThat(first.changeMeetsExpiredRows(leapt))
                    .as("a cause to refuse an ordinary night")
                    .isTrue();
        }
    }

    private void maintain(MemoryTable table, Random random) {
        if (!table.exists() || (table == source && lifetime == 0)) {
            return;
        }
        Instant time = Days.date(today)
                .atStartOfDay(ZoneId.of(layout.zone()))
                .toInstant()
                .plusSeconds(random.nextInt(80_000));

        try {
            Commands.maintain(
                    table,
                    time,
                    pick(List.of(1, 1, 4, 100), random),
                    random.nextInt(8) == 0 ? Run.killedAfter(1) : Run.whole());
        } catch (Run.Killed e) {
            story.add("  killed");
        }
        if (table == source) {
            if (source.layout().expiredDays().covers(mostExpired.expiredDays())) {
                mostExpired = source.layout();
            }

            leapt |= today - lifetime - liveFromAtRun > 7;
        }
    }

    /** A step states another layout, or a command gives one to a source that no step makes. One that expires keeps its partitions. */
    private void relayout(MemoryTable table, Random random) {
        Optional<StatedTable> step =
                stated.stream().filter(one -> one.table == table).findFirst();
        TableLayout base = step.map(one -> one.layout).orElse(table.layout());
        if ((table != source || (lifetime == 0 && migration.isEmpty())) && random.nextBoolean()) {
            rowsMayDiffer = true;
            String column = table == source ? "ts" : "day";
            Partitioning byDay = Partitioning.byTime(column, Grain.DAY);
            base = random.nextBoolean()
                    ? TableLayout.NONE
                    : new TableLayout(
                            byDay,
                            (table != source || random.nextBoolean() ? zone : ZoneOffset.UTC).getId(),
                            List.of(table == source ? "ts_day" : column),
                            List.of(),
                            Optional.empty(),
                            false,
                            Optional.empty(),
                            false);
        }
        TableLayout wanted = new TableLayout(
                base.partitioning(),
                base.zone(),
                base.partitionColumns(),
                pick(List.of(List.of(), List.of("k"), List.of("u")), random),
                base.expire(),
                random.nextBoolean(),
                Optional.empty(),
                false);
        story.add("  " + table.name + ": " + wanted);
        step.ifPresentOrElse(one -> one.layout = wanted, () -> Commands.relayout(table, wanted));
    }

    private void add(int day, int rank, Random random) {
        List<Row> rows = Stream.generate(() -> row(day, random))
                .limit(1 + random.nextInt(3))
                .filter(row -> !new Partitions(source.layout()).hasExpired(MemoryTable.partitionOf(row, layout)))
                .toList();
        story.add("  " + rows);
        rows.forEach(row -> everHeld.add(MemoryTable.partitionOf(row, layout)));
        migration.ifPresentOrElse(
                shards -> shards.export(day, rank, Row.on(Days.of(day), rows)),
                () -> source.commit("WRITE", source.replacing(List.of(), source.stage(rows, source.layout()))));
    }

    /** Often in a day's first or last minutes. */
    private Row row(int day, Random random) {
        long second = 0;
        if (day != Days.UNDATED) {
            long start = Days.date(day).atStartOfDay(zone).toEpochSecond();
            long end = Days.date(day + 1).atStartOfDay(zone).toEpochSecond();
            second = List.of(start + 60, end - 60, start + random.nextInt(80_000))
                    .get(random.nextInt(3));
        }
        return new Row(
                day == Days.UNDATED ? day : Days.number(LocalDate.ofInstant(Instant.ofEpochSecond(second), zone)),
                second,
                random.nextInt(5),
                random.nextInt(random.nextInt(5) + 1),
                1 + random.nextInt(9),
                1 + random.nextInt(9),
                false);
    }

    /** Replaces the table, so that every other user has the rate 1 again. */
    private void setRate(int user, int rate) {
        rates.commit("WRITE", rates.stage(List.of(new Row(0, 0, user, 0, rate, 0, false)), TableLayout.NONE));
    }

    private void compact(MemoryTable table, Random random) {
        List<MemoryTable.File> merged =
                table.files().stream().filter(file -> random.nextInt(3) > 0).toList();
        if (!merged.isEmpty()) {
            story.add("  of " + table.name);
            table.commit(
                    MemoryTable.OPTIMIZE,
                    table.replacing(merged, table.stage(MemoryTable.storedRows(merged), table.layout())));
        }
    }

    private void rewrite(MemoryTable table, boolean deletes, Random random) {
        if (table.files().isEmpty()) {
            return;
        }
        MemoryTable.File file = pick(table.files(), random);
        List<Row> rows = file.rows().stream()
                .flatMap(row -> random.nextInt(3) == 0
                        ? Stream.of(row)
                        : deletes ? Stream.empty() : Stream.of(row.with(row.x() + 1, row.y())))
                .toList();
        List<MemoryTable.File> files = table.replacing(List.of(file), table.stage(rows, table.layout()));
        if (isClear(table, files, table.layout())) {
            story.add("  in " + table.name + ", " + file.rows() + " become " + rows);
            table.commit("UPDATE", files);
        }
    }

    private void goBack(MemoryTable table, boolean restores, Random random) {
        if (!table.exists()) {
            return;
        }
        int number = Math.max(0, table.versions.size() - 2 - random.nextInt(5));
        MemoryTable.Version past = table.versions.get(number);
        TableLayout then = past.properties().layout();
        boolean crossesExpiry = !then.expiredBefore().equals(table.layout().expiredBefore());
        // A result that has lost its state cannot tell an expired day that never had rows from one whose rows are still
        // gone.
        if ((restores && !table.hasAllOf(past))
                || !isClear(table, past.files(), then)
                || (crossesExpiry && (migration.isPresent() || lostAState))) {
            return;
        }
        story.add("  " + table.name + " to version " + number + " of " + table.versions.size());
        if (restores) {
            Commands.restore(table, number);
        } else {
            table.putBack(number);
        }
    }

    /** Whether each partition that has ever expired still has, or has rows again. Of any other, nobody could say whether it was deleted. */
    private boolean isClear(MemoryTable table, List<MemoryTable.File> files, TableLayout then) {
        return table != source
                || everHeld.stream()
                        .filter(new Partitions(mostExpired)::hasExpired)
                        .allMatch(partition -> new Partitions(then).hasExpired(partition)
                                || files.stream()
                                        .anyMatch(file -> file.partition().equals(partition)));
    }

    private static <T> T pick(List<T> choices, Random random) {
        return choices.get(random.nextInt(choices.size()));
    }
}
