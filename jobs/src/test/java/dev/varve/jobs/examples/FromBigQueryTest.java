package dev.varve.jobs.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.jobs.testing.Manual;
import dev.varve.jobs.testing.Sandbox;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;

/** Runs the examples of the page for BigQuery's users, in its order, and holds each recipe to the SQL that it stands for. */
class FromBigQueryTest extends Sandbox {

    @Test
    void theExamplesRun() {
        Manual page = Manual.page("from-bigquery.md");
        varve("run", ROOT.resolve("examples/shop/job.yaml").toString(), "--select", "shop.events")
                .ok();
        varve("run", write("job.yaml", page.jobs().get(0)).toString()).ok();
        Map.of(
                        "SELECT * FROM bq.pivot",
                                "SELECT country, sum(if(name = 'purchase', 1, 0)), sum(if(name = 'view', 1, 0)) FROM shop.events GROUP BY 1",
                        "SELECT * FROM bq.buyers",
                                "SELECT a, b, count(*) FROM (SELECT every(name <> 'purchase') a, some(name = 'purchase') b FROM shop.events GROUP BY user_id) GROUP BY 1, 2",
                        "SELECT * FROM bq.histogram",
                                "SELECT m, count(*) FROM (SELECT floor(log10(count(*))) m FROM shop.events GROUP BY user_id) GROUP BY 1",
                        "SELECT smooth, week_before FROM bq.smooth WHERE complete",
                                "SELECT * FROM (SELECT (n + lag(n, 1) OVER w * 0.5D + lag(n, 2) OVER w * 0.25D) / 1.75D, lag(n, 7) OVER w AS b FROM (SELECT shard_date d, count(*) n FROM shop.events GROUP BY 1) WINDOW w AS (ORDER BY d)) WHERE b > 0",
                        "SELECT country, name, n FROM bq.rollup",
                                "SELECT country, name, count(*) FROM shop.events GROUP BY ROLLUP(country, name)",
                        "SELECT * FROM bq.flat", "SELECT user_id, name, amount FROM shop.events",
                        "SELECT user_id, purchases, round(spent, 2), greatest FROM bq.within",
                                "SELECT user_id, count_if(name = 'purchase'), double(coalesce(sum(amount), 0)), max(amount) FROM shop.events GROUP BY 1")
                .forEach((made, plain) -> assertThat(query(made))
                        .as(made)
                        .isNotEmpty()
                        .containsExactlyInAnyOrderElementsOf(query(plain)));

        List<String> commands = Pattern.compile("\\| (`+)varve (.*?)\\1 \\|")
                .matcher(page.text())
                .results()
                .map(match -> match.group(2))
                .toList();
        assertThat(commands).hasSize(StringUtils.countMatches(page.text(), "`varve "));
        for (String command : commands) {
            varve(Manual.words(command)
                            .map(word -> word.startsWith("out/")
                                    ? folder.resolve(word).toString()
                                    : word)
                            .toArray(String[]::new))
                    .ok();
        }
        assertThat(query("SELECT * FROM bq.loaded"))
                .containsExactlyInAnyOrderElementsOf(
                        query("SELECT ts, user_id, name, shard_date FROM shop.events WHERE shard_date < '2026-03-05'"));

        page.runJava(folder, engine());
        assertThat(query("SELECT DISTINCT initial FROM bq.initials")).containsExactlyInAnyOrder("s", "v", "p");
    }
}
