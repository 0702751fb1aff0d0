package dev.varve.runtime.execute.sharing;

import static dev.varve.api.spi.Refusals.invalid;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.TableName;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.spark.Metastore;
import dev.varve.connectors.spark.SparkTypes;
import dev.varve.planner.job.Renaming;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.store.Catalog;
import dev.varve.runtime.observe.store.StoredView;
import dev.varve.runtime.observe.store.Warehouse;
import dev.varve.runtime.observe.table.CatalogEntry;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.spark.SparkErrors;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.types.StructType;

/** Keeps a catalog's entries in step with a job's tables and views. Without a catalog it does nothing, and needs no Spark. */
public record Registrar(Sources sources) {
    /** Says that a session was started for one command, so that a catalog in its memory would serve nobody. */
    public static final String OWN_SESSION = "spark.varve.ownSession";

    private static final Place PLACE = Place.NOWHERE.at(Keys.CATALOG);

    private boolean isWanted() {
        return sources.run().job().states(Keys.CATALOG) && !sources.run().isDeferredRun();
    }

    private Metastore metastore() {
        return new Metastore(sources.catalog().session().spark());
    }

    private static Optional<String> nameOf(Target target) {
        return Optional.of(TableName.of(target.name()).table()).filter(Warehouse::isName);
    }

    /** Throws if any of the names cannot be had. It changes nothing. */
    public void check(List<Target> targets) {
        if (!isWanted()) {
            return;
        }
        Metastore metastore = metastore();
        if (!metastore.lasts()
                && metastore.spark().conf().get(OWN_SESSION, "false").equals("true")) {
            throw ErrorCode.BAD_SETUP
                    .failure(
                            "Spark has no metastore, so the catalog would end with this command",
                            "run it with spark-submit and --conf spark.sql.catalogImplementation=hive")
                    .at(PLACE);
        }
        for (Target target : targets) {
            nameOf(target).ifPresent(name -> {
                if (!name.matches("\\w+\\.\\w+")) {
                    throw invalid("a metastore cannot hold the name " + name, "use ASCII letters, digits and _")
                            .at(Place.table(name));
                }
                Place.table(name)
                        .check(() -> CatalogEntry.check(sources.catalog().storage(), metastore, name, target));
                sources.views().wanted(name).ifPresent(view -> view.sources()
                        .forEach(read -> checkRead(name, read, targets)));
            });
        }
    }

    /** In the catalog, a view's names must mean what they mean to Varve. */
    private void checkRead(String view, String read, List<Target> targets) {
        boolean same = Catalog.isSparkName(read)
                || (Warehouse.isName(read)
                        && (targets.stream().anyMatch(target -> nameOf(target).equals(Optional.of(read)))
                                || metastore().leadsTo(read, sources.catalog().locate(read))));
        if (!same) {
            throw invalid(
                            "the view " + view + " reads " + read + ", which is not in the catalog",
                            "let it read whole tables that this job, or another with catalog, makes")
                    .at(Place.table(view));
        }
    }

    /** Comes after the table's run, and after that of all it reads. */
    public void register(Target target, Outcome outcome) {
        if (!isWanted() || Catalog.isSparkName(target.name())) {
            return;
        }
        Optional<String> name = nameOf(target);
        if (name.isEmpty()) {
            outcome.warn("it is not in the catalog, which takes only tables with a name of two parts");
        } else if (sources.run().isDryRun()) {
            if (!metastore().has(name.get())) {
                outcome.detail("it would be put in the catalog");
            }
        } else if (put(name.get(), target)) {
            outcome.detail("its entry in the catalog was brought up to date");
        }
    }

    private boolean put(String name, Target target) {
        Optional<StoredView> view = sources.views().stored(name);
        if (view.isEmpty()) {
            Optional<TableVersion> table = target.table();
            if (table.isEmpty()) {
                return false;
            }
            StructType columns = SparkTypes.withCommentsOnly(table.get().schema());
            return metastore()
                    .putTable(
                            name,
                            target.location(),
                            columns,
                            table.get().description().orElse(""));
        }
        try {
            StoredView stored = view.get();
            String description = stored.labels().description().orElse("");
            return metastore().putView(name, target.location(), stored.query(), stored.schema(), description);
        } catch (Exception e) {
            if (!(e instanceof AnalysisException)) {
                throw e;
            }
            throw ErrorCode.INVALID_SQL
                    .failure(
                            "the catalog does not take the view " + name + ": "
                                    + SparkErrors.inQuery(e).problem(),
                            "write it in plain Spark SQL, without Varve's subscripts and hidden columns; or make a table with sql")
                    .causedBy(e);
        }
    }

    /** Removes, from the job's datasets, the entries of this warehouse whose tables and views have been dropped. */
    public void removeDropped(List<Target> targets) {
        if (!isWanted() || sources.run().isDryRun()) {
            return;
        }
        Catalog catalog = sources.catalog();
        Metastore metastore = metastore();
        targets.stream()
                .flatMap(target -> Stream.concat(
                        nameOf(target).stream(),
                        catalog.renamingsOf(target.location()).stream().map(Renaming::from)))
                .filter(Warehouse::isName)
                .map(name -> name.substring(0, name.indexOf('.')))
                .distinct()
                .flatMap(dataset -> metastore.names(dataset).stream())
                .filter(name -> Warehouse.isName(name)
                        && catalog.storage().status(catalog.locate(name)).isEmpty())
                .filter(name -> metastore.leadsTo(name, catalog.locate(name)))
                .forEach(metastore::remove);
    }
}
