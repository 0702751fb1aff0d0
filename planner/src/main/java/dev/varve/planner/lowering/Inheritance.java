package dev.varve.planner.lowering;

import java.util.List;
import java.util.Optional;

/**
 * What a derived table takes over from its source.
 *
 * @param kept columns that it has even if it does not list them
 * @param hidden columns that {@code *} does not stand for
 * @param timeAs a column to give each row's time, whatever else the table has
 */
public record Inheritance(List<String> kept, List<String> hidden, Optional<String> timeAs) {
    public static final Inheritance NONE = new Inheritance(List.of(), List.of(), Optional.empty());
}
