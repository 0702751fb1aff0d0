package dev.varve.api;

import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Settings;

/**
 * A Redis or Valkey server that holds a hash for each row of a table. It needs a {@link #key}.
 *
 * <pre>{@code
 * Job job = job().table("mart.prices", select("app.prices")
 *     .publish(redis("redis://localhost:6379").key("prices:{country}:{day}")));
 * }</pre>
 */
public final class Redis extends Publish {
    Redis(Settings settings) {
        super(settings);
    }

    /** Each row's key, with columns in braces: {@code active:{country}:{period}}. */
    public Redis key(String pattern) {
        return new Redis(settings.with(Keys.ROW_KEY, pattern));
    }

    /** The user to connect as. */
    public Redis user(String user) {
        return new Redis(settings.with(Keys.USER, user));
    }

    /** The environment variable, on the driver, that holds the password. */
    public Redis passwordEnv(String variable) {
        return new Redis(settings.with(Keys.PASSWORD_ENV, variable));
    }

    @Override
    public String toString() {
        return settings.with(Keys.URL, settings.get(Keys.URL).replaceFirst("(?s)//.*@", "//"))
                .toString();
    }
}
