package dev.varve.api;

import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Settings;

/**
 * A table in Bigtable that holds a cell for each column of each row. It needs a {@link #project}, an {@link #instance}, a
 * {@link #family} and a {@link #key}, and the module {@code varve-google} on the class path.
 *
 * <pre>{@code
 * Job job = job().table("mart.prices", select("app.prices")
 *     .publish(bigtable("prices").project("shop").instance("main").family("p").key("{country}#{day}")));
 * }</pre>
 */
public final class Bigtable extends Publish {
    Bigtable(Settings settings) {
        super(settings);
    }

    /** The Google Cloud project. */
    public Bigtable project(String project) {
        return new Bigtable(settings.with(Keys.PROJECT, project));
    }

    /** The Bigtable instance. */
    public Bigtable instance(String instance) {
        return new Bigtable(settings.with(Keys.INSTANCE, instance));
    }

    /** The column family that takes the cells. */
    public Bigtable family(String family) {
        return new Bigtable(settings.with(Keys.FAMILY, family));
    }

    /** Each row's key, with columns in braces: {@code {country}#{period}}. */
    public Bigtable key(String pattern) {
        return new Bigtable(settings.with(Keys.ROW_KEY, pattern));
    }

    /** Puts a bucket's number and a {@code #} before each key: the key's CRC-32, modulo the number of buckets. */
    public Bigtable salt(int buckets) {
        return new Bigtable(settings.with(Keys.SALT, atLeast(2, buckets, Keys.SALT)));
    }

    /** Publishes to the emulator at {@code host:port}, without credentials, in place of Google's service. */
    public Bigtable emulator(String address) {
        return new Bigtable(settings.with(Keys.EMULATOR, address));
    }
}
