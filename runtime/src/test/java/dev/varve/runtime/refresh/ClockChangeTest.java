package dev.varve.runtime.refresh;

import static dev.varve.api.Varve.*;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Job;
import dev.varve.runtime.testing.EngineSandbox;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Where clocks change by half an hour or at midnight, a refresh has each hour once, with all its rows. */
class ClockChangeTest extends EngineSandbox {
    private static final int QUARTER_HOUR = 900;

    @ParameterizedTest
    @CsvSource({"Australia/Lord_Howe, 2026-04-05", "Australia/Lord_Howe, 2026-10-03", "America/Sao_Paulo, 2018-11-03"})
    void hoursAreNeitherRepeatedNorLostAsDaysAreAdded(ZoneId zone, LocalDate first) {
        sql("CREATE TABLE <app.events> (ts TIMESTAMP) USING delta");
        Job job = job(
                        "mart.counts",
                        aggregate("app.events").time("ts").per(HOUR).measure("n", count("*")))
                .table(
                        "mart.windows",
                        trailing("app.events").time("ts").per(HOUR).measure("n", count("*")))
                .zone(zone);
        long start = first.atStartOfDay(zone).toEpochSecond();
        long end = start;
        for (int day = 1; day <= 2; day++) {
            long from = end;
            end = first.plusDays(day).atStartOfDay(zone).toEpochSecond();
            sql("INSERT INTO <app.events> SELECT timestamp_seconds(id) FROM range(%d, %d, %d, 1)"
                    .formatted(from, end, QUARTER_HOUR));
            engine().run(job);
        }
        // In January, both zones are whole hours from UTC.
        long last = end;
        List<String> hours = LongStream.iterate(start / 3600 * 3600, hour -> hour < last, hour -> hour + 3600)
                .mapToObj(hour -> Instant.ofEpochSecond(hour) + " "
                        + (Math.min(hour + 3600, last) - Math.max(hour, start)) / QUARTER_HOUR)
                .toList();
        assertThat(query("SELECT period, n FROM mart.counts ORDER BY period")).isEqualTo(hours);
        assertThat(query("SELECT period, n FROM mart.windows ORDER BY period")).isEqualTo(hours);
    }
}
