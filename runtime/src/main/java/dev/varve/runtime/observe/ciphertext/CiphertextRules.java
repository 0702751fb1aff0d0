package dev.varve.runtime.observe.ciphertext;

import dev.varve.api.Concealment;
import dev.varve.planner.algebra.ValueUse;
import dev.varve.planner.privacy.Ciphertext;
import dev.varve.planner.privacy.Marks;
import dev.varve.runtime.spark.flow.FlowRules;
import java.util.function.Function;
import org.apache.spark.sql.types.StructType;

/**
 * Refuses each use of ciphertext that would give another answer than the clear values do.
 *
 * @param sources gives the ciphertext in what a name reads
 */
public record CiphertextRules(Function<String, Marks<Ciphertext>> sources) implements FlowRules<Ciphertext> {
    @Override
    public Marks<Ciphertext> ofSource(String name, StructType columns) {
        return sources.apply(name);
    }

    @Override
    public Marks<Ciphertext> after(ValueUse.Role role, Marks<Ciphertext> value) {
        return Ciphertext.after(role, value);
    }

    @Override
    public void compare(Marks<Ciphertext> one, Marks<Ciphertext> other) {
        Ciphertext.compare(one, other);
    }

    @Override
    public void unite(Marks<Ciphertext> one, Marks<Ciphertext> other) {
        Ciphertext.unite(one, other);
    }

    @Override
    public void ignoreSome(Marks<Ciphertext> user) {
        Ciphertext.refuseIgnoring(user);
    }

    @Override
    public Marks<Ciphertext> ofText(String literal) {
        return Ciphertext.in(literal, "a literal");
    }

    @Override
    public Marks<Ciphertext> ofPseudonym() {
        return Marks.of(new Ciphertext("the result of pseudonym()", Concealment.PSEUDONYM, ""));
    }
}
