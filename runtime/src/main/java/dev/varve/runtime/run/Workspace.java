package dev.varve.runtime.run;

import dev.varve.api.Job;
import dev.varve.api.Progress;
import dev.varve.api.RunOptions;
import dev.varve.api.Step;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Fingerprint;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.TableName;
import dev.varve.connectors.delta.CatalogTables;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.shards.FileNames;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.connectors.storage.Storage;
import dev.varve.runtime.report.History;
import dev.varve.runtime.sql.ExpressionAnalyzer;
import dev.varve.runtime.sql.Sessions;
import java.time.Clock;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import scala.jdk.javaapi.OptionConverters;

/** What all the tables of one run share. Spark is started, and a source's version pinned, when first asked for. */
public final class Workspace implements AutoCloseable {
    private static final Pattern VARIABLE = Pattern.compile("\\$\\{([^}]*)}");

    private final Supplier<SparkSession> caller;
    private final Warehouse warehouse;
    private final Settings job;
    private final Settings options;
    private final Progress progress;
    private final Instant started;
    private final String id;
    private final Map<String, String> variables = new TreeMap<>();
    private final Map<Path, Optional<TableVersion>> pins = new HashMap<>();
    private boolean dryRun;
    private Optional<SparkSession> activeBefore = Optional.empty();
    private @Nullable SparkSession session;

    public Workspace(
            Supplier<SparkSession> caller,
            Warehouse warehouse,
            Job job,
            RunOptions options,
            Clock clock,
            Progress progress) {
        this.caller = caller;
        this.warehouse = warehouse;
        this.job = job.settings();
        this.options = options.settings();
        this.progress = progress;
        this.dryRun = this.options.get(Keys.DRY_RUN);
        this.started = clock.instant();
        this.id = History.newId(started);

        this.options.get(Keys.VARIABLES).forEach(variable -> variables.put(variable.name(), variable.value()));
    }

    /** Varve's own session. It is the active one until the workspace closes, since Delta reads with that. */
    public SparkSession spark() {
        if (session == null) {
            SparkSession parent = caller.get();
            activeBefore = OptionConverters.toJava(SparkSession.getActiveSession());
            session = Sessions.derive(parent, zone());
        }
        SparkSession.setActiveSession(session);
        return session;
    }

    public Warehouse warehouse() {
        return warehouse;
    }

    public Storage storage() {
        return warehouse.storage();
    }

    public Settings job() {
        return job;
    }

    public Settings options() {
        return options;
    }

    public String id() {
        return id;
    }

    public Instant started() {
        return started;
    }

    public ZoneId zone() {
        return job.get(Keys.ZONE);
    }

    public int today() {
        return Days.number(LocalDate.ofInstant(started, zone()));
    }

    /** Where the job's relative paths start. */
    public Path folder() {
        return storage().resolve(job.get(Keys.FOLDER));
    }

    public Map<String, String> variables() {
        return Map.copyOf(variables);
    }

    /** Whether nothing may be written. */
    public boolean isDryRun() {
        return dryRun;
    }

    void asDryRun(Runnable work) {
        boolean before = dryRun;
        dryRun = true;
        try {
            work.run();
        } finally {
            dryRun = before;
        }
    }

    public boolean allowsLoss(String table) {
        return options.get(Keys.ALLOW_LOSS).contains(table);
    }

    /** Whether the job has a table of this name. */
    public boolean makes(String table) {
        return job.get(Keys.TABLES).stream().anyMatch(made -> fill(made.name()).equals(table));
    }

    public static boolean isCatalogName(String name) {
        return !FileNames.isPath(name) && name.matches("\\w+\\.\\w+\\.\\w+");
    }

    /** The folder of one table, by its name without decorators. Only a name in a catalog needs Spark. */
    public Path locate(String table) {
        return isCatalogName(table) ? CatalogTables.locate(spark(), table) : warehouse.locate(table, folder());
    }

    /** A table to write, which may not exist yet. */
    public Target target(String name) {
        TableName parts = TableName.of(name);
        if (parts.time().isPresent() || name.contains("*")) {
            throw new VarveException(
                    ErrorCode.INVALID_JOB, name + " cannot be written", "name one table, as it is now");
        }
        return new Target(
                this,
                name,
                ShardPattern.isDated(name) ? warehouse.locateShards(parts.table(), folder()) : locate(parts.table()));
    }

    /** A table that must exist or, for a name with a {@code *}, each of the warehouse's that it matches. */
    public List<Target> existing(String name) {
        List<Target> targets = (name.contains("*")
                        ? warehouse.tables().stream().filter(ShardPattern.of(name)::matches)
                        : Stream.of(name))
                .map(this::target)
                .toList();
        if (targets.isEmpty() || targets.get(0).table().isEmpty()) {
            throw warehouse.noSuchTable(TableName.of(name).table(), List.of());
        }
        return targets;
    }

    /** Stands in a report for any source, which is only read. */
    public Target nominal(String source) {
        return new Target(this, source, warehouse.root());
    }

    /** A fingerprint of all in a step and its job that decides its rows. */
    public String definitionOf(Step<?> step) {
        return fingerprint(
                step.kind(),
                step.settings().without(Keys.CHECKS).without(Keys.LAYOUT).without(Keys.EXTRACT),
                zone(),
                job.get(Keys.WEEK_START));
    }

    public ExpressionAnalyzer analyzer(String source) {
        return new ExpressionAnalyzer(spark(), variables, source);
    }

    /** A name or path with its variables filled in. */
    public String fill(String text) {
        return VARIABLE.matcher(text)
                .replaceAll(variable -> Matcher.quoteReplacement(
                        Optional.ofNullable(variables.get(variable.group(1))).orElseThrow(() -> new VarveException(
                                        ErrorCode.INVALID_JOB,
                                        variable.group() + " has no value",
                                        "give --var " + variable.group(1) + "=VALUE")
                                .blaming(variable.group()))));
    }

    /** A fingerprint of settings, with the values of the variables that they mention. */
    public String fingerprint(Object... definition) {
        String text = Arrays.toString(definition);
        return Fingerprint.of(Stream.concat(
                Stream.of(text),
                variables.entrySet().stream()
                        .filter(variable -> text.contains(":" + variable.getKey())
                                || text.contains("${" + variable.getKey() + "}"))));
    }

    /** The one version of a table that this run reads, whatever others commit meanwhile. */
    public Optional<TableVersion> pin(Path table) {
        return pins.computeIfAbsent(table, unused -> TableVersion.latest(storage(), table));
    }

    /** Lets the next {@link #pin} see the latest version: this run holds the table, or has just written it. */
    public void unpin(Path table) {
        pins.remove(table);
    }

    public void reached(String table, String stage) {
        progress.reached(table, stage);
    }

    @Override
    public void close() {
        if (session != null) {
            activeBefore.ifPresentOrElse(SparkSession::setActiveSession, SparkSession::clearActiveSession);
        }
    }
}
