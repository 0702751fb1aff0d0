package dev.varve.runtime.refresh;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Job;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.report.PlannedAction;
import dev.varve.runtime.testing.EngineSandbox;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Runs delete what a computed table no longer needs. A commit is aged by the time of its file, which is what Delta goes by. */
class ClearingTest extends EngineSandbox {
    private Job totals() {
        return job("app.events", Varve.load("e.csv"))
                .table("mart.total", Varve.aggregate("app.events").by("k").measure("total", Varve.sum("n")));
    }

    private void age(String table, int days) {
        files(location(table), "\\d{20}\\.json").forEach(commit -> assertThat(commit.toFile()
                        .setLastModified(commit.toFile().lastModified()
                                - Duration.ofDays(days).toMillis()))
                .isTrue());
    }

    private List<String> night(int n) {
        write("e.csv", "k,n\n1," + n + "\n");
        return engine().run(totals()).table("mart.total").actions().stream()
                .map(PlannedAction::kind)
                .toList();
    }

    private List<Path> dataOf(String table) {
        return files(location(table), "part.*\\.parquet");
    }

    @Test
    void keepsWhatIsWithinTheRetentionOrPinnedByAnotherJob() {
        Job reader = job("other.copy", Varve.sql("select total from mart.total"));
        night(0);
        night(1);
        engine().run(reader);
        assertThat(night(2)).containsExactly("replaceDays");
        age("mart.total", 9);
        age("app.events", 9);

        assertThat(night(3)).containsExactly("replaceDays", "clearFiles");
        assertThat(dataOf("mart.total")).hasSize(3);
        assertThat(query("select total from `mart.total@v1`")).containsExactly("1");
        assertThat(failure(ErrorCode.UNKNOWN_SOURCE, () -> query("select total from `mart.total@v0`"))
                        .fix())
                .contains("read version 1");

        engine().run(reader);
        assertThat(night(4)).containsExactly("replaceDays", "clearFiles");
        assertThat(dataOf("mart.total")).hasSize(3);
        assertThat(files(location("mart.total"), "state-.*")).hasSize(3);
        assertThat(query("select total from `mart.total@v2`")).containsExactly("2");
        assertThat(dataOf("app.events")).hasSize(5);
    }

    @Test
    void keepsAllWhileTheRetentionIsLongerOrATableReadsAPastVersion() {
        night(0);
        night(1);
        sql("alter table <mart.total> set tblproperties ('delta.deletedFileRetentionDuration' = 'interval 20 days')");
        age("mart.total", 9);
        assertThat(night(2)).containsExactly("replaceDays");
        engine().run(job("other.then", Varve.sql("select total from `mart.total@v0`")));
        age("mart.total", 15);
        assertThat(night(3)).containsExactly("replaceDays");
        engine().drop("other.then", Varve.options().allowLoss("other.then"));
        assertThat(night(4)).containsExactly("replaceDays", "clearFiles");
    }
}
