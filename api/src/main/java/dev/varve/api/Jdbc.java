package dev.varve.api;

import dev.varve.api.spi.Database;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A database that holds shards as tables. Its driver must be on the class path. */
public final class Jdbc {
    private final Database database;

    Jdbc(Database database) {
        this.database = database;
    }

    /** The user to connect as. */
    public Jdbc user(String user) {
        return new Jdbc(new Database(database.url(), Optional.of(user), database.passwordEnv()));
    }

    /** The environment variable, on the driver, that holds the password. */
    public Jdbc passwordEnv(String variable) {
        return new Jdbc(new Database(database.url(), database.user(), Optional.of(variable)));
    }

    Database database() {
        return database;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Jdbc that && database.equals(that.database);
    }

    @Override
    public int hashCode() {
        return database.hashCode();
    }

    @Override
    public String toString() {
        return database.toString();
    }
}
