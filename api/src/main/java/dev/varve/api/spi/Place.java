package dev.varve.api.spi;

import java.io.Serializable;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Where in a job something was said, as the keys that lead to it in a job file, such as {@code tables, a.b, pivot}. */
public record Place(List<String> path) implements Serializable {
    public static final Place NOWHERE = new Place(List.of());

    public static Place table(String name) {
        return new Place(List.of("tables", name));
    }

    public Place at(String word) {
        return new Place(Stream.concat(path.stream(), Stream.of(word)).toList());
    }

    public Place at(Key<?> key) {
        return at(key.word());
    }

    @Override
    public String toString() {
        return path.stream().dropWhile("tables"::equals).collect(Collectors.joining(" > "));
    }
}
