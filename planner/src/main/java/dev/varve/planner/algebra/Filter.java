package dev.varve.planner.algebra;

import java.util.List;

/** Keeps the rows of which a condition is true. */
public record Filter(Node input, Sql condition) implements Node.Unary {
    @Override
    public <R> R accept(Visitor<R> visitor) {
        return visitor.filter(this);
    }

    @Override
    public List<Sql> conditions() {
        return List.of(condition);
    }
}
