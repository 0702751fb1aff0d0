package dev.varve.jobs.privacy;

import static dev.varve.api.Varve.aggregate;
import static dev.varve.api.Varve.erase;
import static dev.varve.api.Varve.extract;
import static dev.varve.api.Varve.load;
import static dev.varve.api.Varve.migrate;
import static dev.varve.api.Varve.options;
import static dev.varve.api.Varve.select;
import static dev.varve.api.Varve.sum;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Concealment;
import dev.varve.api.Job;
import dev.varve.api.Migration;
import dev.varve.api.RunOptions;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.report.Action;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A purge ends well only when no place that rows went to can still hold anyone who was erased. */
class PurgeTest extends People {
    private static final String SHARDS = "shards/events_{yyyyMMdd}.csv";
    private static final Migration EVENTS =
            migrate(SHARDS).erase(erase("requests.csv").key("user_id"));

    private String named(Job job) {
        return named(job, options());
    }

    private String named(Job job, RunOptions options) {
        return failure(ErrorCode.NOT_ERASED, () -> engine().purge(job, options)).problem();
    }

    @Test
    void aRenamedExtractAndACopyAreNamedUntilTheyAreGoneOrWaived() {
        shard(1, "ann", ZED);
        requests("nobody");
        engine().run(job("app.events", EVENTS.extract(extract("out/old.csv"))));
        engine().copy("app.events", "backup.events", options());
        Job job = job("app.events", EVENTS.extract(extract("out/new.csv")));
        requests("nobody", ZED);

        VarveException failure = failure(ErrorCode.NOT_ERASED, () -> engine().purge(job));
        assertThat(failure.problem()).contains("out/old.csv", "backup.events").doesNotContain("new.csv");
        assertThat(failure.report().orElseThrow().table("app.events").action())
                .as("the table itself is purged")
                .isEqualTo(Action.REFRESHED);
        assertThat(traces(ZED))
                .allMatch(file -> file.endsWith("out/old.csv") || file.startsWith(location("backup.events")));
        assertThat(named(job, options().waive("backup.events")))
                .contains("old.csv")
                .doesNotContain("backup");
        delete(folder.resolve("out/old.csv"));
        engine().purge(job);

        // A waiver does not speak of those who ask later.
        requests("nobody", ZED, "ann");
        assertThat(named(job)).contains("backup.events");
        failure(ErrorCode.INVALID_JOB, () -> engine().purge(job, options().waive("backup.event")));
    }

    @Test
    @Tag(DEPLOYMENT)
    void whatReadsTheShardsIsNamedUntilTheyAreExportedWithoutThePerson() {
        shard(1, "ann", ZED);
        requests("nobody");
        Job job = job("app.events", EVENTS)
                .table("mart.direct", select(SHARDS).extract(extract("out/direct.csv")))
                .table("app.twin", EVENTS);
        Job other = job("other.all", load("shards/*.csv"));
        engine().run(job);
        engine().run(other);
        requests("nobody", ZED);

        assertThat(named(job))
                .contains("mart.direct", "out/direct.csv", "other.all")
                .doesNotContain("app.twin");
        shard(1, "ann");
        assertThat(named(job)).contains("other.all").doesNotContain("direct");
        engine().purge(other);
        engine().purge(job);
        assertThat(traces(ZED)).isEmpty();
    }

    @Test
    @Tag(DEPLOYMENT)
    void anotherJobsResultsAreNamedUntilThatJobIsPurged() {
        shard(1, "ann", ZED);
        requests("nobody");
        Job job = job("app.events", EVENTS);
        Job marts = job("mart.view", Varve.view("select * from app.events"))
                .table("mart.spent", aggregate("mart.view").by("user_id").measure("cents", sum("cents")))
                .table("daily.e_{yyyyMMdd}", select("app.events"));
        engine().run(job);
        engine().run(marts);
        engine().extract("daily.e_*", extract(folder.resolve("out/once.csv").toString()), options());
        engine().copy("app.events@v0", folder.resolve("out/kept").toString(), options());
        requests("nobody", ZED);

        assertThat(named(job, options().dryRun())).contains("mart.spent");
        assertThat(named(job)).contains("mart.spent", "daily.e_{yyyyMMdd}", "out/once.csv", "out/kept");
        assertThat(named(marts)).contains("out/once.csv").doesNotContain("mart.spent", "out/kept");
        delete(folder.resolve("out"));
        engine().copy("app.events", "backup.clean", options());
        shard(2, "bob");
        engine().run(job);
        engine().run(marts);
        engine().purge(job);
        assertThat(traces(ZED)).isEmpty();
    }

    @Test
    @Tag(DEPLOYMENT)
    void aWarehouseWithoutRecordsIsSearchedByWhatItsTablesStore() {
        shard(1, "ann", ZED);
        requests("nobody");
        engine().run(job("app.events", EVENTS.extract(extract("out/old.csv")))
                .table("app.twin", migrate(SHARDS))
                .table("mart.spent", aggregate("app.events").by("user_id").measure("cents", sum("cents"))));
        engine().copy("mart.spent", "backup.spent", options());
        delete(warehouse().resolve("_varve/places"));
        requests("nobody", ZED);

        assertThat(named(job("app.events", EVENTS)))
                .contains("app.twin", "mart.spent", "backup.spent", "app.events/extract-");
    }

    @Test
    void aCopyOfWhatIsNowProtectedIsNamedUntilItIsWaived() {
        newKeyset("keys");
        shard(1, "ann", "bob");
        engine().run(job("app.events", migrate(SHARDS)));
        engine().copy("app.events", "backup.clear", options());
        Job job = job(
                "app.events",
                migrate(SHARDS).protect(Varve.protect(variable).column("user_id", Concealment.PSEUDONYM)));
        engine().run(job);
        engine().copy("app.events", "backup.hidden", options());

        assertThat(named(job)).contains("backup.clear").doesNotContain("backup.hidden");
        engine().purge(job, options().waive("backup.clear"));
    }
}
