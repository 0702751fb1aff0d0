package dev.varve.runtime.spark;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Type;
import dev.varve.connectors.spark.Scala;
import dev.varve.connectors.spark.SparkTypes;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NamedParameter;
import org.apache.spark.sql.catalyst.analysis.UnresolvedExtractValue;
import org.apache.spark.sql.catalyst.analysis.UnresolvedFunction;
import org.apache.spark.sql.catalyst.expressions.CurrentTimeZone;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExtractValue$;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;

/**
 * What Varve adds to Spark's expressions: variables, and subscripts on arrays of keys and values, as GA4 has them.
 * {@code params['page']} is that key's value as text, and {@code params['page'].int_value} one field of it. A name in
 * brackets is always a key, and one after a dot is first a field of the elements.
 */
public final class Dialect {
    private static final String SUBSCRIPT = "varve_subscript";
    private static final String KEY = "key";
    private static final String VALUE = "value";

    private static final Pattern VARYING =
            Pattern.compile("(?i)['\"]\\s*(now|today|yesterday|tomorrow)\\b|\\btablesample\\b|aes_(en|de)crypt");

    private Dialect() {}

    /** Types are known only during analysis, so a subscript becomes a function, which Spark builds from resolved arguments. */
    static void install(SparkSession spark) {
        define(
                spark,
                SUBSCRIPT,
                given -> subscript(
                        given.get(0), given.get(1), Literal.TrueLiteral().equals(given.get(2)), given.size() > 3));
    }

    /** A parsed expression with its variables bound and its subscripts marked. It does not enter subqueries. */
    public static Expression translate(Expression parsed, Map<String, String> variables) {
        return translate(parsed, name -> variable(name, variables));
    }

    static Expression variable(String name, Map<String, String> variables) {
        String value = variables.get(name);
        if (value == null) {
            String fix = "give --var " + name + "=VALUE";
            throw ErrorCode.INVALID_SQL
                    .failure(
                            "the SQL uses :" + name + ", which has no value",
                            name.equals(Statement.AS_OF) ? "only a sql table knows the as-of day; here, " + fix : fix)
                    .blaming(":" + name);
        }
        return Literal.create(value, DataTypes.StringType);
    }

    static Expression translate(Expression parsed, Function<String, Expression> variables) {
        if (parsed instanceof NamedParameter parameter) {
            return variables.apply(parameter.name());
        }

        Expression inner = parsed.mapChildren(child -> translate(child, variables));
        if (!(inner instanceof UnresolvedExtractValue extract
                && extract.extraction() instanceof Literal name
                && name.dataType() instanceof StringType)) {
            return inner;
        }
        // The parser makes one node of both a.b and a['b']. Only in the first does the name share that node's origin.
        boolean dotted = ((UnresolvedExtractValue) parsed).extraction().origin().equals(parsed.origin());
        Expression child = extract.child();
        if (child instanceof UnresolvedFunction call && call.nameParts().head().equals(SUBSCRIPT)) {
            var given = call.children();
            child = call(SUBSCRIPT, given.apply(0), given.apply(1), given.apply(2), Literal.TrueLiteral());
        }
        return call(SUBSCRIPT, child, name, Literal.create(dotted, DataTypes.BooleanType));
    }

    private static Expression subscript(Expression container, Expression name, boolean dotted, boolean whole) {
        Optional<Type> ofValues = SparkTypes.fromSpark(container.dataType()) instanceof Type.ListOf list
                        && list.element() instanceof Type.Struct entry
                        && entry.find(KEY).isPresent()
                        && !(dotted && entry.find(name.toString()).isPresent())
                ? entry.find(VALUE).map(Type.Member::type)
                : Optional.empty();
        if (ofValues.isEmpty()) {
            return ExtractValue$.MODULE$.apply(
                    container,
                    name,
                    org.apache.spark.sql.catalyst.analysis.package$.MODULE$.caseInsensitiveResolution());
        }
        Expression position = call("array_position", field(container, KEY), name);
        Expression place = call("int", call("-", position, Literal.create(1, DataTypes.IntegerType)));
        Expression value = call("get", field(container, VALUE), place);
        if (whole || !(ofValues.get() instanceof Type.Struct typed)) {
            return value;
        }
        return call(
                "coalesce",
                typed.names().stream()
                        .map(one -> call("string", field(value, one)))
                        .toArray(Expression[]::new));
    }

    private static Expression field(Expression of, String name) {
        return new UnresolvedExtractValue(of, Literal.create(name, DataTypes.StringType));
    }

    /** Gives a session a function that is built from its resolved arguments. */
    public static void define(SparkSession spark, String name, Function<List<Expression>, Expression> builder) {
        spark.sessionState()
                .functionRegistry()
                .createOrReplaceTempFunction(name, arguments -> builder.apply(Scala.list(arguments)), "built-in");
    }

    public static Expression call(String function, Expression... arguments) {
        return org.apache.spark.sql.catalyst.analysis.UnresolvedFunction$.MODULE$.apply(
                function, Scala.seq(List.of(arguments)), false);
    }

    /** Text as SQL. */
    public static String literal(String text) {
        return Literal.create(text, DataTypes.StringType).sql();
    }

    /** Whether a resolved expression could give another value in another run, UDFs aside. */
    public static boolean varies(Expression resolved) {
        return !resolved.deterministic()
                || resolved.exists(part ->
                        part.nodePatterns().contains(org.apache.spark.sql.catalyst.trees.TreePattern.CURRENT_LIKE())
                                && !(part instanceof CurrentTimeZone));
    }

    /** Whether SQL has what its analysed plan no longer shows to vary: a date such as 'today', a sample or a cipher. */
    public static boolean mayVary(String sql) {
        return VARYING.matcher(sql).find();
    }

    public static boolean callsUdf(Expression resolved) {
        return resolved.exists(
                part -> part instanceof UserDefinedExpression || part.nodeName().matches("SQL(Scalar)?Function.*"));
    }
}
