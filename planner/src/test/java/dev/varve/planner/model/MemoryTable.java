package dev.varve.planner.model;

import dev.varve.api.spi.Commit;
import dev.varve.api.spi.Days;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.decision.ChangeLog;
import dev.varve.planner.decision.InputFacts;
import dev.varve.planner.decision.Replaced;
import dev.varve.planner.decision.TableFacts;
import dev.varve.planner.job.Labels;
import dev.varve.planner.job.Renaming;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.plan.RollbackPlanner;
import dev.varve.planner.plan.TableAction;
import dev.varve.planner.state.Checkpoint;
import dev.varve.planner.state.Pin;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A Delta table in memory: versions of immutable files, a log that can be lost, and a state folder. */
final class MemoryTable {
    /** {@code sortedBy} are the cluster columns of the layout that it was written in. */
    record File(String id, Map<String, String> partition, List<String> sortedBy, List<Row> rows) {}

    /**
     * What a commit leaves besides files.
     *
     * @param swapped whether the columns x and y have changed names
     * @param truth what the test itself remembers of how a checkpoint's rows came about
     */
    record Properties(
            TableLayout layout,
            Labels labels,
            boolean swapped,
            Optional<Checkpoint> checkpoint,
            Optional<Object> truth) {
        Properties with(TableLayout other) {
            return new Properties(other, labels, swapped, checkpoint, truth);
        }
    }

    record Version(
            String nonce,
            Instant time,
            List<File> files,
            Properties properties,
            Commit commit,
            Optional<Days> replaced) {}

    static final String EXPIRE = "EXPIRE";
    static final String OPTIMIZE = "OPTIMIZE";

    String name;
    final List<Renaming> renamings = new ArrayList<>();

    /** The run that is writing it, or empty text. */
    String writer = "";

    private final String id;
    private final Map<String, RollbackPlanner.Entry> entries = new HashMap<>();
    final List<Version> versions = new ArrayList<>();

    /** State files and partial states, by name. */
    final Map<String, Object> folder = new HashMap<>();

    /** What tells the days that its commits say they replaced. */
    String dateColumn = Plan.PERIOD;

    /** What the plan that is being carried out gives each of its commits. */
    Optional<Labels> planned = Optional.empty();

    /** The time that its commits bear. */
    Instant now = Instant.EPOCH;

    /** The files and states that clearings have deleted, and the oldest version that the last one kept. */
    final Set<String> cleared = new HashSet<>();

    OptionalLong oldestKept = OptionalLong.empty();

    private int generation;
    private int names;
    private int earliestLogged;

    MemoryTable(String name) {
        this.name = name;
        this.id = name;
    }

    boolean exists() {
        return !versions.isEmpty();
    }

    List<File> files() {
        return exists() ? versions.get(versions.size() - 1).files : List.of();
    }

    Properties properties() {
        return exists()
                ? versions.get(versions.size() - 1).properties
                : new Properties(TableLayout.NONE, Labels.NONE, false, Optional.empty(), Optional.empty());
    }

    List<Row> read(List<File> files) {
        return files.stream()
                .flatMap(file -> file.rows.stream())
                .map(row -> properties().swapped ? row.with(row.y(), row.x()) : row)
                .toList();
    }

    List<Row> rows() {
        return read(files());
    }

    String newName() {
        return "n" + names++;
    }

    /** A file for each partition. */
    List<File> stage(List<Row> rows, TableLayout layout) {
        return rows.stream()
                .collect(
                        Collectors.groupingBy(row -> partitionOf(row, layout), LinkedHashMap::new, Collectors.toList()))
                .entrySet()
                .stream()
                .map(part -> new File(newName(), part.getKey(), layout.cluster(), part.getValue()))
                .toList();
    }

    /** A source is partitioned by the day of its instant in the layout's zone, and a result by its own day. */
    static Map<String, String> partitionOf(Row row, TableLayout layout) {
        if (layout.partitionColumns().isEmpty() || !row.isDated()) {
            return Map.of();
        }
        LocalDate day = layout.addedColumn().isPresent()
                ? LocalDate.ofInstant(Instant.ofEpochSecond(row.second()), ZoneId.of(layout.zone()))
                : Days.date(row.day());
        return Map.of(layout.partitionColumns().get(0), day.toString());
    }

    /** As they are stored, whatever their columns are now called. */
    static List<Row> storedRows(List<File> files) {
        return files.stream().flatMap(file -> file.rows.stream()).toList();
    }

    TableLayout layout() {
        return properties().layout;
    }

    /** Returns the files that the table then has. */
    List<File> replacing(List<File> removed, List<File> added) {
        return Stream.concat(
                        files().stream().filter(file -> removed.stream().noneMatch(gone -> gone.id.equals(file.id))),
                        added.stream())
                .toList();
    }

    void commit(String operation, List<File> files, Properties properties, Optional<Days> replaced) {
        versions.add(new Version(
                newName(),
                now,
                files,
                properties,
                new Commit(
                        operation, "", !operation.equals(OPTIMIZE), without(files, files()), without(files(), files)),
                replaced));
        Commit commit = versions.get(versions.size() - 1).commit;
        boolean movesFiles = !commit.added().isEmpty() || !commit.removed().isEmpty();
        note(writer.isEmpty() ? commit.changesRows() : movesFiles, Optional.empty());
    }

    private void note(boolean changes, Optional<RollbackPlanner.Undo> undo) {
        int last = versions.size() - 1;
        entries.put(versions.get(last).nonce, new RollbackPlanner.Entry(last, writer, changes, undo));
    }

    /** Its commits, newest first. */
    List<RollbackPlanner.Entry> entries() {
        List<RollbackPlanner.Entry> log = new ArrayList<>();
        versions.forEach(version -> log.add(0, entries.get(version.nonce)));
        return log;
    }

    /** Commits a past version again, and seals its checkpoint if that vouched for its files. */
    void rollBack(TableAction.RollBack back) {
        Version past = versions.get((int) back.version());
        Properties then = past.properties;
        Optional<Checkpoint> sealed = then.checkpoint.map(made -> made.files().equals(fingerprint(past.files))
                ? made.sealed(versions.size(), made.files(), made.state())
                : made);
        commit(
                "WRITE",
                past.files,
                new Properties(then.layout, then.labels, then.swapped, sealed, then.truth),
                Optional.empty());
        note(true, Optional.of(new RollbackPlanner.Undo(back.run(), back.version())));
    }

    void commit(String operation, List<File> files) {
        commit(operation, files, properties(), Optional.empty());
    }

    /** A commit of Varve's own. */
    void seal(
            List<File> files,
            TableLayout layout,
            Checkpoint next,
            String state,
            Object truth,
            Optional<Days> replaced) {
        commit(
                "WRITE",
                files,
                new Properties(
                        layout,
                        planned.orElse(properties().labels),
                        false,
                        Optional.of(next.sealed(versions.size(), fingerprint(files), state)),
                        Optional.of(truth)),
                replaced);
    }

    /** A commit that leaves the table as right as it was. It moves the checkpoint on unless someone else has written. */
    void amend(String operation, List<File> files, TableLayout layout) {
        Properties now = properties();
        Optional<Checkpoint> checkpoint = now.checkpoint.map(made ->
                foreignWrites().isEmpty() ? made.sealed(versions.size(), fingerprint(files), made.state()) : made);
        commit(
                operation,
                files,
                new Properties(layout, planned.orElse(now.labels), now.swapped, checkpoint, now.truth),
                Optional.empty());
    }

    /** Commits fewer rows, with the state that accounts for them. It does not vouch for what someone else wrote. */
    void erase(List<File> files, String state) {
        Properties now = properties();
        Checkpoint made = now.checkpoint.orElseThrow();
        Checkpoint next = isUntouched()
                ? made.sealed(versions.size(), fingerprint(files), state)
                : made.sealed(made.version(), made.files(), state);
        commit(
                "WRITE",
                files,
                new Properties(now.layout, planned.orElse(now.labels), now.swapped, Optional.of(next), now.truth),
                Optional.empty());
    }

    /** Leaves nothing of it, so that a table of its name is another. */
    void drop() {
        versions.clear();
        folder.clear();
        oldestKept = OptionalLong.empty();
        generation++;
        earliestLogged = 0;
    }

    int earliestLogged() {
        return Math.max(0, earliestLogged);
    }

    /** The names of a version's files, and of its state file. */
    static Set<String> namesIn(Version version) {
        return Stream.concat(
                        version.files.stream().map(File::id),
                        version.properties.checkpoint.map(Checkpoint::state).stream())
                .filter(name -> !name.isEmpty())
                .collect(Collectors.toSet());
    }

    boolean hasAllOf(Version version) {
        return Collections.disjoint(cleared, namesIn(version));
    }

    void loseLog() {
        earliestLogged = versions.size() - 1;
    }

    /** Puts the folder back from a backup, so that version numbers are used again. */
    void putBack(int version) {
        versions.subList(version + 1, versions.size()).clear();
        cleared.clear();
        oldestKept = OptionalLong.empty();
        earliestLogged = Math.min(earliestLogged, version);
    }

    /** Drops the table, and makes it again with the same rows. */
    void remake() {
        Version last = versions.get(versions.size() - 1);
        drop();
        commit("CREATE", last.files, last.properties, Optional.empty());
    }

    Pin pin() {
        return new Pin(
                id + generation,
                versions.size() - 1,
                properties().layout.expiredBefore(),
                Optional.of(versions.get(versions.size() - 1).nonce));
    }

    InputFacts asInput() {
        return new InputFacts(name, Optional.of(pin()), properties().checkpoint, properties().layout, Optional.empty());
    }

    TableFacts asTarget(boolean allowsLoss) {
        return new TableFacts(name, exists(), properties().checkpoint, isUntouched(), properties().layout, allowsLoss);
    }

    <T> Optional<T> state(Class<T> type) {
        return properties()
                .checkpoint
                .map(made -> folder.get(made.state()))
                .filter(type::isInstance)
                .map(type::cast);
    }

    Optional<ChangeLog> log(Pin since) {
        int from = (int) since.version();
        if (from < earliestLogged
                || from >= versions.size()
                || !since.commit().equals(Optional.of(versions.get(from).nonce))) {
            return Optional.empty();
        }
        List<Version> later = after(from);
        List<Optional<Days>> replaced = later.stream()
                .filter(version -> version.commit.changesRows())
                .map(Version::replaced)
                .toList();
        return Optional.of(new ChangeLog(
                later.stream().map(Version::commit).toList(),
                Replaced.ofAll(replaced.stream()
                        .map(days -> days.map(known -> new Replaced(dateColumn, known)))
                        .toList()),
                later.stream()
                        .map(Version::commit)
                        .filter(commit -> commit.operation().equals(EXPIRE))
                        .flatMap(commit -> commit.removed().keySet().stream())
                        .collect(Collectors.toSet()),
                versions.get(from).properties.swapped != properties().swapped));
    }

    Optional<String> foreignWrites() {
        return properties()
                .checkpoint
                .filter(made -> !isUntouched())
                .filter(made -> made.version() < earliestLogged
                        || after((int) made.version()).stream().anyMatch(version -> version.commit.changesRows()))
                .map(made -> "someone else wrote to " + name);
    }

    private List<Version> after(int version) {
        return versions.subList(version + 1, versions.size()).stream()
                .filter(later -> !later.commit.added().isEmpty()
                        || !later.commit.removed().isEmpty())
                .toList();
    }

    private boolean isUntouched() {
        return properties()
                .checkpoint
                .filter(made -> made.files().equals(fingerprint(files())))
                .isPresent();
    }

    static String fingerprint(List<File> files) {
        return files.stream().map(File::id).sorted().collect(Collectors.joining());
    }

    private static Map<String, String> without(List<File> files, List<File> others) {
        Set<String> ids = others.stream().map(File::id).collect(Collectors.toSet());
        return files.stream()
                .filter(file -> !ids.contains(file.id))
                .collect(Collectors.toMap(File::id, file -> file.partition.toString()));
    }
}
