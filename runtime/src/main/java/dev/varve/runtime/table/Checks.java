package dev.varve.runtime.table;

import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.not;

import dev.varve.api.Step;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Assertion;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Words;
import dev.varve.connectors.spark.Rows;
import dev.varve.planner.algebra.Sql;
import dev.varve.planner.job.RunContext;
import dev.varve.runtime.sql.ExpressionAnalyzer;
import dev.varve.runtime.sql.RunSession;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** A table's checks, run on its rows as they would be after a commit. */
public record Checks(RunContext run, RunSession session, List<Assertion> assertions, Place place) {
    private static final int SHOWN = 5;
    private static final int SHOWN_WIDTH = 40;

    public static Checks of(Target target, Step<?> step, Place table) {
        return new Checks(target.run(), target.session(), step.settings().get(Keys.CHECKS), table.at(Keys.CHECKS));
    }

    public String fingerprint() {
        return run.variables().fingerprint(assertions);
    }

    /** Whether any check needs the rows. */
    public boolean readRows() {
        return assertions.stream().anyMatch(assertion -> !(assertion instanceof Assertion.Fresh));
    }

    /** Resolves the checks against the table's columns, and reads no rows. */
    public void validate(Dataset<Row> rows) {
        for (int i = 0; i < assertions.size(); i++) {
            offenders(assertions.get(i), rows, place.at(String.valueOf(i)));
        }
    }

    public void run(Supplier<Dataset<Row>> table) {
        for (int i = 0; readRows() && i < assertions.size(); i++) {
            Place at = place.at(String.valueOf(i));
            Dataset<Row> rows = table.get();
            if (assertions.get(i) instanceof Assertion.MinRows least && rows.count() < least.rows()) {
                throw failed(
                        "minRows is " + least.rows() + ", and the table would have " + Words.count(rows.count(), "row"),
                        at);
            }
            offenders(assertions.get(i), rows, at)
                    .filter(found -> !found.value().isEmpty())
                    .ifPresent(found -> {
                        throw failed(
                                found.name() + " fails for "
                                        + Words.count(found.value().count(), "row") + "\n" + sample(found.value()),
                                at);
                    });
        }
    }

    /** The check on the source's age, which can begin to fail when nothing has changed. */
    public void runFresh(Days dated) {
        int reference = run.options().find(Keys.AS_OF).orElse(run.today());
        Days past = dated.withoutUndated().upTo(reference);
        for (int i = 0; i < assertions.size(); i++) {
            if (assertions.get(i) instanceof Assertion.Fresh fresh
                    && (past.isEmpty() || past.last() < reference - fresh.days())) {
                throw failed(
                        "the source has no row from " + Words.count(fresh.days(), "day") + " before "
                                + Days.date(reference) + " on"
                                + (past.isEmpty() ? "" : "; its latest is of " + Days.date(past.last())),
                        place.at(String.valueOf(i)));
            }
        }
    }

    /** Refuses the check on age for a table whose source has no dates. */
    public void refuseFresh() {
        IntStream.range(0, assertions.size())
                .filter(i -> assertions.get(i) instanceof Assertion.Fresh)
                .findFirst()
                .ifPresent(i -> {
                    throw new VarveException(
                                    ErrorCode.INVALID_JOB,
                                    "fresh needs a source with dates",
                                    "use it on a migration, or on a recipe with a time")
                            .at(place.at(String.valueOf(i)));
                });
    }

    /** The first rows of a Dataset as a small table, for a message. */
    public static String sample(Dataset<Row> rows) {
        return ((org.apache.spark.sql.classic.Dataset<Row>) rows)
                .limit(SHOWN)
                .showString(SHOWN, SHOWN_WIDTH, false)
                .stripTrailing();
    }

    private Optional<Named<Dataset<Row>>> offenders(Assertion assertion, Dataset<Row> rows, Place at) {
        ExpressionAnalyzer analyzer = session.analyzer("the table");
        if (assertion instanceof Assertion.NotNull check) {
            Column anyNull = check.columns().stream()
                    .map(name ->
                            analyzer.value(rows, new Sql(name, at)).column().isNull())
                    .reduce(Column::or)
                    .orElseThrow();
            return Optional.of(new Named<>("notNull " + check.columns(), rows.where(anyNull)));
        }
        if (assertion instanceof Assertion.Unique check) {
            Column[] keys = check.columns().stream()
                    .map(name -> analyzer.key(rows, new Sql(name, at)).column())
                    .toArray(Column[]::new);
            return Optional.of(new Named<>(
                    "unique " + check.columns(),
                    rows.groupBy(keys)
                            .agg(count(lit(1)).as("(times)"))
                            .where(Rows.column("(times)").gt(1))));
        }
        if (assertion instanceof Assertion.Expect check) {
            return Optional.of(new Named<>(
                    "expect " + check.condition(),
                    rows.where(not(analyzer.condition(rows, new Sql(check.condition(), at))))));
        }
        return Optional.empty();
    }

    private static VarveException failed(String problem, Place at) {
        return new VarveException(
                        ErrorCode.CHECK_FAILED, problem, "the table stays as it was; correct the data or the check")
                .at(at);
    }
}
