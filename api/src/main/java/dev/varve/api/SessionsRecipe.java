package dev.varve.api;

import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Limits;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Settings;
import java.time.Duration;

/**
 * Cuts each entity's rows into sessions. Its columns are {@code period}, the entity, the keys, {@code started}, {@code ended},
 * {@code seconds}, {@code events}, {@code complete} and the measures. A session crosses at most one midnight.
 */
public final class SessionsRecipe extends Recipe<SessionsRecipe> {
    SessionsRecipe(Settings settings) {
        super("sessions", settings, SessionsRecipe::new);
    }

    /** The SQL that identifies an entity. Required. Rows without one are left out, and counted in a warning. */
    public SessionsRecipe entity(String sql) {
        return with(Keys.ENTITY, sql);
    }

    /** A row starts a new session when more than this has passed since the one before. The default is 30 minutes. */
    public SessionsRecipe gap(Duration gap) {
        return with(Keys.GAP, upTo(Limits.SESSION_GAP, gap, Keys.GAP));
    }

    /** Adds columns as keys. Each group of an entity has sessions of its own. */
    public SessionsRecipe by(String... columns) {
        return addingAll(Keys.BY, references(columns));
    }

    /** Adds a key that is computed from each row. */
    public SessionsRecipe byExpression(String name, String sql) {
        return adding(Keys.BY, new Named<>(name, sql));
    }
}
