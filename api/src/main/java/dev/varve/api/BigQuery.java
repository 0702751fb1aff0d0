package dev.varve.api;

import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Settings;

/**
 * How a migration or a load reaches the tables that it names as {@code bigquery://project/dataset/table}.
 *
 * <pre>{@code
 * Job job = job().table("app.events", migrate("bigquery://shop/analytics/events_{yyyyMMdd}")
 *     .bigquery(bigquery().billingProject("finance")));
 * }</pre>
 */
public final class BigQuery {
    final Settings settings;

    BigQuery(Settings settings) {
        this.settings = settings;
    }

    /** The project that pays for reading. By default it is the one that has the tables. */
    public BigQuery billingProject(String project) {
        return new BigQuery(settings.with(Keys.BILLING_PROJECT, project));
    }

    /** Reads from the emulator at {@code host:port}, without credentials, in place of Google's service. */
    public BigQuery emulator(String address) {
        return new BigQuery(settings.with(Keys.BIGQUERY_EMULATOR, address));
    }
}
