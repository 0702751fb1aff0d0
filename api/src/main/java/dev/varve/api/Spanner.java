package dev.varve.api;

import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Settings;
import java.util.List;

/**
 * A table in Spanner that holds a table's rows. It needs a {@link #project}, an {@link #instance}, a {@link #database} and
 * a {@link #key}, and the module {@code varve-google} on the class path.
 *
 * <pre>{@code
 * Job job = job().table("mart.prices", select("app.prices")
 *     .publish(spanner("prices").project("shop").instance("main").database("app").key("country", "day")));
 * }</pre>
 */
public final class Spanner extends Publish {
    Spanner(Settings settings) {
        super(settings);
    }

    /** The Google Cloud project. */
    public Spanner project(String project) {
        return new Spanner(settings.with(Keys.PROJECT, project));
    }

    /** The Spanner instance. */
    public Spanner instance(String instance) {
        return new Spanner(settings.with(Keys.INSTANCE, instance));
    }

    /** The database, which must exist and speak GoogleSQL. */
    public Spanner database(String database) {
        return new Spanner(settings.with(Keys.DATABASE, database));
    }

    /** Adds columns to the primary key. */
    public Spanner key(String... columns) {
        return new Spanner(settings.addingAll(Keys.KEY_COLUMNS, List.of(columns)));
    }

    /** Publishes to the emulator at {@code host:port}, without credentials, in place of Google's service. */
    public Spanner emulator(String address) {
        return new Spanner(settings.with(Keys.EMULATOR, address));
    }
}
