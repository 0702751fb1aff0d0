package dev.varve.runtime.observe.privacy;

import dev.varve.api.Ingest;
import dev.varve.api.Step;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.TableName;
import dev.varve.planner.algebra.Linking;
import dev.varve.planner.algebra.ValueUse;
import dev.varve.planner.privacy.Marks;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.source.Upstream;
import dev.varve.runtime.observe.table.Targets;
import dev.varve.runtime.spark.SqlNames;
import dev.varve.runtime.spark.flow.FlowRules;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Finds the columns of a job's tables that can show who someone is. A key is what the job names as an entity, a device or a user, erases by or
 * protects, in any table that has a column of that name. So is all that a key is made of, is made into, or is joined to.
 * A count of keys is none.
 */
public final class PersonKeys {
    /** The origin of all in a table whose step cannot be analysed. */
    private static final String UNKNOWN = "";

    private final JobSteps steps;
    private final SqlNames named;
    private final Origins origins = new Origins();
    private final Map<String, Marks<String>> computed = new HashMap<>();
    private final Set<String> keys = new HashSet<>(Set.of(UNKNOWN));
    /** The origins of both sides of each test for equality. */
    private final List<List<String>> joined = new ArrayList<>();

    public PersonKeys(Targets targets, Sources sources, Map<String, Step<?>> byTable) {
        this.steps = new JobSteps(targets, sources, byTable);
        this.named = new SqlNames(steps.tables().stream()
                .flatMap(table -> namedBy(steps.of(table).settings()))
                .flatMap(sql -> SqlNames.of(sql).paths().stream())
                .collect(Collectors.toSet()));
    }

    private static Stream<String> namedBy(Settings step) {
        Stream<String> erasedBy = step.get(Keys.ERASE).stream()
                .flatMap(rule -> rule.settings().get(Keys.KEY).stream())
                .flatMap(key -> Stream.of(key.name(), key.value()));
        Stream<String> hidden = step.find(Keys.PROTECT).stream()
                .flatMap(protect -> protect.settings().get(Keys.PROTECTED_COLUMNS).stream())
                .map(column -> SafeNames.quote(column.name()));
        Stream<String> linked = Stream.of(
                        step.find(Keys.DEVICE),
                        step.find(Keys.USER_ID),
                        step.find(Keys.IDENTITIES).map(table -> Linking.PERSON))
                .flatMap(Optional::stream);
        return Stream.of(step.find(Keys.ENTITY).stream(), linked, erasedBy, hidden)
                .flatMap(part -> part);
    }

    /** Whether the job names any. */
    public boolean exist() {
        return !named.paths().isEmpty();
    }

    /** Those among the columns of one of the job's tables. */
    public List<String> among(String table, StructType columns) {
        if (!exist()) {
            return List.of();
        }
        Marks<String> marks = origins.ofSource(table, columns);
        Set<String> all = all();
        return Stream.of(columns.fieldNames())
                .filter(column -> !Collections.disjoint(marks.at(column).said(), all))
                .toList();
    }

    /** Whether a table is a pivot whose columns are named after keys. */
    public boolean nameColumnsOf(String table) {
        return exist()
                && steps.of(table).settings().states(Keys.ACROSS)
                && !Collections.disjoint(of(table).at(ValueUse.ACROSS).said(), all());
    }

    private Set<String> all() {
        steps.tables().forEach(this::of);
        boolean grew = true;
        while (grew) {
            grew = keys.addAll(joined.stream()
                    .filter(sides -> !Collections.disjoint(sides, keys))
                    .flatMap(List::stream)
                    .toList());
        }
        return keys;
    }

    private Marks<String> of(String table) {
        // Until it is known, a table that reads itself finds no marks.
        if (computed.putIfAbsent(table, Marks.none()) == null && !(steps.of(table) instanceof Ingest)) {
            computed.put(table, follow(table));
        }
        return computed.getOrDefault(table, Marks.none());
    }

    private Marks<String> follow(String table) {
        try {
            return steps.follow(table, Upstream.NONE, origins);
        } catch (VarveException faulty) {
            return Marks.of(UNKNOWN);
        }
    }

    /** Each mark is a column of a source, with that source's name, which a value is computed from. */
    private final class Origins implements FlowRules<String> {
        @Override
        public Marks<String> ofSource(String name, StructType columns) {
            Marks<String> marks = own(TableName.of(name).table(), columns);
            for (String table : steps.writersOf(name)) {
                marks = steps.of(table) instanceof Ingest<?> step ? derived(marks, step) : marks.plus(of(table));
            }
            marks.all().stream()
                    .filter(mark -> !mark.path().isEmpty() && named.reads(withoutLastDot(mark.path())))
                    .forEach(mark -> keys.add(mark.says()));
            return marks;
        }

        private Marks<String> own(String parent, StructType columns) {
            List<Marks<String>> fields = new ArrayList<>();
            for (StructField field : columns.fields()) {
                String origin = parent + "." + SafeNames.fold(field.name());
                Marks<String> marks =
                        field.dataType() instanceof StructType inner ? own(origin, inner) : Marks.of(origin);
                fields.add(marks.as(field.name()));
            }
            return Marks.ofAll(fields);
        }

        private Marks<String> derived(Marks<String> read, Ingest<?> step) {
            Marks<String> marks = read;
            for (Named<String> column : step.settings().get(Keys.DERIVE)) {
                for (String path : SqlNames.of(column.value()).paths()) {
                    marks = marks.plus(
                            (path.isEmpty() ? marks : marks.at(path)).blended().as(column.name()));
                }
            }
            return marks;
        }

        private static String withoutLastDot(String path) {
            return path.substring(0, path.length() - 1);
        }

        @Override
        public Marks<String> after(ValueUse.Role role, Marks<String> value) {
            return role == ValueUse.Role.COUNTED || role == ValueUse.Role.TOLD_APART ? Marks.none() : value;
        }

        @Override
        public void compare(Marks<String> one, Marks<String> other) {
            if (!one.isEmpty() && !other.isEmpty()) {
                joined.add(one.plus(other)
                        .filter(origin -> !origin.equals(UNKNOWN))
                        .said());
            }
        }

        @Override
        public void identify(Marks<String> entity) {
            keys.addAll(entity.said());
        }
    }
}
