package dev.varve.runtime.query;

import dev.varve.connectors.delta.DeltaTables;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.storage.Storage;
import dev.varve.runtime.run.Warehouse;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** Shows a warehouse to Spark as a catalog that can only be read, so that Spark itself resolves {@code app.events}. */
public final class WarehouseCatalog implements TableCatalog {
    static final String NAME = "varve";
    static final String ROOT = "root";

    private String root = ".";

    @Override
    public void initialize(String name, CaseInsensitiveStringMap options) {
        root = Objects.requireNonNull(options.get(ROOT));
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public Table loadTable(Identifier identifier) throws NoSuchTableException {
        Warehouse warehouse = warehouse();
        String name = Stream.concat(Stream.of(identifier.namespace()), Stream.of(identifier.name()))
                .collect(Collectors.joining("."));
        if (!Warehouse.isName(name)
                || !TableVersion.existsAt(warehouse.storage(), warehouse.locate(name, warehouse.root()))) {
            throw new NoSuchTableException(identifier);
        }
        return DeltaTables.forCatalog(SparkSession.active(), warehouse.locate(name, warehouse.root()));
    }

    @Override
    public Identifier[] listTables(String[] namespace) {
        String prefix = String.join(".", namespace) + ".";
        return warehouse().tables().stream()
                .filter(name -> name.startsWith(prefix))
                .map(name -> Identifier.of(namespace, name.substring(prefix.length())))
                .toArray(Identifier[]::new);
    }

    @Override
    public Table alterTable(Identifier identifier, TableChange... changes) {
        throw new UnsupportedOperationException("A query only reads");
    }

    @Override
    public boolean dropTable(Identifier identifier) {
        throw new UnsupportedOperationException("A query only reads");
    }

    @Override
    public void renameTable(Identifier from, Identifier to) {
        throw new UnsupportedOperationException("A query only reads");
    }

    private Warehouse warehouse() {
        return new Warehouse(new Storage(SparkSession.active().sessionState().newHadoopConf()), new Path(root));
    }
}
