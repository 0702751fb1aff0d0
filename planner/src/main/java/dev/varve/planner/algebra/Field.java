package dev.varve.planner.algebra;

/** A column computed from one row. */
public record Field(String name, Sql sql) {
    @Override
    public String toString() {
        return name.equals(sql.toString()) ? name : name + " = " + sql;
    }
}
