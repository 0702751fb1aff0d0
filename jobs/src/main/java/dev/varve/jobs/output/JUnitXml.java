package dev.varve.jobs.output;

import com.google.common.xml.XmlEscapers;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.report.TestResult;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** Tests' results in the XML that CI servers read. Rows that differ are a failure, and all else is an error. */
public final class JUnitXml {
    private JUnitXml() {}

    public static String of(String suite, List<TestResult> results, Function<VarveException, String> describe) {
        List<VarveException> failed =
                results.stream().flatMap(result -> result.failure().stream()).toList();
        long failures = failed.stream()
                .filter(failure -> failure.code() == ErrorCode.TEST_FAILED)
                .count();
        StringBuilder xml = new StringBuilder("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
        xml.append(String.format(
                Locale.ROOT,
                "<testsuite name=\"%s\" tests=\"%d\" failures=\"%d\" errors=\"%d\" time=\"%.3f\">\n",
                escape(suite),
                results.size(),
                failures,
                failed.size() - failures,
                results.stream().mapToLong(TestResult::millis).sum() / 1000.0));
        for (TestResult result : results) {
            xml.append(String.format(
                    Locale.ROOT,
                    "  <testcase classname=\"%s\" name=\"%s\" time=\"%.3f\">%s</testcase>\n",
                    escape(suite),
                    escape(result.name()),
                    result.millis() / 1000.0,
                    result.failure()
                            .map(failure -> element(failure, describe.apply(failure)))
                            .orElse("")));
        }
        return xml.append("</testsuite>").toString();
    }

    private static String element(VarveException failure, String text) {
        return String.format(
                Locale.ROOT,
                "<%1$s type=\"%2$s\" message=\"%3$s\">%4$s</%1$s>",
                failure.code() == ErrorCode.TEST_FAILED ? "failure" : "error",
                failure.code(),
                escape(failure.problem().lines().findFirst().orElse("")),
                XmlEscapers.xmlContentEscaper().escape(text));
    }

    private static String escape(String text) {
        return XmlEscapers.xmlAttributeEscaper().escape(text);
    }
}
