package dev.varve.api;

import dev.varve.api.spi.Settings;

/** A destination outside the warehouse that is kept equal to a table. */
public abstract sealed class Publish extends Value permits Jdbc, Redis, Bigtable {
    Publish(Settings settings) {
        super(settings);
    }
}
