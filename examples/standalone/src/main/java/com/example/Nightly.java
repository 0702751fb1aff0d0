package com.example;

import static dev.varve.api.Varve.*;

import dev.varve.api.Job;
import dev.varve.api.RetentionRecipe;
import dev.varve.jobs.Cli;

/**
 * A nightly job with Varve's whole command line.
 *
 * <pre>
 * spark-submit --jars varve.jar --class com.example.Nightly target/nightly.jar run --var shards=FOLDER
 * </pre>
 */
public final class Nightly {
    static final Job JOB = job().table("shop.events", migrate("${shards}/events_{yyyyMMdd}.csv"))
            .table("mart.buyers", buyers("shop.events"));

    private Nightly() {}

    /** Of each week's new users, those who buy in that week and in each one after it. */
    static RetentionRecipe buyers(String events) {
        return retention(events)
                .entity("user_id")
                .per(WEEK)
                .start("name = 'sign_up'")
                .returns("name = 'purchase'");
    }

    public static void main(String[] args) {
        Cli.main(JOB, args);
    }
}
