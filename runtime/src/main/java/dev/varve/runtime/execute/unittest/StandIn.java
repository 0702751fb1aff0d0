package dev.varve.runtime.execute.unittest;

import static dev.varve.api.spi.Refusals.invalid;

import dev.varve.api.Erasure;
import dev.varve.api.Fixture;
import dev.varve.api.Grain;
import dev.varve.api.Ingest;
import dev.varve.api.LatestStep;
import dev.varve.api.Layout;
import dev.varve.api.Load;
import dev.varve.api.LoadMode;
import dev.varve.api.Migration;
import dev.varve.api.SqlStep;
import dev.varve.api.Step;
import dev.varve.api.Varve;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.Words;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.job.RunContext;
import dev.varve.runtime.observe.source.Sources;
import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.TemporalAccessor;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * Given rows in place of one table. They are written as files, which a real step then reads: as shards if the table has shards,
 * so that days can be missing, late or added to as they are in a night's run.
 */
final class StandIn {
    private static final String ORIGIN = "origin";

    /** The rows that one step of a test gives. */
    record Given(int step, Fixture fixture, Place place) {}

    private final Storage storage;
    private final Path folder;
    private final Optional<Step<?>> original;
    private final Settings own;
    private final List<Given> given;
    private final Map<Given, FixtureRows> rows = new LinkedHashMap<>();
    private final Map<String, String> types = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Optional<Grain> grain;
    private final Map<String, StringBuilder> files = new HashMap<>();

    /** {@code original} is the job's step for the table, if it has one. */
    StandIn(Sources sources, Path folder, Optional<Step<?>> original, List<Given> given) {
        this.storage = sources.catalog().storage();
        this.folder = folder;
        this.original = original;
        this.own = original.filter(Ingest.class::isInstance)
                .map(step -> step.settings())
                .orElse(Settings.NONE);
        this.given = given;
        Stream.concat(Stream.of(own), given.stream().map(some -> some.fixture().settings()))
                .flatMap(settings -> settings.get(Keys.TYPES).stream())
                .forEach(type -> types.put(type.name(), type.value()));
        given.forEach(
                some -> rows.put(some, some.place().within(() -> FixtureRows.of(sources, some.fixture(), types))));
        rows.values().forEach(read -> read.types().forEach(types::putIfAbsent));
        // A migration cannot begin without a shard.
        this.grain = read(given.get(0)).rows().isEmpty() ? Optional.empty() : grainOfShards(sources.run());
    }

    private Optional<Grain> grainOfShards(RunContext run) {
        if (own.get(Keys.MODE) == LoadMode.SNAPSHOT) {
            return Optional.of(Grain.DAY);
        }
        return original.filter(Migration.class::isInstance)
                .flatMap(step -> own.get(Keys.ORIGINS).stream()
                        .flatMap(origin -> origin.value().stream())
                        .findFirst())
                .map(pattern -> ShardPattern.of(run.fill(pattern)).grain());
    }

    private FixtureRows read(Given some) {
        return Objects.requireNonNull(rows.get(some));
    }

    /** Where the test last gave it rows, by some step. */
    Place place(int step) {
        return given.stream()
                .filter(some -> some.step() <= step)
                .reduce((first, last) -> last)
                .orElse(given.get(0))
                .place();
    }

    boolean existsBy(int step) {
        return given.get(0).step() <= step;
    }

    private String dateColumn() {
        return own.find(Keys.DATE_COLUMN).orElse(grain.equals(Optional.of(Grain.HOUR)) ? "shard_time" : "shard_date");
    }

    /** Those of a migration that has some by name. */
    private List<String> origins() {
        return grain.isEmpty() || own.get(Keys.MODE) == LoadMode.SNAPSHOT
                ? List.of()
                : own.get(Keys.ORIGINS).stream()
                        .map(Named::name)
                        .filter(name -> !name.isEmpty())
                        .toList();
    }

    /** Those of the files: all that any step names or that have a type, less those that a shard's name gives. */
    private List<String> columns() {
        return FixtureRows.distinct(Stream.concat(
                        rows.values().stream().flatMap(read -> read.columns().stream()),
                        types.keySet().stream().filter(name -> !name.contains("."))))
                .stream()
                .filter(name -> grain.isEmpty() || !name.equalsIgnoreCase(dateColumn()))
                .filter(name -> origins().isEmpty() || !name.equalsIgnoreCase(ORIGIN))
                .toList();
    }

    private boolean isGiven(String column) {
        return rows.values().stream().flatMap(read -> read.columns().stream()).anyMatch(column::equalsIgnoreCase);
    }

    /**
     * The step that reads the files. It keeps what the table's own does to rows, but protects nothing, and obeys only the
     * requests for erasure that the test has.
     */
    Step<?> step(Predicate<String> isInTest) {
        Ingest<?> step = grain.isPresent() ? migration() : load();
        for (Map.Entry<String, String> type : types.entrySet()) {
            List<String> path = List.of(type.getKey().split("\\.", -1));
            boolean inFiles = path.size() == 1
                    ? columns().stream().anyMatch(type.getKey()::equalsIgnoreCase)
                    : rows.values().stream().anyMatch(read -> has(read.rows(), path));
            step = inFiles ? step.type(type.getKey(), type.getValue()) : step;
        }
        for (Named<String> derived : own.get(Keys.DERIVE)) {
            step = isGiven(derived.name()) ? step : step.derive(derived.name(), derived.value());
        }
        if (own.states(Keys.SCHEMA)) {
            step = step.schema(own.get(Keys.SCHEMA)).drop(own.get(Keys.DROP).toArray(String[]::new));
            for (Named<String> rename : own.get(Keys.RENAME)) {
                step = step.rename(rename.name(), rename.value());
            }
        }
        for (Erasure erasure : own.get(Keys.ERASE)) {
            step = isInTest.test(erasure.settings().get(Keys.FROM)) ? step.erase(erasure) : step;
        }
        Optional<List<String>> order = given.stream()
                .flatMap(some -> some.fixture().settings().find(Keys.EVENT_TIME).stream())
                .findFirst()
                .or(() -> own.find(Keys.EVENT_TIME));
        step = order.isPresent() ? step.eventTime(order.get().toArray(String[]::new)) : step;
        Optional<Layout> layout = layout();
        return layout.isPresent() ? step.layout(layout.get()) : step;
    }

    private static boolean has(@Nullable Object value, List<String> path) {
        if (path.isEmpty()) {
            return true;
        }
        if (value instanceof List<?> list) {
            return list.stream().anyMatch(element -> has(element, path));
        }
        return value instanceof Map<?, ?> struct
                && struct.entrySet().stream()
                        .anyMatch(field ->
                                path.get(0).equalsIgnoreCase(field.getKey().toString())
                                        && has(field.getValue(), path.subList(1, path.size())));
    }

    /** The column that dates the original's rows must date these too. */
    private Optional<Layout> layout() {
        Settings stated = original.map(step -> step.inTest().settings()).orElse(Settings.NONE);
        boolean timeIsItsColumn = original.filter(step -> step instanceof SqlStep || step instanceof LatestStep)
                .isPresent();
        Optional<String> time = stated.find(Keys.TIME).filter(column -> timeIsItsColumn && isGiven(column));
        return time.map(column -> Varve.layout().partition(column, Grain.DAY)).or(() -> stated.find(Keys.LAYOUT));
    }

    private Migration migration() {
        Migration migration = origins().isEmpty() ? Varve.migrate(pattern(0)) : Varve.migrate();
        for (String origin : origins()) {
            migration = migration.origin(origin, pattern(origins().indexOf(origin)));
        }
        for (Named<Integer> end : own.get(Keys.UNTIL)) {
            migration = migration.until(end.name(), Days.date(end.value()));
        }
        return migration.dateColumn(dateColumn()).gaps(own.get(Keys.GAPS));
    }

    private Load load() {
        Load load = Varve.load(folder + "/*").mode(LoadMode.APPEND);
        return original.map(load::standsFor).orElse(load);
    }

    private String pattern(int origin) {
        String fields =
                switch (grain.orElseThrow()) {
                    case HOUR -> "yyyyMMddHH";
                    case MONTH -> "yyyyMM";
                    case YEAR -> "yyyy";
                    default -> "yyyyMMdd";
                };
        return folder + "/" + origin + "/shard_{" + fields + "}.json";
    }

    /** Writes the rows of one step, if it has any for this table. */
    void write(int step) {
        Set<String> changed = new TreeSet<>();
        List<String> columns = columns();
        for (Given some : given.stream().filter(one -> one.step() == step).toList()) {
            for (Map<String, @Nullable Object> row : read(some).rows()) {
                String file =
                        grain.isPresent() ? some.place().within(() -> shardOf(row)) : folder + "/" + step + ".json";
                Map<String, @Nullable Object> fields = new LinkedHashMap<>();
                columns.forEach(column -> fields.put(nameInFiles(column), row.get(column)));
                files.computeIfAbsent(file, unused -> new StringBuilder())
                        .append(FixtureRows.json(fields))
                        .append('\n');
                changed.add(file);
            }
        }
        changed.forEach(file ->
                storage.write(new Path(file), String.valueOf(files.get(file)).getBytes(StandardCharsets.UTF_8)));
        if (files.isEmpty() && given.get(0).step() == step) {
            writeColumnsAlone(columns);
        }
    }

    private void writeColumnsAlone(List<String> columns) {
        if (columns.isEmpty() && !own.states(Keys.SCHEMA)) {
            throw invalid(
                            "a table without rows needs its columns",
                            "give them as in {rows: [], types: {user_id: string}}")
                    .at(given.get(0).place());
        }
        String header = columns.stream().map(this::nameInFiles).collect(Collectors.joining(",", "", "\n"));
        storage.write(new Path(folder, "columns.csv"), header.getBytes(StandardCharsets.UTF_8));
    }

    /** A schema has the names that columns have before they are renamed. */
    private String nameInFiles(String column) {
        return own.get(Keys.RENAME).stream()
                .filter(rename -> own.states(Keys.SCHEMA) && rename.value().equalsIgnoreCase(column))
                .map(Named::name)
                .findFirst()
                .orElse(column);
    }

    private String shardOf(Map<String, @Nullable Object> row) {
        int origin = origins().isEmpty() ? 0 : origins().indexOf(String.valueOf(row.get(ORIGIN)));
        if (origin < 0) {
            throw invalid("each row needs its origin", "give origin, as one of " + String.join(", ", origins()));
        }
        boolean hourly = grain.equals(Optional.of(Grain.HOUR));
        String text = String.valueOf(row.get(dateColumn()));
        try {
            return ShardPattern.of(pattern(origin))
                    .spell(hourly ? inUtc(text) : LocalDate.parse(text).atStartOfDay());
        } catch (DateTimeException e) {
            throw invalid(
                    row.get(dateColumn()) == null
                            ? "each row needs " + dateColumn() + ", which says what shard it came in"
                            : dateColumn() + " cannot be " + Words.quote(text),
                    "give it as in " + dateColumn() + ": 2026-03-02" + (hourly ? "T09:00:00Z" : ""));
        }
    }

    private static LocalDateTime inUtc(String text) {
        TemporalAccessor time = DateTimeFormatter.ISO_DATE_TIME.parseBest(
                text.replace(' ', 'T'), OffsetDateTime::from, LocalDateTime::from);
        return time instanceof OffsetDateTime instant
                ? LocalDateTime.ofInstant(instant.toInstant(), ZoneOffset.UTC)
                : (LocalDateTime) time;
    }
}
