import static dev.varve.api.Varve.*;

import dev.varve.api.Job;
import dev.varve.jobs.Cli;
import java.util.Map;

/** The job of {@code job.yaml}, in Java. Its paths start from the project's root folder. */
public final class ShopJob {
    public static final Job JOB = job().relativeTo("examples/shop")
            .table("shop.events", migrate("shards/events_{yyyyMMdd}.csv").type("amount", "numeric(9,2)"))
            .table(
                    "mart.events_by_country",
                    pivot("shop.events")
                            .per(WEEK)
                            .by("country")
                            .across("name")
                            .total("total")
                            .measure("n", count("*")))
            .table(
                    "mart.customers",
                    cohort("shop.events")
                            .entity("user_id")
                            .measure("spent", sum("amount").where("name = 'purchase'"))
                            .trait("buyer", some("name = 'purchase'"))
                            .trait("came_back", some("name = 'view'"))
                            .summary("avg_spent", avg("spent")))
            .table(
                    "mart.retention",
                    retention("shop.events")
                            .entity("user_id")
                            .per(WEEK)
                            .start("name = 'sign_up'")
                            .returns("name = 'purchase'")
                            .measure("revenue", sum("amount")))
            .table(
                    "mart.active",
                    trailing("shop.events")
                            .measure("dau", countDistinct("user_id"))
                            .measure("wau", countDistinct("user_id").over(days(7)))
                            .measure("revenue", sum("amount").over(days(7)))
                            .derive("stickiness", "round(try_divide(dau, wau), 2)")
                            .check(expect("dau <= wau")))
            .test(
                    "a_user_counts_once_in_a_week",
                    step().given(
                                    "shop.events",
                                    rows(
                                            Map.of("shard_date", "2026-03-02", "user_id", 1),
                                            Map.of("shard_date", "2026-03-03", "user_id", 1),
                                            Map.of("shard_date", "2026-03-03", "user_id", 2)))
                            .expect(
                                    "mart.active",
                                    rows(
                                            Map.of("period", "2026-03-02", "wau", 1),
                                            Map.of("period", "2026-03-03", "wau", 2))));

    private ShopJob() {}

    public static void main(String[] args) {
        Cli.main(JOB, args);
    }
}
