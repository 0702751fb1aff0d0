package dev.varve.planner.algebra;

import dev.varve.api.spi.PivotValue;
import dev.varve.api.spi.Place;
import java.util.List;
import java.util.Optional;

/**
 * Turns the values of its input's last key into columns. With no values listed they are discovered; when that set
 * changes so does every row, which only the data can tell.
 *
 * @param reserved names that no value's column may take
 */
public record PivotNode(
        Aggregate input,
        List<PivotValue> values,
        int maxValues,
        Optional<String> others,
        Optional<String> total,
        List<String> reserved,
        Place place)
        implements Node.Walk {
    public Field across() {
        return input.keys().get(input.keys().size() - 1);
    }

    public List<Field> keys() {
        return input.keys().subList(0, input.keys().size() - 1);
    }

    @Override
    public boolean isDense() {
        return false;
    }

    @Override
    public Optional<Sql> discovered() {
        return Optional.of(across().sql()).filter(sql -> discovers());
    }

    public boolean discovers() {
        return values.isEmpty();
    }

    @Override
    public <R> R accept(Visitor<R> visitor) {
        return visitor.pivot(this);
    }
}
