package dev.varve.runtime.observe.protect;

import static dev.varve.api.spi.Refusals.invalid;

import com.google.common.base.Splitter;
import com.google.common.base.Throwables;
import com.google.common.collect.Sets;
import dev.varve.api.Concealment;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Fingerprint;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Redaction;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.Type;
import dev.varve.api.spi.Words;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.spark.SparkTypes;
import dev.varve.connectors.spark.Structs;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.migration.Schemas;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.spark.SparkErrors;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** What a migration or a load is to protect, beside what its table has protected so far. */
public final class StepProtection {
    /** Of rows that are read for no table. */
    public static final StepProtection NONE =
            new StepProtection(Optional.empty(), List.of(), Optional.empty(), Place.NOWHERE, () -> {});

    private final Optional<Keyset> keyset;
    private final List<Named<Concealment>> stated;
    private final Optional<TableVersion> table;
    private final ProtectedColumns held;
    private final Place place;
    private final Runnable beforeKeysetIsSent;

    private StepProtection(
            Optional<Keyset> keyset,
            List<Named<Concealment>> stated,
            Optional<TableVersion> table,
            Place place,
            Runnable beforeKeysetIsSent) {
        this.keyset = keyset;
        this.stated = stated;
        this.table = table;
        this.held = table.map(ProtectedColumns::of).orElse(ProtectedColumns.NONE);
        this.place = place;
        this.beforeKeysetIsSent = beforeKeysetIsSent;
    }

    /** Reads the keyset, and refuses another than the table's. It needs no Spark. */
    public static StepProtection of(Storage storage, Target target, Settings step, Place kind) {
        Place place = kind.at(Keys.PROTECT);
        Optional<Settings> protect = step.find(Keys.PROTECT).map(protection -> protection.settings());
        List<Named<Concealment>> stated =
                protect.map(settings -> settings.get(Keys.PROTECTED_COLUMNS)).orElse(List.of());
        if (protect.isPresent() && !protect.get().states(Keys.PROTECTED_COLUMNS) && !target.allowsLoss()) {
            throw invalid("protect names no column", "add columns, such as {email: pseudonym}")
                    .at(place);
        }
        if (stated.stream()
                        .map(column -> SafeNames.fold(column.name()))
                        .distinct()
                        .count()
                < stated.size()) {
            throw invalid("protect names a column twice", "give each once").at(place);
        }
        protect.ifPresent(settings -> DerivedColumns.check(step, settings, kind));
        Optional<Keyset> keyset = place.at(Keys.KEYSET_ENV)
                .within(() -> protect.map(
                        settings -> Keyset.namedBy(storage, target.run().fill(settings.get(Keys.KEYSET_ENV)))));
        StepProtection protection = new StepProtection(
                keyset,
                stated,
                target.table(),
                place,
                () -> ClusterEncryption.require(target.session().spark()));
        protection.guard(target, step, kind);
        return protection;
    }

    private void guard(Target target, Settings step, Place kind) {
        if (held.isEmpty()) {
            return;
        }
        keyset.orElseThrow(() -> ErrorCode.WOULD_LOSE_DATA
                        .failure(
                                target.name() + " has protected columns, and this step has no protect",
                                "add it; or, to store them in the clear, give protect its keysetEnv alone, and --allow-loss "
                                        + target.name())
                        .at(kind))
                .require(held.keyset(), target.name());
        List<String> dropped = held.columns().stream()
                .map(ProtectedColumns.Entry::path)
                .filter(path -> step.get(Keys.DROP).stream().noneMatch(unwanted -> Schemas.isWithin(path, unwanted)))
                .filter(path -> !isStated(path)
                        && step.get(Keys.RENAME).stream()
                                .noneMatch(rename -> rename.name().equalsIgnoreCase(path) && isStated(rename.value())))
                .toList();
        if (!dropped.isEmpty() && !target.allowsLoss()) {
            throw ErrorCode.WOULD_LOSE_DATA
                    .failure(
                            target.name() + " protects " + Words.some(dropped)
                                    + ", and this step would store that in the clear",
                            "list it under protect; or, if that is meant, give --allow-loss " + target.name())
                    .at(place);
        }
    }

    private boolean isStated(String path) {
        return stated.stream().anyMatch(column -> column.name().equalsIgnoreCase(path));
    }

    /** Whether the step has a keyset, so that no message may show a value of its input. */
    public boolean isDiscreet() {
        return keyset.isPresent();
    }

    /** Empty text if it protects nothing. */
    public String fingerprint() {
        return fingerprint(stated.stream());
    }

    /** Whether the table protects just the stated columns, in the stated ways. */
    public boolean isInPlace() {
        return fingerprint()
                .equals(fingerprint(
                        held.columns().stream().map(column -> new Named<>(column.path(), column.concealment()))));
    }

    private static String fingerprint(Stream<Named<Concealment>> columns) {
        List<String> texts = columns.map(column ->
                        SafeNames.fold(column.name()) + " " + column.value().name())
                .sorted()
                .toList();
        return texts.isEmpty() ? "" : Fingerprint.of(texts.stream());
    }

    /** For the rows that the table has. */
    public Protector held() {
        return protector(held);
    }

    /** For rows that are to be written, whose clear columns are these. */
    public Protector over(StructType clear) {
        List<ProtectedColumns.Entry> columns = stated.stream()
                .map(column ->
                        place.at(Keys.PROTECTED_COLUMNS).at(column.name()).within(() -> resolve(column, clear)))
                .sorted(Comparator.comparing(ProtectedColumns.Entry::path))
                .toList();
        return protector(new ProtectedColumns(
                keyset.map(Keyset::id).orElse(""),
                columns,
                held.wasClear() || !exposed().isEmpty()));
    }

    private Protector protector(ProtectedColumns columns) {
        if (keyset.isPresent()) {
            beforeKeysetIsSent.run();
        }
        return new Protector(keyset, columns);
    }

    /** The stated columns that an existing table does not protect, and so may have in the clear. */
    public List<String> exposed() {
        return stated.stream()
                .map(Named::name)
                .filter(name -> table.isPresent()
                        && held.columns().stream()
                                .noneMatch(column -> column.path().equalsIgnoreCase(name)))
                .toList();
    }

    /** A phrase for each column that the table stores otherwise than {@code next} would. */
    public List<String> changes(Protector next) {
        return Sets.symmetricDifference(
                        Set.copyOf(held.columns()), Set.copyOf(next.columns().columns()))
                .stream()
                .map(column -> "the protection of " + column.path())
                .distinct()
                .sorted()
                .toList();
    }

    /** Text that cannot be told apart into columns, encrypted whole if any is protected. */
    public String conceal(String text, String column) {
        try {
            if (keyset.isEmpty()) {
                return text;
            }
            byte[] sealed =
                    new Cipher(keyset.get()).seal(text.getBytes(StandardCharsets.UTF_8), Concealment.ENCRYPT, column);
            return new String(sealed, StandardCharsets.UTF_8);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Does some work. Spark's own messages about data show values in any form, so a discreet step gives only their kind. */
    public static <T> T withRedactedErrors(Settings step, Supplier<T> work) {
        try {
            return work.get();
        } catch (Exception e) {
            VarveException failure = SparkErrors.translate(e);
            if (!step.states(Keys.PROTECT) || failure.code() != ErrorCode.BAD_DATA) {
                throw e;
            }
            boolean own = Throwables.getCausalChain(e).stream().anyMatch(VarveException.class::isInstance);
            String kind = Throwables.getCausalChain(e).stream()
                    .filter(SparkThrowable.class::isInstance)
                    .map(cause -> String.valueOf(((SparkThrowable) cause).getCondition()))
                    .reduce((outer, inner) -> inner)
                    .orElse("a damaged file");
            String problem = own
                    ? Redaction.of(failure.problem())
                    : "the input cannot be read (" + kind + "); its values are withheld, as columns are protected";
            throw failure.code().failure(problem, failure.fix()).at(failure.place());
        }
    }

    private static ProtectedColumns.Entry resolve(Named<Concealment> column, StructType clear) {
        DataType type = clear;
        List<String> path = new ArrayList<>();
        for (String step : Splitter.on('.').split(column.name())) {
            if (!(type instanceof StructType struct)) {
                throw ErrorCode.WRONG_TYPE.failure(
                        String.join(".", path) + " is " + type.simpleString()
                                + ", and only the fields of a struct can be protected",
                        "make it text with types: {" + String.join(".", path) + ": json}, and protect that");
            }
            StructField field = Structs.first(struct, member -> member.name().equalsIgnoreCase(step))
                    .orElseThrow(() -> ErrorCode.UNKNOWN_COLUMN
                            .failure(
                                    "the input has no column \"" + column.name() + "\"",
                                    Words.didYouMean(step, List.of(struct.fieldNames()))
                                            .orElse("give the name that it has in the table, after rename"))
                            .blaming(column.name()));
            path.add(field.name());
            type = field.dataType();
        }
        Type own = SparkTypes.fromSpark(type);
        if (!(own instanceof Type.Scalar || own instanceof Type.Numeric) || own == Type.Scalar.VARIANT) {
            throw ErrorCode.WRONG_TYPE.failure(
                    column.name() + " is " + type.simpleString() + ", and only a plain value can be protected",
                    "name its fields; or make it text with types: {" + column.name() + ": json}");
        }
        return new ProtectedColumns.Entry(String.join(".", path), column.value(), type.sql());
    }
}
