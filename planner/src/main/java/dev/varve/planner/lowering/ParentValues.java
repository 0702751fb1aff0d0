package dev.varve.planner.lowering;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Aggregation;
import dev.varve.api.spi.SafeNames;
import dev.varve.planner.algebra.AttributionNode;
import dev.varve.planner.algebra.Field;
import dev.varve.planner.algebra.Flatten;
import dev.varve.planner.algebra.Join;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.algebra.Sql;
import java.util.Collection;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** After flattening, a value from outside the last array is on the row of every one of its elements. */
public final class ParentValues {
    /** The functions whose result changes if a value is repeated, but for a count, which is asked how many rows there are. */
    private static final Set<Aggregation> WEIGHING = EnumSet.of(
            Aggregation.SUM,
            Aggregation.AVG,
            Aggregation.STDDEV,
            Aggregation.MEDIAN,
            Aggregation.PERCENTILE,
            Aggregation.APPROX_PERCENTILE);

    private ParentValues() {}

    /**
     * Refuses a measure that would take such a value once for each element.
     *
     * @param fieldsOf the columns and nested fields that some SQL reads, in lower case
     * @param addedBy the columns that a lookup adds
     */
    public static void guard(
            Plan plan, Function<Sql, Set<String>> fieldsOf, Function<Join, Collection<String>> addedBy) {
        List<Flatten> arrays = plan.all(Flatten.class);
        if (arrays.isEmpty()) {
            return;
        }
        String element = arrays.get(arrays.size() - 1).element().name();
        Set<String> ofElement = new HashSet<>(Set.of(SafeNames.fold(element)));
        for (Join lookup : plan.all(Join.class)) {
            if (lookup.keys().stream().anyMatch(key -> readsAny(fieldsOf.apply(key.own()), ofElement))) {
                addedBy.apply(lookup).forEach(column -> ofElement.add(SafeNames.fold(column)));
            }
        }
        Stream<Field> summed = plan
                .find(AttributionNode.class)
                .flatMap(AttributionNode::value)
                .map(value -> new Field(AttributionNode.VALUE, value))
                .stream();
        Stream<Field> measured = plan.sourceMetrics().stream()
                .filter(metric -> WEIGHING.contains(metric.function()))
                .flatMap(metric -> metric.argument().map(value -> new Field(metric.name(), value)).stream());
        for (Field weighed : Stream.concat(summed, measured).toList()) {
            Set<String> read = fieldsOf.apply(weighed.sql());
            if (!read.isEmpty() && !readsAny(read, ofElement)) {
                throw refusal(weighed, element);
            }
        }
    }

    private static boolean readsAny(Set<String> paths, Set<String> columns) {
        return paths.stream().anyMatch(path -> columns.contains(path.replaceFirst("\\..*", "")));
    }

    private static VarveException refusal(Field weighed, String element) {
        Sql value = weighed.sql();
        return ErrorCode.AMBIGUOUS_JOB
                .failure(
                        weighed.name() + " would take " + value + " once for each element of " + element
                                + ", as it belongs to the parent row",
                        "measure it in a recipe without flatten; or, if each element is to count, flatten in a select and"
                                + " measure that")
                .at(value.place());
    }
}
