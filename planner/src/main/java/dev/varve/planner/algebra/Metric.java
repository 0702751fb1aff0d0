package dev.varve.planner.algebra;

import dev.varve.api.spi.Aggregation;
import dev.varve.api.spi.Words;
import java.util.Optional;

/** A named aggregate function. With no argument it counts rows. Only a percentile has a share. */
public record Metric(
        String name, Aggregation function, Optional<Sql> argument, Optional<Sql> condition, Optional<Double> share) {
    public Metric(String name, Aggregation function, Optional<Sql> argument, Optional<Sql> condition) {
        this(name, function, argument, condition, Optional.empty());
    }

    public Metric {
        if (argument.isEmpty() && function != Aggregation.COUNT) {
            throw new IllegalArgumentException(function + " needs an argument");
        }
    }

    @Override
    public String toString() {
        return name + " = " + Words.of(function) + "(" + argument.map(Sql::text).orElse("*")
                + share.map(at -> " at " + at).orElse("")
                + condition.map(sql -> " where " + sql).orElse("") + ")";
    }
}
