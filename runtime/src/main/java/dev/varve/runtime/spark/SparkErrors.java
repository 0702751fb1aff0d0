package dev.varve.runtime.spark;

import com.google.common.base.Splitter;
import com.google.common.base.Throwables;
import com.google.common.collect.Lists;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Words;
import dev.varve.connectors.delta.Versions;
import dev.varve.connectors.spark.Scala;
import dev.varve.planner.algebra.Sql;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.types.StructType;

/** Puts Spark's failures in Varve's terms: a code, one sentence and no stack. */
public final class SparkErrors {
    static final String WITHOUT_FEATURE = "turn that feature off where the data is written";

    /** The failures whose SQL state matches, which the same job would meet again on the same data. */
    private record Lasting(String states, ErrorCode code, String fix) {}

    /** The first that matches counts. Missing and existing files, 42K03 and 42K04, can be another writer's doing. */
    private static final List<Lasting> LASTING = List.of(
            new Lasting(
                    "22...",
                    ErrorCode.BAD_DATA,
                    "correct the data, or allow for it with a function such as try_cast or try_divide"),
            new Lasting(
                    "23001|23502|23512", ErrorCode.CHECK_FAILED, "correct the rows, or drop the table's constraint"),
            new Lasting("(21|23|38|39|P0)...|42K0B", ErrorCode.BAD_DATA, "correct the data, or the SQL that meets it"),
            new Lasting("KD00[0129C]", ErrorCode.BAD_DATA, "restore the file, or write it again"),
            new Lasting("54...", ErrorCode.LIMIT_EXCEEDED, "make the value smaller"),
            new Lasting("56038|KD004", ErrorCode.UNSUPPORTED_VERSION, WITHOUT_FEATURE),
            new Lasting("(46|F0)...", ErrorCode.BAD_SETUP, "correct Spark's settings"),
            new Lasting("0A...|42(?!K0[34])...", ErrorCode.INVALID_JOB, "change the job; --verbose shows more"));

    /** The way on for those who write BigQuery's UNNEST. */
    static final String WITHOUT_UNNEST =
            "Spark has no UNNEST: read a parameter as event_params['page_location'], or unroll an array with flatten or explode";

    private SparkErrors() {}

    /** Any failure of a run. Varve's own come through as they are, also from inside a task. */
    public static VarveException translate(Throwable failure) {
        List<Throwable> chain = Lists.reverse(Throwables.getCausalChain(failure));
        for (Throwable cause : Lists.reverse(chain)) {
            if (cause instanceof VarveException own) {
                return own;
            }
        }
        Throwable telling = chain.stream()
                .filter(UncheckedIOException.class::isInstance)
                .findFirst()
                .orElse(chain.get(0));
        return unsupportedPair(chain)
                .or(() -> unsupportedJava(chain))
                .or(() -> StorageErrors.among(chain))
                .or(() -> unlinked(chain))
                .or(() -> lasting(chain, telling))
                .orElseGet(
                        () -> ErrorCode.RUN_FAILED.failure(summary(telling), "a retry is safe; --verbose shows more"))
                .causedBy(failure);
    }

    /** On a Spark that is far off, a class may fail to link before the versions have been checked. */
    private static Optional<VarveException> unsupportedPair(List<Throwable> chain) {
        try {
            if (chain.stream().anyMatch(LinkageError.class::isInstance)) {
                Versions.checkClassPath();
            }
            return Optional.empty();
        } catch (VarveException refusal) {
            return Optional.of(refusal);
        }
    }

    /** The Hadoop of a Spark before 4.2 asks who the user is in a way that Java 23 and later refuse. */
    private static Optional<VarveException> unsupportedJava(List<Throwable> chain) {
        return chain.stream()
                .filter(cause -> cause instanceof UnsupportedOperationException
                        && String.valueOf(cause.getMessage()).startsWith("getSubject"))
                .findFirst()
                .map(
                        cause -> ErrorCode.UNSUPPORTED_VERSION.failure(
                                "this Spark does not run on Java "
                                        + Runtime.version().feature(),
                                "set JAVA_HOME to a JDK 17 or 21; or submit varve-spark-4.2.jar to Spark 4.2, or run bin/varve"));
    }

    /** A vendor's build may differ from the open one of its version, and a class path may mix two versions. */
    private static Optional<VarveException> unlinked(List<Throwable> chain) {
        return chain.stream()
                .filter(IncompatibleClassChangeError.class::isInstance)
                .findFirst()
                .map(cause -> ErrorCode.UNSUPPORTED_VERSION.failure(
                        "a library on the class path is not as Varve expects it: " + summary(cause),
                        "keep one Spark and one Delta Lake on the class path, of a pair that the manual lists"));
    }

    private static Optional<VarveException> lasting(List<Throwable> chain, Throwable telling) {
        for (Throwable cause : chain) {
            String state = cause instanceof SparkThrowable spark ? String.valueOf(spark.getSqlState()) : "";
            // The states of a file's read and of a UDF's call stand for whatever went wrong inside.
            if (state.matches("(38|39|KD)...") && StorageErrors.mayPass(chain)) {
                continue;
            }
            for (Lasting kind : LASTING) {
                if (state.matches(kind.states)) {
                    return Optional.of(new VarveException(kind.code, summary(cause), kind.fix));
                }
            }
            if (cause instanceof ArithmeticException) {
                return Optional.of(ErrorCode.BAD_DATA.failure(
                        "a sum is too great for its type: " + cause.getMessage(), "cast its argument to a wider type"));
            }
        }
        return chain.stream()
                .filter(StorageErrors::isCorruption)
                .findFirst()
                .map(cause -> ErrorCode.BAD_DATA.failure(
                        "a file is damaged: " + summary(telling), "restore it, or write it again"));
    }

    /** A failure to parse a whole query. */
    public static VarveException inParsing(Exception failure, String sql) {
        return BigQuerySyntax.fix(sql)
                .map(fix -> ErrorCode.INVALID_SQL.failure(summary(failure), fix))
                .orElseGet(() -> inQuery(failure));
    }

    /** A failure to analyse a whole query. */
    public static VarveException inQuery(Exception failure) {
        if (!(failure instanceof AnalysisException analysis)) {
            return translate(failure);
        }
        String condition = String.valueOf(analysis.getCondition());
        if (condition.equals("UNRESOLVABLE_TABLE_VALUED_FUNCTION")
                && unquoted(analysis, "name").equalsIgnoreCase("unnest")) {
            return ErrorCode.INVALID_SQL.failure(summary(failure), WITHOUT_UNNEST);
        }
        if (condition.equals("TABLE_OR_VIEW_NOT_FOUND")) {
            return ErrorCode.UNKNOWN_SOURCE.failure(summary(failure), "").blaming(unquoted(analysis, "relationName"));
        }
        ErrorCode code = condition.startsWith("UNRESOLVED_COLUMN") ? ErrorCode.UNKNOWN_COLUMN : ErrorCode.INVALID_SQL;
        return code.failure(summary(failure), "");
    }

    static VarveException inFragment(Exception failure, Sql sql, String source, StructType input) {
        if (!(failure instanceof AnalysisException analysis)) {
            return translate(failure).at(sql.place());
        }
        String condition = String.valueOf(analysis.getCondition());
        if (condition.startsWith("UNRESOLVED_COLUMN") || condition.equals("FIELD_NOT_FOUND")) {
            boolean nested = condition.equals("FIELD_NOT_FOUND");
            String name = unquoted(analysis, nested ? "fieldName" : "objectName");
            List<String> known =
                    nested ? Splitter.on(", ").splitToList(unquoted(analysis, "fields")) : List.of(input.fieldNames());
            boolean ofResult = sql.place().path().stream()
                            .skip(3)
                            .limit(2)
                            .anyMatch(List.of("derive", "orderBy", "having", "summary")::contains)
                    || sql.place().path().contains("checks")
                    || sql.place().path().contains("value");
            String problem = (ofResult ? "the row that this SQL sees" : source) + " has no "
                    + (nested ? "field" : "column") + " \"" + name + "\"";
            return ErrorCode.UNKNOWN_COLUMN
                    .failure(problem, Words.suggest(name, known))
                    .at(sql.place())
                    .blaming(name);
        }
        if (condition.equals("UNRESOLVED_ROUTINE")) {
            String name = unquoted(analysis, "routineName");
            List<String> functions = Scala.list(org.apache.spark.sql.catalyst.analysis.FunctionRegistry$.MODULE$
                            .builtin()
                            .listFunction())
                    .stream()
                    .map(FunctionIdentifier::funcName)
                    .sorted()
                    .toList();
            return ErrorCode.INVALID_SQL
                    .failure(
                            "there is no function \"" + name + "\"",
                            Words.didYouMean(name, functions).orElse("use one of Spark SQL's, or register it as a UDF"))
                    .at(sql.place())
                    .blaming(name);
        }
        ErrorCode code = condition.startsWith("DATATYPE_MISMATCH") ? ErrorCode.WRONG_TYPE : ErrorCode.INVALID_SQL;
        return code.failure(summary(failure), "").at(sql.place());
    }

    static String summary(Throwable failure) {
        return Objects.requireNonNullElse(failure.getMessage(), failure.toString())
                .strip()
                .lines()
                .findFirst()
                .orElse("")
                .replaceFirst("^\\[[A-Z_.0-9]+] ", "")
                .replaceFirst("\\.? ?(SQLSTATE: |Use `try_|If necessary set ).*", "");
    }

    private static String unquoted(AnalysisException failure, String parameter) {
        return failure.getMessageParameters().getOrDefault(parameter, "").replace("`", "");
    }
}
