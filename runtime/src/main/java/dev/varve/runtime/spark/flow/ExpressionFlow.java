package dev.varve.runtime.spark.flow;

import dev.varve.connectors.spark.Scala;
import dev.varve.planner.algebra.ValueUse.Role;
import dev.varve.planner.privacy.Marks;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.CreateNamedStruct;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetArrayStructFields;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.HigherOrderFunction;
import org.apache.spark.sql.catalyst.expressions.InSubquery;
import org.apache.spark.sql.catalyst.expressions.InheritAnalysisRules;
import org.apache.spark.sql.catalyst.expressions.LambdaFunction;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedLambdaVariable;
import org.apache.spark.sql.catalyst.expressions.OuterReference;
import org.apache.spark.sql.catalyst.expressions.ScalaUDF;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;
import org.apache.spark.sql.catalyst.expressions.WindowSpecDefinition;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;

/**
 * Follows marks through resolved expressions. A function that it does not know is taken to calculate with its arguments.
 *
 * @param <T> what a mark says
 */
public final class ExpressionFlow<T> {
    /** Spark's classes, by what they do with their arguments. Some are in only some of its versions. */
    private static final Map<Role, Set<String>> FUNCTIONS = Map.of(
            Role.KEPT,
            names(
                    "Alias If CaseWhen Coalesce Nvl Nvl2 First Last AnyValue CollectList CreateArray CreateMap Explode"
                            + " PosExplode Inline GeneratorOuter Stack GetArrayItem ElementAt TryElementAt Get Slice Flatten"
                            + " ArrayCompact ArrayAppend ArrayPrepend Lag Lead NthValue WindowExpression KnownNotNull SortOrder"),
            Role.COUNTED,
            names("IsNull IsNotNull Count Size ArraySize TypeOf Grouping GroupingID Rank DenseRank PercentRank"),
            Role.GROUPED,
            names("CollectSet ArrayDistinct ArrayUnion Mode SortArray"),
            Role.TOLD_APART,
            names("HyperLogLogPlusPlus HllSketchAgg"),
            Role.RANKED,
            names("Min Max Least Greatest ArrayMin ArrayMax LessThan LessThanOrEqual GreaterThan GreaterThanOrEqual"
                    + " Between"),
            Role.HASHED,
            names("Murmur3Hash XxHash64 Crc32"));

    /** Each makes text that is equal where its arguments are. */
    private static final Set<String> JOINING = names("Concat ConcatWs ArrayJoin ListAgg StructsToJson");

    private static final Set<String> DIGESTING = names("Md5 Sha1 Sha2");

    /** Each compares its first argument with the others. */
    private static final Set<String> COMPARING = names("EqualTo EqualNullSafe EqualNull In NullIf ArrayContains"
            + " ArrayPosition ArrayRemove ArraysOverlap ArrayIntersect ArrayExcept");

    private final FlowRules<T> rules;
    private final Function<Attribute, Marks<T>> columns;
    private final Function<LogicalPlan, List<Marks<T>>> subqueries;
    private final Map<ExprId, Marks<T>> variables = new HashMap<>();

    ExpressionFlow(
            FlowRules<T> rules,
            Function<Attribute, Marks<T>> columns,
            Function<LogicalPlan, List<Marks<T>>> subqueries) {
        this.rules = rules;
        this.columns = columns;
        this.subqueries = subqueries;
    }

    /** The marks of SQL over one row with these columns. Of sort terms only the first counts, as the others settle ties. */
    public static <T> Marks<T> over(Marks<T> row, List<Expression> terms, FlowRules<T> rules) {
        List<Marks<T>> all =
                new ExpressionFlow<>(rules, column -> row.at(column.name()), plan -> List.of()).each(terms);
        return all.isEmpty() ? Marks.none() : all.get(0);
    }

    private static Set<String> names(String text) {
        return Set.of(text.split(" ", -1));
    }

    List<Marks<T>> each(List<? extends Expression> expressions) {
        return expressions.stream().map(this::of).toList();
    }

    Marks<T> of(Expression expression) {
        if (expression instanceof Attribute column) {
            return columns.apply(column);
        }
        if (expression instanceof OuterReference outer) {
            return columns.apply(outer.toAttribute());
        }
        if (expression instanceof NamedLambdaVariable variable) {
            return variables.getOrDefault(variable.exprId(), Marks.none());
        }
        if (expression instanceof Literal literal) {
            return literal.dataType() instanceof StringType ? rules.ofText(literal.toString()) : Marks.none();
        }
        if (expression instanceof GetStructField field) {
            return of(field.child()).at(field.extractFieldName());
        }
        if (expression instanceof GetArrayStructFields fields) {
            return of(fields.child()).at(fields.field().name());
        }
        if (expression instanceof CreateNamedStruct struct) {
            List<Marks<T>> values = each(Scala.list(struct.valExprs()));
            return Marks.ofAll(IntStream.range(0, values.size())
                    .mapToObj(i -> values.get(i).as(struct.dataType().fieldNames()[i]))
                    .toList());
        }
        return ofManyRows(expression);
    }

    private Marks<T> ofManyRows(Expression expression) {
        if (expression instanceof InSubquery in) {
            List<Marks<T>> own = each(Scala.list(in.values()));
            List<Marks<T>> theirs = subqueries.apply(in.query().plan());
            IntStream.range(0, own.size()).forEach(i -> rules.compare(own.get(i), theirs.get(i)));
            return Marks.none();
        }
        if (expression instanceof SubqueryExpression subquery) {
            Marks<T> found = Marks.ofAll(subqueries.apply(subquery.plan()));
            return subquery.nodeName().equals("Exists") ? Marks.none() : found;
        }
        if (expression instanceof WindowSpecDefinition window) {
            each(Scala.list(window.partitionSpec())).forEach(key -> rules.after(Role.TOLD_APART, key));
            each(Scala.list(window.orderSpec())).stream().limit(1).forEach(term -> rules.after(Role.RANKED, term));
            return Marks.none();
        }
        if (expression instanceof AggregateExpression aggregate) {
            each(Scala.list(aggregate.filter().toList()));
            if (aggregate.isDistinct()) {
                each(Scala.list(aggregate.aggregateFunction().children()))
                        .forEach(value -> rules.after(Role.TOLD_APART, value));
            }
            return of(aggregate.aggregateFunction());
        }
        return expression instanceof HigherOrderFunction function ? ofLambdas(function) : ofCall(expression);
    }

    private Marks<T> ofLambdas(HigherOrderFunction function) {
        Marks<T> elements = Marks.ofAll(each(Scala.list(function.arguments())));
        List<Marks<T>> results = new ArrayList<>();
        for (Expression given : Scala.list(function.functions())) {
            if (given instanceof LambdaFunction lambda) {
                Scala.list(lambda.arguments()).forEach(variable -> variables.put(variable.exprId(), elements));
                results.add(lambda.hidden() ? elements : of(lambda.function()));
            }
        }
        boolean keepsElements = ((Expression) function).nodeName().matches(".*(Filter|Sort)");
        return keepsElements ? elements : Marks.ofAll(results);
    }

    private Marks<T> ofCall(Expression call) {
        List<Expression> given =
                Scala.list(call instanceof InheritAnalysisRules replaced ? replaced.parameters() : call.children());
        List<Marks<T>> arguments = each(given);
        Marks<T> result = resultOf(call, given, arguments);
        return !result.isEmpty() && call.dataType() instanceof BooleanType ? Marks.none() : result;
    }

    private Marks<T> resultOf(Expression call, List<Expression> given, List<Marks<T>> arguments) {
        String name = call.nodeName();
        Marks<T> all = Marks.ofAll(arguments);
        if (call instanceof ScalaUDF udf && udf.name().equals("varve_pseudonym")) {
            return rules.after(Role.CALCULATED, all).plus(rules.ofPseudonym());
        }
        if (COMPARING.contains(name)) {
            IntStream.range(1, given.size())
                    .filter(i -> !isNull(given.get(0)) && !isNull(given.get(i)))
                    .forEach(i -> rules.compare(arguments.get(0), arguments.get(i)));
            return name.equals("ArrayPosition") ? Marks.none() : arguments.get(0);
        }
        if (name.equals("MaxBy") || name.equals("MinBy")) {
            rules.after(Role.RANKED, arguments.get(1));
            return arguments.get(0);
        }
        if (all.isEmpty()) {
            return all;
        }
        if (DIGESTING.contains(name)) {
            return rules.ofDigest(all.blended());
        }
        if (JOINING.contains(name) || call instanceof Cast) {
            return ofConversion(call, all);
        }
        Role role = FUNCTIONS.entrySet().stream()
                .filter(functions -> functions.getValue().contains(name))
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse(call instanceof UserDefinedExpression ? Role.HANDED_OVER : Role.CALCULATED);
        boolean keepsFields = role == Role.KEPT || role == Role.GROUPED || role == Role.RANKED;
        return rules.after(role, keepsFields ? all : all.blended());
    }

    private Marks<T> ofConversion(Expression call, Marks<T> value) {
        if (call.dataType() instanceof StringType || call.dataType() instanceof BinaryType) {
            return value.blended();
        }
        boolean nested = call.dataType() instanceof StructType || call.dataType() instanceof ArrayType;
        return nested ? value : rules.after(Role.CALCULATED, value);
    }

    private static boolean isNull(Expression expression) {
        return expression instanceof Cast cast
                ? isNull(cast.child())
                : expression instanceof Literal literal && literal.value() == null;
    }
}
