package dev.varve.api;

import dev.varve.api.spi.Database;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Settings;
import java.util.Optional;

/**
 * A database that holds shards as tables, that a table is loaded from, or that a table is published to. Its driver must be on the class path.
 *
 * <pre>{@code
 * Job job = job().table("mart.prices", select("app.prices")
 *     .publish(jdbc("jdbc:postgresql://localhost/bi").user("etl").passwordEnv("PGPASSWORD").table("public.prices")));
 * }</pre>
 */
public final class Jdbc extends Publish {
    Jdbc(Settings settings) {
        super(settings);
    }

    /** The user to connect as. */
    public Jdbc user(String user) {
        return new Jdbc(settings.with(Keys.USER, user));
    }

    /** The environment variable, on the driver, that holds the password. */
    public Jdbc passwordEnv(String variable) {
        return new Jdbc(settings.with(Keys.PASSWORD_ENV, variable));
    }

    /** The table to publish to, such as {@code public.active}. Its letter case counts. */
    public Jdbc table(String name) {
        return new Jdbc(settings.with(Keys.TABLE, name));
    }

    Database database() {
        if (settings.states(Keys.TABLE)) {
            throw invalid("the jdbc of a migration or a load takes no table", "name the tables in from");
        }
        return new Database(settings.get(Keys.URL), settings.find(Keys.USER), settings.find(Keys.PASSWORD_ENV));
    }

    @Override
    public String toString() {
        return new Database(settings.get(Keys.URL), Optional.empty(), Optional.empty())
                + settings.find(Keys.TABLE).map(table -> " " + table).orElse("");
    }
}
