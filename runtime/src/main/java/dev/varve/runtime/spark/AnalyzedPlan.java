package dev.varve.runtime.spark;

import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.spark.Scala;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.types.DateType;

/** What the plan of some rows shows of them. Nothing is read. */
public record AnalyzedPlan(Dataset<Row> rows) {
    /** Whether it could give other rows in another run, UDFs aside. */
    public boolean varies() {
        return has(Dialect::varies);
    }

    public boolean callsUdf() {
        return has(Dialect::callsUdf);
    }

    /** How many times it reads a table or files, once it is optimized. */
    long relations() {
        LogicalPlan optimized = rows.queryExecution().optimizedPlan();
        return Stream.concat(Stream.of(optimized), Scala.list(optimized.subqueriesAll()).stream())
                .flatMap(plan -> Scala.<LogicalPlan>list(plan.collectLeaves()).stream())
                .filter(LogicalRelation.class::isInstance)
                .count();
    }

    boolean callsTypeOf() {
        return has(value -> value.exists(part -> part.nodeName().equals("TypeOf")));
    }

    /** Whether any of its expressions is of some kind. */
    private boolean has(Predicate<Expression> kind) {
        return Stream.concat(Stream.of(plan()), Scala.list(plan().subqueriesAll()).stream())
                .anyMatch(plan -> plan.exists(
                        node -> Scala.list(node.expressions()).stream().anyMatch(kind)));
    }

    /** Whether it only filters and projects one table, and gives the same for the same row in every run. */
    public boolean isRowWise() {
        return !plan().exists(node -> !keepsRows(node))
                && !varies()
                && !callsUdf()
                && !has(value -> value.exists(part -> part instanceof SubqueryExpression));
    }

    private static boolean keepsRows(LogicalPlan node) {
        return node instanceof Project
                || node instanceof Filter
                || node instanceof SubqueryAlias
                || node.children().isEmpty();
    }

    /** Its columns that are those of the table beneath it. */
    public Set<String> unchanged(Dataset<Row> table) {
        List<Attribute> output = Scala.list(plan().output());
        return columnsOf(table).stream()
                .filter(column -> output.stream()
                        .anyMatch(own -> own.exprId().equals(column.exprId())
                                && own.name().equals(column.name())))
                .map(Attribute::name)
                .collect(Collectors.toSet());
    }

    /** The same rows, also with those of some columns of the table beneath that they lack. */
    public Dataset<Row> carrying(Dataset<Row> table, List<String> names) {
        LogicalPlan plan = plan();
        for (Attribute column : columnsOf(table)) {
            plan = names.contains(column.name()) ? carrying(plan, column) : plan;
        }
        return Rows.ofPlan(rows.sparkSession(), plan);
    }

    private static LogicalPlan carrying(LogicalPlan plan, Attribute column) {
        if (plan.outputSet().contains(column)) {
            return plan;
        }
        LogicalPlan child = carrying(plan.children().head(), column);
        if (plan instanceof Project project) {
            List<NamedExpression> columns = new ArrayList<>(Scala.list(project.projectList()));
            columns.add(column);
            return new Project(Scala.seq(columns), child);
        }
        return plan.withNewChildren(Scala.seq(List.of(child)));
    }

    /** The column that has a date of the one table beneath, if each day's rows are certainly made from that day's alone. */
    public Optional<String> dateColumn(String ofTable) {
        return dates(plan(), ofTable).stream().findFirst().map(Attribute::name);
    }

    private static List<Attribute> dates(LogicalPlan plan, String column) {
        if (plan instanceof LogicalRelation) {
            return Scala.list(plan.output()).stream()
                    .filter(own -> own.name().equals(column) && own.dataType() instanceof DateType)
                    .toList();
        }
        if (plan.children().size() != 1 || !plan.subqueries().isEmpty()) {
            return List.of();
        }
        List<Attribute> below = dates(plan.children().head(), column);
        Predicate<Expression> isDate = value -> below.stream()
                .anyMatch(date -> date.semanticEquals(value instanceof Alias alias ? alias.child() : value));
        return outputByDay(plan, isDate).stream()
                .filter(value -> isDate.test((Expression) value))
                .map(NamedExpression::toAttribute)
                .toList();
    }

    /** Nothing, if the node may mix the rows of several days. */
    private static List<? extends NamedExpression> outputByDay(LogicalPlan plan, Predicate<Expression> isDate) {
        if (plan instanceof Project project) {
            return Scala.list(project.projectList());
        }
        if (plan instanceof Aggregate grouped && grouped.groupingExpressions().exists(isDate::test)) {
            return Scala.list(grouped.aggregateExpressions());
        }
        return plan.nodeName().matches("Filter|SubqueryAlias|Sort|Generate|Distinct")
                ? Scala.list(plan.output())
                : List.of();
    }

    private LogicalPlan plan() {
        return rows.queryExecution().analyzed();
    }

    private static List<Attribute> columnsOf(Dataset<Row> table) {
        return Scala.list(table.queryExecution().analyzed().output());
    }
}
