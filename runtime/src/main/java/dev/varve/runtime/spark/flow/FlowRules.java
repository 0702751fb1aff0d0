package dev.varve.runtime.spark.flow;

import dev.varve.planner.algebra.ValueUse;
import dev.varve.planner.privacy.Marks;
import org.apache.spark.sql.types.StructType;

/**
 * What becomes of one kind of marks as values are used. Any method may refuse.
 *
 * @param <T> what a mark says
 */
public interface FlowRules<T> {
    /** Those of the source of a name, which has these columns. What a view's query makes of its tables is added to them. */
    Marks<T> ofSource(String name, StructType columns);

    /** Those of what comes of a use of a value. */
    Marks<T> after(ValueUse.Role role, Marks<T> value);

    /** Two values are tested for equality. */
    void compare(Marks<T> one, Marks<T> other);

    /** Two columns become one. */
    default void unite(Marks<T> one, Marks<T> other) {}

    /** A value is a recipe's entity. */
    default void identify(Marks<T> entity) {}

    /** A user's id is looked for among those that stand for nobody. */
    default void ignoreSome(Marks<T> user) {}

    /** Those of a digest of a value, as md5 makes one. */
    default Marks<T> ofDigest(Marks<T> value) {
        return value;
    }

    default Marks<T> ofText(String literal) {
        return Marks.none();
    }

    /** Those of what the function {@code pseudonym} gives. */
    default Marks<T> ofPseudonym() {
        return Marks.none();
    }
}
