package dev.varve.api;

import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Settings;

/**
 * A collection in Firestore that holds a document for each row. It needs a {@link #project} and a {@link #key}, and the
 * module {@code varve-google} on the class path.
 *
 * <pre>{@code
 * Job job = job().table("mart.prices", select("app.prices")
 *     .publish(firestore("prices").project("shop").key("{country}_{day}")));
 * }</pre>
 */
public final class Firestore extends Publish {
    Firestore(Settings settings) {
        super(settings);
    }

    /** The Google Cloud project. */
    public Firestore project(String project) {
        return new Firestore(settings.with(Keys.PROJECT, project));
    }

    /** The database, if it is not the project's default one. */
    public Firestore database(String database) {
        return new Firestore(settings.with(Keys.DATABASE, database));
    }

    /** Each document's ID, with columns in braces: {@code {country}_{period}}. */
    public Firestore key(String pattern) {
        return new Firestore(settings.with(Keys.ROW_KEY, pattern));
    }

    /** Puts a bucket's number and a {@code #} before each ID: the ID's CRC-32, modulo the number of buckets. */
    public Firestore salt(int buckets) {
        return new Firestore(settings.with(Keys.SALT, atLeast(2, buckets, Keys.SALT)));
    }

    /** Publishes to the emulator at {@code host:port}, without credentials, in place of Google's service. */
    public Firestore emulator(String address) {
        return new Firestore(settings.with(Keys.EMULATOR, address));
    }
}
