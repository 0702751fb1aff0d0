package dev.varve.planner.algebra;

import java.util.List;

/** Adds columns to each row. Each may use those before it. */
public record Project(Node input, List<Field> fields) implements Node.Unary {
    @Override
    public <R> R accept(Visitor<R> visitor) {
        return visitor.project(this);
    }
}
