package dev.varve.api;

import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Settings;

/**
 * Any Spark query as a table of a job. It is recomputed whole when an input has changed; and on every run if it reads the
 * clock, is not deterministic, or calls a UDF without a {@link #revision}.
 */
public final class SqlStep extends Step<SqlStep> {
    SqlStep(Settings settings) {
        super("sql", settings, SqlStep::new);
    }

    /** Lets the query call a source by a short name. */
    public SqlStep input(String name, String source) {
        return adding(Keys.INPUTS, new Named<>(name, source));
    }
}
