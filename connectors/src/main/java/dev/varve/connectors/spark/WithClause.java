package dev.varve.connectors.spark;

import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedWith;
import scala.Product;
import scala.Tuple2;
import scala.Tuple3;
import scala.collection.immutable.Seq;

/** One named query of a WITH. Spark 4.0 keeps it as a pair, and later versions with a limit to its recursion as a third. */
public record WithClause(Product tuple) {
    public static List<WithClause> of(UnresolvedWith with) {
        List<? extends Product> tuples = Scala.list(with.cteRelations());
        return tuples.stream().map(WithClause::new).toList();
    }

    /** The same WITH, with other clauses and another body. */
    @SuppressWarnings({"unchecked", "rawtypes"}) // The type of the tuples depends on the version.
    public static LogicalPlan replaceIn(UnresolvedWith with, List<WithClause> clauses, LogicalPlan body) {
        Seq tuples = Scala.seq(clauses.stream().map(WithClause::tuple).toList());
        return with.copy(body, tuples, with.allowRecursion());
    }

    public String name() {
        return (String) tuple.productElement(0);
    }

    public WithClause mapQuery(UnaryOperator<LogicalPlan> change) {
        LogicalPlan aliased = ((LogicalPlan) tuple.productElement(1)).mapChildren(change::apply);
        return new WithClause(
                tuple.productArity() == 2
                        ? new Tuple2<>(name(), aliased)
                        : new Tuple3<>(name(), aliased, tuple.productElement(2)));
    }
}
