package dev.varve.runtime.spark;

import com.google.common.base.Splitter;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.TableName;
import dev.varve.connectors.spark.BatchScan;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.spark.Scala;
import dev.varve.connectors.spark.WithClause;
import dev.varve.planner.job.Variables;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.AliasIdentifier;
import org.apache.spark.sql.catalyst.analysis.PlanWithUnresolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.RelationTimeTravel;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.analysis.UnresolvedTableValuedFunction;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.CompoundBody;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.InsertIntoDir;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ParsedStatement;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedWith;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.execution.SparkSqlParser;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataTypes;

/** A parsed query, in whose plan each name of a table is replaced by that source's own plan. Parsing needs no session. */
public final class Statement {
    /** The column that tells the tables of a wildcard apart. */
    public static final String SUFFIX = "_TABLE_SUFFIX";

    /** The variable that holds the as-of day, unless the job has one of that name. */
    static final String AS_OF = "as_of";

    /** On the node that stands for a source in a query, its name. */
    public static final TreeNodeTag<String> SOURCE = new TreeNodeTag<>("varve.source");

    /** What a name reads. Its {@link #hidden} columns can be named, and are no part of {@code *}. */
    public interface Relation {
        String name();

        Dataset<Row> rows();

        List<String> hidden();
    }
    /** Opens a name. Of shards it need open only those that {@code choose} keeps. Nothing leaves the name to Spark. */
    public interface Opener {
        Optional<Relation> open(String name, UnaryOperator<Dataset<Row>> choose);
    }

    private final String sql;
    private final Map<String, String> variables;
    private final Optional<Integer> asOf;
    private boolean hidesNames;
    private boolean usesAsOf;

    /** Refuses any statement that could write. */
    public Statement(String sql, Map<String, String> variables) {
        this(sql, variables, Optional.empty());
    }

    /** One in which {@code :as_of} is a day. */
    public Statement(String sql, Map<String, String> variables, Optional<Integer> asOf) {
        this.asOf = asOf;
        Variables.refuseInSql(sql);
        this.sql = sql;
        this.variables = variables;
        if (parse().exists(node -> node instanceof Command
                || node instanceof ParsedStatement
                || node instanceof InsertIntoDir
                || node instanceof CompoundBody
                || node.nodeName().matches(".*(Execute|Call|Restore).*"))) {
            throw ErrorCode.INVALID_SQL.failure(
                    "only a query can be run, which changes nothing", "write a SELECT; show describes a table");
        }
    }

    /** A timestamp's literal takes the zone of the active session as it is parsed, so a plan is never kept. */
    private LogicalPlan parse() {
        try {
            // Spark would fill a name's variable with one of its own, or with nothing.
            SQLConf plain = SQLConf.get().clone();
            plain.setConfString("spark.sql.variable.substitute", "false");
            return SQLConf.withExistingConf(plain, () -> new SparkSqlParser().parsePlan(sql));
        } catch (Exception e) {
            throw SqlPosition.onto(SparkErrors.inParsing(e, sql), e, sql);
        }
    }

    /** The names that it reads, less those of its own WITH clauses. */
    public List<String> names() {
        Set<String> names = new LinkedHashSet<>();
        new Substitution(
                        (name, choose) -> {
                            names.add(name);
                            return Optional.empty();
                        },
                        Set.of())
                .plan(parse(), List.of());
        return List.copyOf(names);
    }

    /** Whether it may read a table that {@link #names}, once called, did not find. */
    public boolean hidesNames() {
        return hidesNames;
    }

    /** Whether {@link #names}, once called, has met the as-of day. */
    public boolean usesAsOf() {
        return usesAsOf;
    }

    /** The same query as of another day. */
    public Statement asOf(int day) {
        Statement other = new Statement(sql, variables, Optional.of(day));
        other.hidesNames = hidesNames;
        return other;
    }

    private Expression variable(String name) {
        if (!name.equals(AS_OF) || asOf.isEmpty() || variables.containsKey(name)) {
            return Dialect.variable(name, variables);
        }
        usesAsOf = true;
        return Literal.create(Days.date(asOf.get()), DataTypes.DateType);
    }

    /** The session must be the active one. */
    public Dataset<Row> analyze(SparkSession spark, Opener opener) {
        try {
            return Rows.ofPlan(spark, new Substitution(opener, Set.of()).plan(parse(), List.of()));
        } catch (Exception e) {
            throw SqlPosition.onto(SparkErrors.inQuery(e), e, sql);
        }
    }

    private final class Substitution {
        private final Opener opener;
        private final Set<String> local;

        /** {@code local} are the names that WITH clauses have given, in lower case. */
        Substitution(Opener opener, Set<String> local) {
            this.opener = opener;
            this.local = local;
        }

        /** {@code conditions} are true of every row of this plan that matters. */
        LogicalPlan plan(LogicalPlan given, List<Expression> conditions) {
            LogicalPlan plan = identified(given).mapChildren(this::identified);
            hidesNames |= plan instanceof PlanWithUnresolvedIdentifier
                    || (plan instanceof UnresolvedTableValuedFunction function
                            && SafeNames.fold(function.name().last()).startsWith("table_changes"));
            Optional<String> alias =
                    plan instanceof SubqueryAlias named ? Optional.of(named.alias()) : Optional.empty();
            Optional<String> name = nameOf(alias.isPresent() ? plan.children().head() : plan);
            if (name.isPresent()) {
                String table = TableName.of(name.get()).table();
                String qualifier = alias.orElse(table.substring(table.lastIndexOf('.') + 1));
                return opener.open(name.get(), suffixes -> narrow(suffixes.as(qualifier), conditions))
                        .map(source -> relation(source, alias.map(List::of).orElseGet(() -> Splitter.on('.')
                                .splitToList(table))))
                        .orElse(plan);
            }
            if (plan instanceof UnresolvedWith with) {
                return with(with);
            }
            LogicalPlan translated = plan.mapExpressions(
                    expression -> subqueries(Dialect.translate(expression, Statement.this::variable)));
            List<Expression> known = translated instanceof Filter filter
                    ? BatchScan.conjuncts(filter.condition()).toList()
                    : conditions;
            return translated.mapChildren(child -> plan(child, keepsRowsOf(translated, child) ? known : List.of()));
        }

        /** What an IDENTIFIER clause stands for, if literals and variables spell it. */
        private LogicalPlan identified(LogicalPlan plan) {
            if (!(plan instanceof PlanWithUnresolvedIdentifier clause)) {
                return plan;
            }
            Expression name = Dialect.translate(clause.identifierExpr(), variables);
            return name.resolved() && name.foldable()
                    ? clause.planBuilder()
                            .apply(
                                    new SparkSqlParser().parseMultipartIdentifier(String.valueOf(name.eval(null))),
                                    clause.children())
                    : plan;
        }

        private LogicalPlan with(UnresolvedWith with) {
            Set<String> visible = new HashSet<>(local);
            List<WithClause> clauses = new ArrayList<>();
            for (WithClause clause : WithClause.of(with)) {
                if (with.allowRecursion()) {
                    visible.add(SafeNames.fold(clause.name()));
                }
                Substitution inClause = new Substitution(opener, Set.copyOf(visible));
                clauses.add(clause.mapQuery(query -> inClause.plan(query, List.of())));
                visible.add(SafeNames.fold(clause.name()));
            }
            return WithClause.replaceIn(with, clauses, new Substitution(opener, visible).plan(with.child(), List.of()));
        }

        private Expression subqueries(Expression expression) {
            Expression inner = expression.mapChildren(this::subqueries);
            return inner instanceof SubqueryExpression subquery
                    ? subquery.withNewPlan(plan(subquery.plan(), List.of()))
                    : inner;
        }

        private Optional<String> nameOf(LogicalPlan plan) {
            if (plan instanceof RelationTimeTravel travel) {
                if (!travel.version().exists(version -> version.matches("\\d+"))) {
                    throw ErrorCode.INVALID_SQL.failure(
                            "a past time is named by a decorator here",
                            "write it like `app.events@-3600000`, in milliseconds");
                }
                return nameOf(identified(travel.relation()))
                        .map(name -> name + "@v" + travel.version().get());
            }
            if (!(plan instanceof UnresolvedRelation relation)) {
                return Optional.empty();
            }
            List<String> parts = Scala.list(relation.multipartIdentifier());
            // As in delta.`/path`.
            String name = parts.size() == 2 && parts.get(1).contains("/") ? parts.get(1) : String.join(".", parts);
            return Optional.of(name).filter(text -> parts.size() > 1 || !local.contains(SafeNames.fold(text)));
        }
    }

    /** Whether a condition on a node's rows may be applied to this child's. */
    private static boolean keepsRowsOf(LogicalPlan node, LogicalPlan child) {
        return node instanceof Filter
                || node instanceof Generate
                || (node instanceof Join join
                        && (join.joinType() instanceof InnerLike
                                || (join.joinType().sql().startsWith("LEFT")
                                        && join.left().equals(child))));
    }

    /** Applies the conditions that speak of nothing but the suffix. */
    private static Dataset<Row> narrow(Dataset<Row> suffixes, List<Expression> conditions) {
        Dataset<Row> kept = suffixes;
        for (Expression condition : conditions) {
            if (condition.exists(part -> part instanceof UnresolvedAttribute column
                            && column.nameParts().last().equalsIgnoreCase(SUFFIX))
                    && !condition.exists(part -> part instanceof SubqueryExpression)) {
                try {
                    Dataset<Row> narrower = kept.where(ExpressionUtils.column(condition));
                    kept = narrower.queryExecution().analyzed().deterministic() ? narrower : kept;
                } catch (Exception speaksOfOtherColumns) {
                    // The query applies it to the rows.
                }
            }
        }
        return kept;
    }

    /** A source's plan, in which hidden columns can be named and are no part of {@code *}, as in a join with USING. */
    private static LogicalPlan relation(Relation source, List<String> name) {
        LogicalPlan named = new SubqueryAlias(
                new AliasIdentifier(name.get(name.size() - 1), Scala.seq(name.subList(0, name.size() - 1))),
                source.rows().queryExecution().analyzed());
        named.setTagValue(SOURCE, source.name());
        List<String> hidden = source.hidden();
        Map<Boolean, List<Attribute>> columns = Scala.list(named.output()).stream()
                .collect(Collectors.partitioningBy(column -> hidden.contains(column.name())));
        Project visible = new Project(Scala.<NamedExpression>seq(columns.getOrDefault(false, List.of())), named);
        visible.setTagValue(Project.hiddenOutputTag(), Scala.seq(columns.getOrDefault(true, List.of())));
        return visible;
    }
}
