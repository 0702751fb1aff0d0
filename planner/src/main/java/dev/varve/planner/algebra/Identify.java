package dev.varve.planner.algebra;

/** Leaves out, and counts, the rows that have no entity. */
public record Identify(Node input, Sql entity) implements Node.Unary {
    @Override
    public <R> R accept(Visitor<R> visitor) {
        return visitor.identify(this);
    }
}
