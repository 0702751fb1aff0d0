import static dev.varve.api.Varve.*;

import dev.varve.api.Job;
import dev.varve.jobs.Cli;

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
                            .check(expect("dau <= wau")));

    private ShopJob() {}

    public static void main(String[] args) {
        Cli.main(JOB, args);
    }
}
