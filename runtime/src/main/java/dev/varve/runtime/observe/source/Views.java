package dev.varve.runtime.observe.source;

import static org.apache.spark.sql.functions.col;

import dev.varve.api.Step;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Fingerprint;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Place;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.decision.InputFacts;
import dev.varve.planner.job.RunContext;
import dev.varve.planner.layout.TableLayout;
import dev.varve.runtime.observe.store.Catalog;
import dev.varve.runtime.observe.store.StoredView;
import dev.varve.runtime.observe.store.Warehouse;
import dev.varve.runtime.spark.AnalyzedPlan;
import dev.varve.runtime.spark.Dialect;
import dev.varve.runtime.spark.Statement;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;

/** Finds a warehouse's views, and reads them. */
public final class Views {

    private static final String METADATA = "_metadata";

    private final Sources sources;
    private final Catalog catalog;

    Views(Sources sources) {
        this.sources = sources;
        this.catalog = sources.catalog();
    }

    /** The view of a name, as it stands. It needs no Spark. */
    public Optional<StoredView> stored(String name) {
        return Optional.of(name)
                .filter(Warehouse::isName)
                .flatMap(catalog::source)
                .filter(folder -> catalog.pin(folder).isEmpty())
                .flatMap(folder -> StoredView.in(catalog.storage(), folder));
    }

    /** The view of a name as the job has it or, if the job does not make that name, as it stands. */
    public Optional<StoredView> wanted(String name) {
        RunContext run = sources.run();
        Optional<? extends Step<?>> step = run.job().get(Keys.TABLES).stream()
                .filter(table -> run.fill(table.name()).equals(name))
                .findFirst()
                .map(Named::value);
        return step.isEmpty()
                ? stored(name)
                : step.filter(own -> own.kind().equals(StoredView.KIND))
                        .map(own -> Place.table(name).within(() -> defined(name, own)));
    }

    /** The view that a step of the job would store, without its columns. */
    public StoredView defined(String name, Step<?> step) {
        StoredView view = ViewDefinition.of(catalog, sources.run(), step);
        return stored(name)
                .map(stored -> view.after(stored, catalog.formerNames()))
                .orElse(view);
    }

    /** Some names, and after them all that the views among them read, at any depth. */
    public List<String> through(List<String> names) {
        List<String> all = new ArrayList<>(names);
        for (int i = 0; i < all.size(); i++) {
            wanted(all.get(i)).stream()
                    .flatMap(view -> view.sources().stream())
                    .filter(name -> !all.contains(name))
                    .forEach(all::add);
        }
        return all;
    }

    /** The views, as they stand, that some names read at any depth, and the other sources that they come down to. */
    public Flat flatten(List<String> names) {
        List<String> all = new ArrayList<>(names);
        Map<String, String> stamps = new TreeMap<>();
        for (int i = 0; i < all.size(); i++) {
            String name = all.get(i);
            stored(name).ifPresent(view -> {
                stamps.put(name, view.stamp());
                view.sources().stream().filter(read -> !all.contains(read)).forEach(all::add);
            });
        }
        return new Flat(
                stamps.isEmpty() ? "" : Fingerprint.of(stamps.entrySet().stream()),
                all.stream().filter(name -> !stamps.containsKey(name)).toList());
    }

    /** {@code stamp} is a fingerprint of the views, or empty text if there is none. */
    public record Flat(String stamp, List<String> sources) {}

    /** A view's rows, which are read whole. */
    public Source whole(String name, StoredView view, Upstream upstream) {
        Expansion expansion = new Expansion(upstream, UnaryOperator.identity());
        Dataset<Row> rows = expansion.rows(name, view);
        List<String> warnings = expansion.leaves.stream()
                .flatMap(leaf -> Stream.concat(
                        leaf.warnings().stream(),
                        leaf.layout().expire().stream()
                                .map(age -> name + " reads " + leaf.name()
                                        + ", whose rows expire, so this is made of the rows that are left")))
                .toList();
        Footprint unscanned = expansion.leaves.stream().map(Source::unscanned).reduce(Footprint.NONE, Footprint::plus);
        return Source.ofView(Source.of(name, rows, TableLayout.NONE, unscanned, warnings), expansion.beneath());
    }

    /** A view that only filters and projects one table, as a source whose changes are those of that table's files. */
    Optional<Source> followed(String name, Upstream upstream) {

        Optional<StoredView> found = upstream.schema(name).isPresent() ? wanted(name) : stored(name);
        if (found.isEmpty()) {
            return Optional.empty();
        }
        Expansion expansion = new Expansion(upstream, UnaryOperator.identity());
        AnalyzedPlan plan = new AnalyzedPlan(expansion.rows(name, found.get()));
        if (expansion.leaves.size() != 1
                || expansion.leaves.get(0).table().isEmpty()
                || expansion.views.values().stream().anyMatch(view -> Dialect.mayVary(view.query()))
                || !plan.isRowWise()) {
            return Optional.empty();
        }
        Source leaf = expansion.leaves.get(0);
        TableLayout layout = leaf.layout();
        Set<String> unchanged = plan.unchanged(leaf.rows());
        // What the log says of these columns would be taken for the view's columns of the same names.
        List<String> logged = new ArrayList<>(layout.partitionColumns());
        logged.addAll(List.of(Plan.PERIOD, layout.partitioning().column()));
        if (Stream.of(plan.rows().columns())
                .anyMatch(
                        column -> logged.stream().anyMatch(column::equalsIgnoreCase) && !unchanged.contains(column))) {
            return Optional.empty();
        }
        boolean laidOut = unchanged.containsAll(layout.inherited().ownColumns());
        Source.Lens lens = (rows, withPaths) -> {
            List<String> carried = new ArrayList<>();
            if (laidOut) {
                layout.addedColumn().ifPresent(carried::add);
            }
            if (withPaths) {
                carried.add(Source.PATHS);
            }
            Column paths = functions.struct(col(METADATA + ".file_path")).as(Source.PATHS);
            Dataset<Row> below = withPaths ? rows.select(col("*"), paths) : rows;
            Dataset<Row> above = new Expansion(upstream, table -> table.having(below)).rows(name, found.get());
            return new AnalyzedPlan(above).carrying(below, carried).withColumnRenamed(Source.PATHS, METADATA);
        };
        return Optional.of(
                Source.following(name, leaf, laidOut ? layout : TableLayout.NONE, expansion.beneath(), lens));
    }

    /** What is known without Spark of the one table beneath a view, under the view's name. */
    Optional<InputFacts> facts(String name) {
        Map<String, StoredView> views = new LinkedHashMap<>();
        String below = name;
        for (Optional<StoredView> view = stored(below); view.isPresent(); view = stored(below)) {
            if (view.get().reads().size() != 1 || views.put(below, view.get()) != null) {
                return Optional.empty();
            }
            below = view.get().sources().get(0);
        }
        return views.isEmpty()
                ? Optional.empty()
                : Optional.of(
                        new ViewDependencies(views, List.of()).facts(name, sources.facts(below), Optional.empty()));
    }

    /** One reading of a view and of those within it. */
    private final class Expansion {
        final Map<String, StoredView> views = new LinkedHashMap<>();
        final List<Source> leaves = new ArrayList<>();
        private final List<String> path = new ArrayList<>();
        private final Upstream upstream;
        private final UnaryOperator<Source> replace;

        Expansion(Upstream upstream, UnaryOperator<Source> replace) {
            this.upstream = upstream;
            this.replace = replace;
        }

        ViewDependencies beneath() {
            return new ViewDependencies(views, leaves);
        }

        Dataset<Row> rows(String name, StoredView view) {
            if (path.contains(name)) {
                throw ErrorCode.CYCLE.failure(
                        "views are built on each other: " + String.join(" reads ", path) + " reads " + name,
                        "let one of them read another source");
            }
            path.add(name);
            views.put(name, view);
            Dataset<Row> rows = catalog.session()
                    .inZone(ZoneId.of(view.zone()), spark -> new Statement(view.query(), Map.of())
                            .analyze(spark, (read, choose) -> {
                                Source source = open(view.meaning(read), choose);
                                SparkSession.setActiveSession(spark);
                                return Optional.of(source);
                            }));
            path.remove(name);
            return rows;
        }

        private Source open(String name, UnaryOperator<Dataset<Row>> choose) {
            Optional<StoredView> inner = upstream.schema(name).isPresent() ? wanted(name) : stored(name);
            if (inner.isPresent()) {
                return Source.of(name, rows(name, inner.get()), TableLayout.NONE, Footprint.NONE, List.of());
            }
            Source leaf = replace.apply(sources.expect(name, upstream, choose));
            // It is read in the run's own session, whatever the view's zone.
            Dataset<Row> unused = leaf.rows();
            leaves.add(leaf);
            return leaf;
        }
    }
}
