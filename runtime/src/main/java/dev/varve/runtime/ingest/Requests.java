package dev.varve.runtime.ingest;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Fingerprint;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.TableName;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.shards.FileLister;
import dev.varve.connectors.shards.FileNames;
import dev.varve.connectors.shards.Shard;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.planner.algebra.Sql;
import dev.varve.planner.migration.Erased;
import dev.varve.planner.migration.ErasureFacts;
import dev.varve.runtime.protect.KeyFunctions;
import dev.varve.runtime.protect.Keyset;
import dev.varve.runtime.shards.ConformedReader;
import dev.varve.runtime.source.Source;
import dev.varve.runtime.source.Sources;
import dev.varve.runtime.source.Upstream;
import dev.varve.runtime.sql.ExpressionAnalyzer;
import dev.varve.runtime.sql.Periods;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;

/** The requests for erasure that one table obeys, as they are now or as some upstream will leave them. */
record Requests(Sources sources, ErasureRules stated, Place place, Upstream upstream) {
    /** The column that {@link #mark} adds. */
    static final String REQUESTED = ConformedReader.REQUESTED;

    private static final String KEY = "_varve_key_";
    private static final String FOUND = "_varve_found";

    boolean isEmpty() {
        return stated.rules().isEmpty();
    }

    List<String> names() {
        return stated.rules().stream().map(ErasureRules.Rule::from).toList();
    }

    Requests after(Upstream other) {
        return new Requests(sources, stated, place, other);
    }

    /** Whether the job has yet to write them. */
    boolean areForeseen() {
        return names().stream().anyMatch(name -> upstream.schema(name).isPresent());
    }

    /** It needs no Spark. */
    ErasureFacts facts(Optional<IngestState> state) {
        return new ErasureFacts(
                isEmpty() ? Optional.empty() : Optional.of(fingerprint()),
                state.flatMap(IngestState::erased).orElse(Erased.NOTHING));
    }

    /** Empty text where only their rows can tell whether they have changed. */
    String fingerprint() {
        return isEmpty() || areForeseen()
                ? ""
                : fingerprint(names().stream().map(this::stamp).toList());
    }

    private String fingerprint(List<String> stamps) {
        return stamps.contains("")
                ? ""
                : sources.run()
                        .variables()
                        .fingerprint(
                                stated.rules().stream()
                                        .map(ErasureRules.Rule::keys)
                                        .toList(),
                                stated.zone(),
                                stamps);
    }

    private String stamp(String name) {
        return sources.catalog().pinned(name).map(Requests::stamp).orElseGet(() -> {
            if (!FileNames.isPath(name)
                    || ShardPattern.isDated(name)
                    || TableName.of(name).isDecorated()) {
                return "";
            }
            List<String> files = new FileLister(
                            sources.catalog().storage(), sources.catalog().base(), name)
                    .files(file -> false).stream().map(Shard::stamp).toList();
            return files.isEmpty() || files.contains("") ? "" : Fingerprint.of(files.stream());
        });
    }

    private static String stamp(TableVersion table) {
        return Fingerprint.of(Stream.of(
                table.id(),
                DataFile.fingerprint(table.files()),
                table.schema().catalogString(),
                table.physicalNames()));
    }

    /** The rules, with the versions that are read. */
    ErasureRules applied() {
        return stated.at(names().stream()
                .map(name -> sources.catalog()
                        .pinned(name)
                        .map(TableVersion::version)
                        .orElse(-1L))
                .toList());
    }

    /** Whether a key that the table's state was made with may no longer be among them. */
    boolean withdrawn(IngestState state) {
        if (areForeseen()) {
            return false;
        }
        Optional<ErasureRules> before = state.rules().filter(was -> was.rules().equals(stated.rules()));
        if (before.isEmpty() || before.get().versions().contains(-1L)) {
            return true;
        }
        try {
            List<Source> earlier = new ArrayList<>();
            List<String> stamps = new ArrayList<>();
            for (String name : names()) {
                String past = name + "@v" + before.get().versions().get(earlier.size());
                earlier.add(sources.open(past));
                stamps.add(stamp(sources.decorator(
                                TableName.of(past),
                                sources.catalog().pinned(name).orElseThrow())
                        .version()));
            }
            return !fingerprint(stamps).equals(facts(Optional.of(state)).done().requests())
                    || IntStream.range(0, earlier.size()).anyMatch(i -> !keysOf(i, earlier.get(i))
                            .except(keysOf(i, sources.open(names().get(i))))
                            .isEmpty());
        } catch (Exception purgedOrReplaced) {
            return true;
        }
    }

    /** Whether nobody has asked to be erased. */
    boolean haveNoRows() {
        return IntStream.range(0, names().size())
                .allMatch(i -> keysOf(i, open(i)).isEmpty());
    }

    /** Adds {@link #REQUESTED} to clear rows, and keeps their order. NULL matches nothing. */
    Dataset<Row> mark(Dataset<Row> rows) {
        Dataset<Row> marked = rows.withColumn(REQUESTED, lit(false));
        for (int i = 0; i < stated.rules().size(); i++) {
            List<Named<String>> keys = stated.rules().get(i).keys();
            ExpressionAnalyzer analyzer = sources.catalog().session().analyzer("the table");
            Dataset<Row> requested = keysOf(i, open(i));
            Column matches = lit(true);
            for (int k = 0; k < keys.size(); k++) {
                ExpressionAnalyzer.Typed own =
                        analyzer.key(rows, new Sql(keys.get(k).name(), place.at(Keys.KEY)));
                requested = as(requested, KEY + k, own.type(), keys.get(k), names().get(i));
                matches = matches.and(own.column().equalTo(col(KEY + k)));
            }
            marked = marked.join(
                            functions.broadcast(requested.distinct().withColumn(FOUND, lit(true))), matches, "left")
                    .withColumn(REQUESTED, col(REQUESTED).or(col(FOUND).isNotNull()))
                    .drop(requested.columns())
                    .drop(FOUND);
        }
        return marked;
    }

    /** Throws if the rules do not suit rows like these, or the requests. It reads no rows. */
    void check(Dataset<Row> rows) {
        if (!isEmpty()) {
            Dataset<Row> unused = mark(rows);
        }
    }

    private Source open(int rule) {
        return place.at(Keys.FROM).within(() -> sources.expect(names().get(rule), upstream, UnaryOperator.identity()));
    }

    private Dataset<Row> keysOf(int rule, Source source) {
        List<Named<String>> keys = stated.rules().get(rule).keys();
        ExpressionAnalyzer analyzer = sources.catalog().session().analyzer(source.name());
        return source.rows()
                .select(IntStream.range(0, keys.size())
                        .mapToObj(k -> analyzer.key(
                                        source.rows(), new Sql(keys.get(k).value(), place.at(Keys.KEY)))
                                .column()
                                .as(KEY + k))
                        .toArray(Column[]::new));
    }

    /** Gives the requests' key the type of the table's. One that this type cannot hold matches no row, and is left out. */
    private Dataset<Row> as(Dataset<Row> requested, String name, DataType wanted, Named<String> key, String from) {
        DataType given = requested.schema().apply(name).dataType();
        Column value = col(name);
        if (given instanceof StringType && (wanted instanceof StringType || isPlain(wanted))) {
            List<Keyset> keysets = stated.keysets().stream()
                    .filter(Keyset::isNamedBy)
                    .map(variable -> Keyset.namedBy(sources.catalog().storage(), variable))
                    .toList();
            // The table may hold pseudonyms that it was given, so a protected key matches in both its forms.
            return requested
                    .withColumn(
                            name,
                            functions.explode(
                                    functions.array(value, KeyFunctions.inTheClear(value, key.value(), from, keysets))))
                    .withColumn(name, value.try_cast(wanted));
        }
        if (DataType.equalsIgnoreNullability(given, wanted)) {
            return requested;
        }
        if (given instanceof NumericType && wanted instanceof NumericType) {
            return requested
                    .where(value.try_cast(wanted).try_cast(given).equalTo(value))
                    .withColumn(name, value.try_cast(wanted));
        }
        if (wanted instanceof StringType && (given instanceof IntegralType || given instanceof DateType)) {
            return requested.withColumn(name, value.cast(wanted));
        }
        throw new VarveException(
                        ErrorCode.WRONG_TYPE,
                        key.name() + " is " + wanted.sql() + ", and " + key.value() + " of " + from + " is "
                                + given.sql(),
                        "give both one type, with types or a cast")
                .at(place.at(Keys.KEY));
    }

    private static boolean isPlain(DataType type) {
        return type instanceof NumericType || Periods.isTime(type);
    }
}
