package dev.varve.planner.algebra;

/** Makes a row of each element of an array, in the column that the field names. A row without elements is kept, with NULL. */
public record Flatten(Node input, Field element) implements Node.Unary {
    @Override
    public <R> R accept(Visitor<R> visitor) {
        return visitor.flatten(this);
    }
}
