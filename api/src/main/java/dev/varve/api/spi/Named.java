package dev.varve.api.spi;

/** One entry of an ordered map from a name to something. */
public record Named<T>(String name, T value) {
    @Override
    public String toString() {
        return name + ": " + value;
    }
}
