package dev.varve.runtime.compile;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import dev.varve.api.spi.Days;
import dev.varve.api.spi.Fingerprint;
import dev.varve.planner.algebra.Join;
import dev.varve.planner.algebra.Linking;
import dev.varve.planner.algebra.Sql;
import dev.varve.runtime.vectorized.stage.Partials;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;

/**
 * Folds a recipe's rows by user and device wherever its own folding has the person, and merges those states by person afterwards.
 * So no row is joined, and no stored state depends on a link.
 */
final class PersonStates {
    private static final String USER = "_varve_user";
    private static final String DEVICE = "_varve_device";

    /** Its keys are those of the recipe's own folding and its members, with the user in place of each person, and then a device for each. */
    final Folding byDevice;

    private final Compilation context;
    private final Join links;
    private final Linking linking;
    private final Folding byPerson;

    /** The places of the keys and members that are the person, or NULL where some condition fails. */
    private final List<Integer> personal;

    PersonStates(Compilation context, Folding byPerson) {
        this.context = context;
        this.links = context.plan.links().orElseThrow();
        this.linking = links.linking().orElseThrow();
        this.byPerson = byPerson;
        Dataset<Row> input = context.plan.sourceRows().accept(new Compiler(context, Days.NONE, false));
        // They are the ones that change their type with the person's.
        List<DataType> probed = byPerson.keyTypesOver(input.withColumn(Linking.PERSON, lit(true)));
        this.personal = IntStream.range(0, probed.size())
                .filter(i ->
                        probed.get(i) instanceof BooleanType && byPerson.shape().type(i) instanceof StringType)
                .boxed()
                .toList();
        List<Column> keys = new ArrayList<>(byPerson.keysAndMembers());
        for (int place : personal) {
            keys.set(place, col(USER + place));
            keys.add(col(DEVICE + place));
        }
        this.byDevice = byPerson.by(input, this::withIds, keys);
    }

    /** Rows whose person says only whether they have one. */
    static Dataset<Row> unlinked(Compilation context, Join links, Dataset<Row> rows) {
        return withPerson(context, links, rows, links.linking().orElseThrow().anyone());
    }

    private static Dataset<Row> withPerson(Compilation context, Join links, Dataset<Row> rows, String sql) {
        return rows.withColumn(
                Linking.PERSON,
                context.analyzer.value(rows, new Sql(sql, links.place())).column());
    }

    private Dataset<Row> withIds(Dataset<Row> rows) {
        return unlinked(context, links, withId(withId(rows, linking.userText(), USER), linking.deviceText(), DEVICE));
    }

    /** Adds what each personal key is with an id in place of the person. */
    private Dataset<Row> withId(Dataset<Row> rows, String id, String prefix) {
        Dataset<Row> keyed = withPerson(context, links, rows, id);
        for (int place : personal) {
            keyed = keyed.withColumn(prefix + place, byPerson.keysAndMembers().get(place));
        }
        return keyed;
    }

    /** Differs whenever stored states would be read differently, or were folded by other ids. */
    String format(boolean asRows) {
        return byDevice.format(asRows) + " " + Fingerprint.of(Stream.of(linking.person()));
    }

    /** Partial states of {@link #byDevice} as those of the recipe's own folding. */
    Partials merged(Partials partials) {
        int keys = byPerson.shape().position();
        // The personal keys of one state come from one row, so those that are not NULL agree.
        Dataset<Row> states = byDevice.unpacked(partials)
                .withColumn(USER, firstOf(personal.stream()))
                .withColumn(
                        DEVICE,
                        firstOf(IntStream.range(keys, keys + personal.size()).boxed()));
        Dataset<Row> linked = states.join(
                        context.prepared(links), col(DEVICE).equalTo(col(LookupCompiler.KEY + 0)), "left")
                .withColumn(
                        Linking.PERSON,
                        functions.expr(linking.over(DEVICE, USER).person()));
        List<Column> columns = new ArrayList<>();
        String[] names = byPerson.shape().schema().fieldNames();
        for (int i = 0; i < names.length; i++) {
            columns.add((i < keys ? key(i, keys) : col(names[i])).as(names[i]));
        }
        return byPerson.ofStates(StateColumns.select(linked, columns));
    }

    private Column key(int place, int firstDevice) {
        if (!personal.contains(place)) {
            return col("k" + place);
        }
        Column anyId = firstOf(Stream.of(place, firstDevice + personal.indexOf(place)));
        return functions.when(anyId.isNotNull(), col(Linking.PERSON));
    }

    private static Column firstOf(Stream<Integer> keys) {
        Column none = lit(null).cast(DataTypes.StringType);
        return functions.coalesce(Stream.concat(keys.map(place -> col("k" + place)), Stream.of(none))
                .toArray(Column[]::new));
    }
}
