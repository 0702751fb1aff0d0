package dev.varve.runtime.migration;

import static dev.varve.api.Varve.*;
import static dev.varve.api.Varve.job;
import static dev.varve.api.Varve.load;
import static dev.varve.runtime.testing.TestSpark.lines;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Load;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.report.TableReport;
import dev.varve.runtime.testing.EngineSandbox;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Text files as people save them. */
class TextFilesTest extends EngineSandbox {
    private static final String CLEAN =
            "id,day,price,note\n007,2026-03-13,1234.5,\"a, \"\"b\"\"\nc\"\n8,2026-03-02,2,\n";

    private TableReport run(String name, String text, UnaryOperator<Load> options) {
        write(name, text);
        return engine().run(job("app.t", options.apply(load(name)))).table("app.t");
    }

    private List<String> table() {
        Dataset<Row> rows = engine().query("SELECT * FROM app.t");
        return Stream.concat(Stream.of(rows.schema().toDDL().toLowerCase(Locale.ROOT)), lines(rows).stream())
                .toList();
    }

    static Stream<String> spellings() {
        return Stream.of(
                CLEAN,
                "id, day, price, note\n007, 2026-03-13, 1234.5, \"a, \"\"b\"\"\nc\"\n8, 2026-03-02, 2, \n",
                "\uFEFF" + CLEAN.replace("note\n", "note\r\n").replace("c\"\n", "c\"\r\n\r\n,,,\r\n"),
                "Sales, as exported,,\n\n" + CLEAN.replace("id,day,price", " ID , Day ,PRICE"),
                "Sales\nid;day;price;note;\n007;13.03.2026;1.234,5;\"a, \"\"b\"\"\nc\";\n8;02.03.2026;2;;\n",
                "sep=|\nid|day|price|note\n007|03/13/2026|1,234.5|\"a, \"\"b\"\"\nc\"\n8|03/02/2026| 2 |",
                "id\tday\tprice\tnote\n007\t13 Mar 2026\t1.2345e3\t\"a, \"\"b\"\"\nc\"\n8\tMarch 2, 2026\t2\t\n");
    }

    @ParameterizedTest
    @MethodSource("spellings")
    void everySpellingGivesTheSameTable(String text) {
        run("f.csv", text, load -> load);
        assertThat(table())
                .containsExactly(
                        "id string,day date,price double,note string",
                        "007 2026-03-13 1234.5 a, \"b\"\nc",
                        "8 2026-03-02 2.0 null");
    }

    @Test
    void nothingIsLostToAType() {
        run(
                "f.csv",
                ",big,exact,phone,at,nanos,empty\n1,123456789012345678901234,0.12345678901234567891,+391,2026-03-01 10:00:00.5 UTC,2026-03-01T10:00:00.123456789Z,\"\"\n",
                load -> load);
        assertThat(table())
                .containsExactly(
                        "empty bigint comment '',big decimal(38,0),exact decimal(38,20),phone string,at timestamp,nanos string,empty_2 string comment 'empty'",
                        "1 123456789012345678901234 0.12345678901234567891 +391 2026-03-01T10:00:00.500Z 2026-03-01T10:00:00.123456789Z ");
    }

    @Test
    void whatIsAmbiguousStaysTextUntilAnOptionSettlesIt() {
        String text = "d;n\n01/02/2026;1,234\n";
        assertThat(run("f.csv", text, load -> load).warnings())
                .hasSize(2)
                .anyMatch(warning -> warning.contains("dateFormat"))
                .anyMatch(warning -> warning.contains("decimalMark"));
        assertThat(table()).containsExactly("d string,n string", "01/02/2026 1,234");
        assertThat(failure(ErrorCode.BAD_DATA, () -> run("f.csv", text, load -> load.type("d", "date"))))
                .hasMessageContaining("dateFormat");
        run("f.csv", text, load -> load.dateFormat("dd/MM/yyyy").decimalMark(','));
        assertThat(table()).containsExactly("d date,n double", "2026-02-01 1.234");
    }

    @Test
    void statedOptionsAreObeyed() {
        write("f.txt", "junk\n1::NA::é\n".getBytes(StandardCharsets.ISO_8859_1));
        Load load = load("f.txt")
                .withoutHeader()
                .schema("a:INT64,b:NUMERIC(5,2),c")
                .skipRows(1)
                .delimiter("::")
                .nullMarker("NA");
        assertThat(failure(ErrorCode.BAD_DATA, () -> engine().run(job("app.t", load))))
                .hasMessageContaining("encoding");
        engine().run(job("app.t", load.encoding("latin1")));
        assertThat(table()).containsExactly("a bigint,b decimal(5,2),c string", "1 null é");
    }

    @Test
    void aBadRecordIsAnErrorOrIsKeptAside() {
        String text = "a,b\n1,\"x\ny\"\nlots,z\n3\n";
        assertThat(failure(ErrorCode.BAD_DATA, () -> run("f.csv", text, load -> load)))
                .hasMessageContaining("f.csv, line 5: the record has 1 field");
        assertThat(failure(
                        ErrorCode.BAD_DATA,
                        () -> run("f.csv", text.replace("3\n", ""), load -> load.type("a", "int64"))))
                .hasMessageContaining("line 4: column a has \"lots\"");
        failure(
                ErrorCode.BAD_DATA,
                () -> run("f.csv", text, load -> load.type("a", "int64").maxBadRecords(1)));
        assertThat(run("f.csv", text, load -> load.type("a", "int64").maxBadRecords(2))
                        .rowsWritten())
                .isEqualTo(1);
        assertThat(files(location("app.t"), ".*\\.jsonl").get(0))
                .content()
                .hasLineCount(2)
                .contains("\"line\":4", "lots");
    }

    @ParameterizedTest
    @ValueSource(strings = {"a,b\n1,\"open\n2,x\n", "1,x\n2,y\n", "a,b\n1,x\na,b\n2,y\n"})
    void aFileThatCouldBeMisreadIsRefused(String text) {
        failure(ErrorCode.BAD_DATA, () -> run("f.csv", text, load -> load));
    }

    @Test
    void jsonKeepsQuotedNumbersOmittedNullsAndVaryingShapes() {
        String text =
                "{\"id\": \"01\", \"n\": 1, \"v\": {\"a b\": 1}}\n\n{\"N\": 2.5, \"v\": [1], \"at\": \"2026-03-01 10:00:00 UTC\"}\r\n";
        failure(ErrorCode.SCHEMA_CONFLICT, () -> run("f.json", text, load -> load));
        run("f.json", text, load -> load.type("v", "json"));
        assertThat(table())
                .containsExactly(
                        "id string,n double,v string,at timestamp",
                        "01 1.0 {\"a b\":1} null",
                        "null 2.5 [1] 2026-03-01T10:00:00Z");
        assertThat(failure(ErrorCode.BAD_DATA, () -> run("f.json", "[\n{\"a\": 1}\n]", load -> load)))
                .hasMessageContainingAll("line 1", "one whole object on each line");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"1\n2\nn/a\n", "kg\n1\n2\n", "$1.50\n$2\n", "1\n(3.75)\n", "2026-03-01\n2026-03-02\nsoon\n"})
    void aColumnThatStaysTextForAFewValuesIsNamed(String values) {
        assertThat(run("f.csv", "v\n" + values, load -> load).warnings())
                .singleElement()
                .asString()
                .contains("f.csv: v stays text for values such as");
    }

    @Test
    void textThatIsMeantAsTextDrawsNoWarning() {
        assertThat(run("f.csv", "zip,word,id\n007,a,1\n10115,b,2\n80331,3,x\n", load -> load.type("id", "string"))
                        .warnings())
                .isEmpty();
    }

    @Test
    void quotedJsonNumbersAreNamed() {
        assertThat(run("f.json", "{\"a\": [{\"n\": \"12\"}]}", load -> load).warnings())
                .singleElement()
                .asString()
                .contains("a.n stays text", "types");
    }

    @Test
    void anEscapeMakesQuotesTextAndLeavesPathsAlone() {
        String text = "a,b\n1,\"say \\\"hi\\\" now\"\n2,C:\\temp\\\n3,\"\\\\\"\n";
        assertThat(failure(ErrorCode.BAD_DATA, () -> run("f.csv", text, load -> load)))
                .hasMessageContaining("give escape");
        run("f.csv", text, load -> load.escape("\\"));
        assertThat(table()).containsExactly("a bigint,b string", "1 say \"hi\" now", "2 C:\\temp\\", "3 \\");
    }

    @Test
    void withoutQuotingAQuoteIsText() {
        String text = "a\tb\n1\t\"Hi,\" she said\n2\t\n";
        assertThat(failure(ErrorCode.BAD_DATA, () -> run("f.tsv", text, load -> load)))
                .hasMessageContaining("quote: none");
        run("f.tsv", text, load -> load.quote("none"));
        assertThat(table()).containsExactly("a bigint,b string", "1 \"Hi,\" she said", "2 null");
    }

    @Test
    void severalMarkersMayStandForNull() {
        run("f.csv", "n,s\n1,'a,b'\nNA,x\n#NA,y\n", load -> load.nullMarker("NA", "#NA")
                .quote("'"));
        assertThat(table()).containsExactly("n bigint,s string", "1 a,b", "null x", "null y");
    }
}
