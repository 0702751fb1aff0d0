package dev.varve.runtime.run;

import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Place;
import java.util.function.Supplier;

/** Gives failures a place in the job. */
public final class Places {
    private Places() {}

    /** Does the work; a failure that has no place yet gets this one. */
    public static <T> T at(Place place, Supplier<T> work) {
        try {
            return work.get();
        } catch (VarveException e) {
            throw e.at(place);
        }
    }
}
