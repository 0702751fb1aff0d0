package dev.varve.runtime.refresh;

import static dev.varve.api.Varve.*;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.AggregateRecipe;
import dev.varve.api.Job;
import dev.varve.api.Varve;
import dev.varve.runtime.testing.DeltaRs;
import dev.varve.runtime.testing.EngineSandbox;
import java.nio.file.Path;
import java.time.ZoneId;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The statistics and partition values that delta-rs writes put no row on a wrong day. */
@Tag(EngineSandbox.DEPLOYMENT)
class DeltaRsSourceIT extends EngineSandbox {
    private static final String EVENTS = "app.events";
    private static final AggregateRecipe DAILY =
            aggregate(EVENTS).time("ts").per(DAY).measure("n", count("*"));
    private static final ZoneId CHICAGO = ZoneId.of("America/Chicago");

    @AutoClose
    private static final DeltaRs DELTA_RS = new DeltaRs();

    /** delta-rs cannot open the sandbox's own folder, for the signs in its name. */
    @Override
    protected Path warehouse() {
        return folder.resolveSibling("warehouse");
    }

    /** Appends one row. Its time has a zone if the text has. */
    private void append(String time, boolean partitioned) {
        DELTA_RS.run(
                location(EVENTS),
                "write_deltalake(table, pa.table({'who': ['a'], 'ts': [datetime.fromisoformat('%s')]}), mode='append', partition_by=%s)"
                        .formatted(time, partitioned ? "['ts']" : "None"));
    }

    @Test
    void aTimeWithoutAZoneStaysOnItsDayThoughItsStatisticsNameOne() {
        Job job = job("mart.r", DAILY).zone(CHICAGO);
        append("2026-03-01 00:19", false);
        engine().run(job);
        append("2026-03-01 00:20", false);
        engine().run(job);
        assertThat(query("SELECT * FROM mart.r")).containsExactly("2026-03-01 2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"America/Chicago", "Asia/Tokyo"})
    void aRetentionOverTimesWithoutAZoneHasEveryDay(ZoneId zone) {
        Job job = job("mart.r", retention(EVENTS).time("ts").entity("who")).zone(zone);
        append("2026-03-01 00:19", false);
        append("2026-03-02 23:40", false);
        engine().run(job);
        append("2026-03-03 00:20", false);
        engine().run(job);
        assertThat(query("SELECT cohort, period, retained FROM mart.r ORDER BY age"))
                .containsExactly("2026-03-01 2026-03-01 1", "2026-03-01 2026-03-02 1", "2026-03-01 2026-03-03 1");
    }

    @Test
    void aPartitionOfAnInstantIsOnTheDayOfTheJobsZone() {
        Job job = job("mart.r", DAILY).zone(CHICAGO);
        append("2026-03-01 03:00+00:00", true);
        engine().run(job);
        assertThat(query("SELECT * FROM mart.r")).containsExactly("2026-02-28 1");
        append("2026-03-01 04:00+00:00", true);
        engine().run(job);
        assertThat(query("SELECT * FROM mart.r")).containsExactly("2026-02-28 2");
    }

    @Test
    void aPartitionOfAnInstantIsThatInstantToAQueryInAnyZone() {
        append("2026-03-01 03:00+00:00", true);
        engine().run(job("mart.r", Varve.sql("SELECT ts FROM app.events WHERE ts < TIMESTAMP'2026-03-01 00:00:00'"))
                .zone(CHICAGO));
        assertThat(query("SELECT * FROM mart.r")).containsExactly("2026-03-01T03:00:00Z");
    }

    @Test
    void anAppendThatSparkCompactsIsTaken() {
        Job job = job("mart.r", DAILY);
        append("2026-03-03 12:00+00:00", true);
        engine().run(job);
        append("2026-03-02 12:00+00:00", true);
        append("2026-03-02 12:00+00:00", true);
        sql("OPTIMIZE <app.events>");
        engine().run(job);
        assertThat(query("SELECT * FROM mart.r ORDER BY period")).containsExactly("2026-03-02 2", "2026-03-03 1");
    }
}
