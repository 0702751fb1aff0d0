package dev.varve.api;

import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Settings;

/** An attribution's touches as a recipe, so that their source is read and checked as any other is. No job has it as a table. */
final class TouchRows extends Recipe<TouchRows> {
    TouchRows(Settings settings) {
        super(Keys.TOUCHES.word(), settings, TouchRows::new);
    }
}
