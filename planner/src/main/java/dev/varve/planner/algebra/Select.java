package dev.varve.planner.algebra;

import dev.varve.api.spi.Days;
import java.util.List;
import java.util.Optional;

/**
 * Replaces a row's columns, and may drop the rows that repeat another of the same day.
 *
 * @param allBut if present, the input's other columns stay, before the fields that do not replace one
 * @param distinct the columns that repeated rows agree in; with none listed, all
 * @param dated whether a column of the output says on which day a row lies
 */
public record Select(
        Node input, Optional<List<String>> allBut, List<Field> fields, Optional<List<Sql>> distinct, boolean dated)
        implements Node.Unary {
    /** The SQL of the field that has this name. */
    public Optional<Sql> field(String name) {
        return fields.stream()
                .filter(field -> field.name().equals(name))
                .map(Field::sql)
                .findFirst();
    }

    @Override
    public Days affects(Days changed) {
        return dated || changed.isEmpty() ? changed : Days.ALL;
    }

    @Override
    public Days needs(Days wanted) {
        return affects(wanted);
    }

    @Override
    public <R> R accept(Visitor<R> visitor) {
        return visitor.select(this);
    }
}
