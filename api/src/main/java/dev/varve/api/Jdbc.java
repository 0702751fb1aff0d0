package dev.varve.api;

import dev.varve.api.spi.Database;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Settings;

/** A database that holds shards as tables. Its driver must be on the class path. */
public final class Jdbc extends Value {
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

    Database database() {
        return new Database(settings.get(Keys.URL), settings.find(Keys.USER), settings.find(Keys.PASSWORD_ENV));
    }

    @Override
    public String toString() {
        return database().toString();
    }
}
