package dev.varve.runtime.report.page;

import dev.varve.api.Step;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.report.Action;
import dev.varve.api.report.RunReport;
import dev.varve.api.report.TableReport;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Redaction;
import dev.varve.runtime.observe.privacy.PersonKeys;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.spark.sql.types.StructType;

/** Keeps single records and people's keys off the page, but for those of the tables that say {@code report: rows}. */
record KeyRedaction(RunReport report, Map<String, Step<?>> steps, PersonKeys keys) {
    /** Begins the rows that a message shows. */
    private static final String SAMPLE = "\n+-";

    /** The end of a warning that passes on what a reader or a destination said. */
    private static final Pattern QUOTED_ERROR = Pattern.compile("(?s)(; the first is |(?<=is not up to date): ).*");

    private static final String WITHHELD = "its message may show someone's key, so only the run's own output has it";

    boolean isOpen(String table) {
        return steps.containsKey(table) && steps.get(table).settings().states(Keys.DISCLOSURE);
    }

    /** The columns for whose sake a table's rows stay off the page. */
    List<String> secretColumns(String table, StructType columns) {
        return isOpen(table) ? List.of() : keys.among(table, columns);
    }

    /** Whether what a table had before a diff stays off the page. An earlier definition of it, or of any table beneath it, may have put keys in any column. */
    boolean hasSecretPast(String table) {
        return !isOpen(table) && keys.exist();
    }

    /** Whether even the names of its columns do. */
    boolean hasSecretNames(String table) {
        return steps.containsKey(table) && !isOpen(table) && keys.nameColumnsOf(table);
    }

    List<String> warnings(TableReport table) {
        return table.warnings().stream()
                .map(warning -> remark(table.table(), warning))
                .distinct()
                .toList();
    }

    String reason(TableReport table) {
        if (table.action() != Action.FAILED) {
            return remark(table.table(), table.reason());
        }
        boolean isOfJob = report.failure()
                .filter(failure -> failure.problem().equals(table.reason()) && showsOnlyTheJob(failure))
                .isPresent();
        return problem(table.table(), table.reason(), isOfJob);
    }

    String failure(VarveException failure) {
        String table = steps.keySet().stream()
                .filter(name -> startsWith(failure.place(), Place.table(name)))
                .findFirst()
                .orElse("");
        String shown = problem(table, failure.problem(), showsOnlyTheJob(failure));
        return shown.equals(failure.problem())
                ? String.valueOf(failure.getMessage())
                : failure.code() + " in " + failure.place() + ": " + shown;
    }

    private static boolean startsWith(Place place, Place start) {
        return place.path().size() >= start.path().size()
                && place.path().subList(0, start.path().size()).equals(start.path());
    }

    private static boolean showsOnlyTheJob(VarveException failure) {
        return failure.code().exitCode() == 2 || failure.code() == ErrorCode.CHECK_FAILED;
    }

    /** Spark and the databases put values into their errors in any form, so none can be cut out. */
    private String problem(String table, String text, boolean isOfJob) {
        if (isOpen(table)) {
            return text;
        }
        if (hasSecretNames(table)) {
            return WITHHELD;
        }
        if (!keys.exist() || isOfJob) {
            return withoutRows(text);
        }
        return text.contains(SAMPLE) ? remark(table, text) : WITHHELD;
    }

    private String remark(String table, String text) {
        if (isOpen(table)) {
            return text;
        }
        if (hasSecretNames(table)) {
            return WITHHELD;
        }
        return keys.exist()
                ? Redaction.of(QUOTED_ERROR.matcher(withoutRows(text)).replaceFirst(""))
                : withoutRows(text);
    }

    private static String withoutRows(String text) {
        return text.contains(SAMPLE) ? text.substring(0, text.indexOf(SAMPLE)) : text;
    }
}
