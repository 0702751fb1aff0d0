package dev.varve.api.spi;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A declared pivot value as text, where no text is NULL, and the name that its user gave it, if any. */
public record PivotValue(Optional<String> name, Optional<String> text) {
    public static PivotValue of(Optional<String> name, @Nullable Object value) {
        return new PivotValue(name, Optional.ofNullable(value).map(Object::toString));
    }
}
