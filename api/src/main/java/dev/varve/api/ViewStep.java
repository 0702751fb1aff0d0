package dev.varve.api;

import dev.varve.api.spi.Settings;

/** Stored SQL that queries, recipes and other views read by name. It has no rows of its own, and is no barrier to access. */
public final class ViewStep extends Step<ViewStep> {
    ViewStep(Settings settings) {
        super("view", settings, ViewStep::new);
    }
}
