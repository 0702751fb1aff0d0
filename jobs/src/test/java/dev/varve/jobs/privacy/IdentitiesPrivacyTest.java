package dev.varve.jobs.privacy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.AggregateRecipe;
import dev.varve.api.Concealment;
import dev.varve.api.IdentitiesRecipe;
import dev.varve.api.Job;
import dev.varve.api.Migration;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import java.nio.file.Path;
import java.util.function.BiFunction;
import org.jsoup.Jsoup;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Erasure, protection and the report, where devices are linked to people. */
class IdentitiesPrivacyTest extends People {
    private static final Migration EVENTS = Varve.migrate("shards/events_{yyyyMMdd}.csv");
    private static final IdentitiesRecipe PEOPLE =
            Varve.identities("app.events").device("device").user("user_id");
    private static final AggregateRecipe ROWS_OF_EACH =
            Varve.aggregate("app.events").identities("app.people").by("person").measure("n", Varve.count("*"));

    @BeforeEach
    void shards() {
        write(
                "shards/events_20260301.csv",
                "device,user_id\nsecret_phone,\nsecret_laptop,\nsecret_tablet,\nsecret_laptop," + ZED + "\n");
        write("shards/events_20260309.csv", "device,user_id\nsecret_phone," + ZED + "\nsecret_tablet,secret_ann\n");
    }

    @Test
    void anErasedUserLeavesNoLinkAndTheReportShowsNobody() {
        requests("nobody");
        Job job = job("app.events", EVENTS.erase(Varve.erase("requests.csv").key("user_id")))
                .table("app.people", PEOPLE)
                .table("mart.each", ROWS_OF_EACH);
        Path page = folder.resolve("report.html");
        engine().run(job, Varve.options().report(page.toString()));
        assertThat(text(page)).doesNotContain("secret_", ZED);
        assertThat(Jsoup.parse(text(page)).select(".grid tbody tr").eachText()).containsExactly("1 1 0", "2 1 0");

        requests("nobody", ZED);
        engine().purge(job);
        assertThat(traces(ZED)).isEmpty();
        assertThat(query("select * from mart.each order by 1"))
                .containsExactly("device:secret_laptop 1", "device:secret_phone 1", "secret_ann 2");
    }

    @Test
    void pseudonymsAreLinkedOnlyIfNoIdIsToBeIgnored() {
        newKeyset("keyset.json");
        BiFunction<Concealment, IdentitiesRecipe, Job> jobOf = (how, people) -> job(
                        "app.events",
                        EVENTS.protect(
                                Varve.protect(variable).column("user_id", how).column("device", Concealment.PSEUDONYM)))
                .table("app.people", people)
                .table("mart.each", ROWS_OF_EACH);
        assertThat(failure(ErrorCode.WRONG_TYPE, () -> engine().run(jobOf.apply(Concealment.PSEUDONYM, PEOPLE))))
                .hasMessageContaining("ids such as guest");
        assertThat(failure(ErrorCode.WRONG_TYPE, () -> engine().run(jobOf.apply(Concealment.ENCRYPT, PEOPLE.ignore()))))
                .hasMessageContaining("stored differently");
        assertThat(location("app.events")).doesNotExist();

        engine().run(jobOf.apply(Concealment.PSEUDONYM, PEOPLE.ignore()));
        assertThat(query("select n from mart.each order by 1")).containsExactly("2", "4");
        assertThat(traces("secret_", ZED)).isEmpty();
    }
}
