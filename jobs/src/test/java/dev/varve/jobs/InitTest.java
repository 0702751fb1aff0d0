package dev.varve.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.jobs.testing.Sandbox;
import java.nio.file.Path;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** From a folder of someone's own shards to a job that runs. */
class InitTest extends Sandbox {
    @Test
    void aFolderIsEnoughForRetention() {
        write("my exports/README.txt", "not a shard");
        write("my exports/visits 2026-03-01.csv", "Visit Id;Customer;Order;Total Price\n1;ann;new;5\n2;bob;new;7\n");
        write("my exports/visits 2026-03-02.csv", "Visit Id;Customer;Order;Total Price\n3;ann;again;1\n");
        String job = folder.resolve("jobs/first.yaml").toString();
        assertThat(varve("init", folder.resolve("my exports").toString(), "--output", job)
                        .ok()
                        .out())
                .contains("2 shards", "visits {yyyy-MM-dd}.csv", "with Customer as the user");

        varve("run", job).ok();
        assertThat(query("SELECT age, size, retained FROM mart.retention ORDER BY age"))
                .containsExactly("0 2 2", "1 2 1");
        assertThat(query("SELECT weekly_active, weekly_amount FROM mart.active ORDER BY period"))
                .containsExactly("2 12", "2 13");
        assertThat(query("SELECT again, new FROM mart.breakdown ORDER BY period"))
                .containsExactly("0 2", "1 0");
        assertThat(varve("init", folder.resolve("my exports").toString(), "--output", job)
                        .err())
                .contains("exists", "--output");
    }

    @Test
    void theUserIsWhoComesAgainAndMistakesWithHeadersAndValuesAreNamed() {
        write("l_20260301.csv", "Lesson ID,Learner ID,Event Type\n1,a,it's on\n2,a,it's on\n3,a,Off\n");
        Path job = folder.resolve("job.yaml");
        assertThat(varve("init", folder.toString(), "--output", job.toString())
                        .ok()
                        .out())
                .contains("with Learner_ID as the user");
        String starter = text(job);
        Function<String, String> errorsWith = line -> varve(
                        "run",
                        write("job.yaml", starter.replaceFirst("# returns: .*", line))
                                .toString(),
                        "--select",
                        "app.events,mart.retention")
                .err();
        assertThat(varve(
                                "run",
                                write("job.yaml", starter.replace("# returns:", "returns:"))
                                        .toString())
                        .ok()
                        .err())
                .isEmpty();
        assertThat(errorsWith.apply("start: `Event Type` = 'Off'")).contains("needs quotes around all of it");
        assertThat(errorsWith.apply("start: Event Type = 'Off'")).contains("did you mean the column \"Event_Type\"?");
        assertThat(errorsWith.apply("start: Event_Type = 'off'")).contains("it is empty, so check Event_Type = 'off'");
        assertThat(errorsWith.apply("returns: Event_Type = 'off'"))
                .contains("nobody returns, so check Event_Type = 'off'");
    }

    @Test
    void anExportOfGoogleAnalyticsGetsTheExamplesJobIfItHasAllThatThisReads() {
        Path example = ROOT.resolve("examples/ga4");
        String job = folder.resolve("job.yaml").toString();
        varve("init", example.resolve("export").toString(), "--output", job).ok();
        assertThat(text(Path.of(job)).replace(example + "/", "").replace(".json", ""))
                .isEqualTo(text(example.resolve("job.yaml")));
        assertThat(folder.resolve("ga4-marts.yaml")).hasSameTextualContentAs(example.resolve("ga4-marts.yaml"));
        assertThat(varve("init", example.resolve("export").toString(), "--output", job + "2")
                        .err())
                .contains("ga4-staging.yaml exists");

        Path early = write(
                "early/events_20260301.json",
                text(example.resolve("export/events_20260304.json")).replace("user_id", "other"));
        assertThat(varve("init", early.toString(), "--output", job + "2").ok().err())
                .contains("has no user_id", "--schema");
    }

    @Test
    void saysWhatItCannotGuess() {
        Path shard = write("t_20260301.csv", "degrees\n4\n");
        String job = folder.resolve("job.yaml").toString();
        assertThat(varve(
                                "init",
                                write("other/01-03-2026.csv", "a\n1\n")
                                        .getParent()
                                        .toString(),
                                "--output",
                                job)
                        .err())
                .contains("{dd-MM-yyyy}");
        assertThat(varve("init", shard.toString(), "--output", job).ok().err()).contains("no retention");
        varve("plan", job).ok();
    }
}
