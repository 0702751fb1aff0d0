package dev.varve.runtime.model;

import java.util.function.Supplier;

/**
 * Something that may happen next in a history.
 *
 * @param weight how likely it is among the others; 0 where it cannot happen now
 * @param action makes it happen, and says what it did
 */
record Move(String kind, int weight, Supplier<String> action) {}
