package dev.varve.planner.privacy;

import dev.varve.api.Concealment;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Words;
import dev.varve.planner.algebra.ValueUse;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Says that a value is stored encrypted, and decides what gives the same answer on it as on the clear value.
 *
 * @param origin the protected column that it comes from, for messages
 * @param keyset its id, or empty text for the one that a query was given
 */
public record Ciphertext(String origin, Concealment concealment, String keyset) {
    /** Of a table without rows, which shows nothing of what it will hold. No answer about it can be wrong. */
    public static final Ciphertext UNKNOWN = new Ciphertext("", Concealment.PSEUDONYM, "");

    /** As much of a protected value as a file's statistics keep. */
    private static final Pattern START = Pattern.compile("~([pes])([0-9a-f]{8})[\\w-]{16}");

    /** What some text shows itself to be. */
    public static Marks<Ciphertext> in(String text, String origin) {
        Matcher start = START.matcher(text);
        if (!start.find()) {
            return Marks.none();
        }
        Concealment concealment =
                switch (start.group(1)) {
                    case "p" -> Concealment.PSEUDONYM;
                    case "e" -> Concealment.ENCRYPT;
                    default -> Concealment.SEARCHABLE;
                };
        return Marks.of(new Ciphertext(origin, concealment, start.group(2)));
    }

    public static boolean isIn(Marks<Ciphertext> value) {
        return !known(value).isEmpty();
    }

    /** The marks of what comes of a use. Throws if that would differ from what comes of the clear value. */
    public static Marks<Ciphertext> after(ValueUse.Role role, Marks<Ciphertext> value) {
        switch (role) {
            case GROUPED, TOLD_APART, HASHED -> requireEqualWhereClearIs(known(value));
            case RANKED -> refuseAny(value, "its order is not that of its values");
            case CALCULATED -> refuseAny(value, "nothing can be computed from it");
            default -> {}
        }
        return role == ValueUse.Role.KEPT || role == ValueUse.Role.GROUPED ? value : Marks.none();
    }

    /** Throws unless two values are equal just where their clear values are. */
    public static void compare(Marks<Ciphertext> one, Marks<Ciphertext> other) {
        requireEqualWhereClearIs(known(one.plus(other)));
        unite(one, other);
    }

    /** Throws unless two values may share a column, which they may not if only one of them is clear. */
    public static void unite(Marks<Ciphertext> one, Marks<Ciphertext> other) {
        boolean unknown = one.said().contains(UNKNOWN) || other.said().contains(UNKNOWN);
        if (!unknown && !paths(one).equals(paths(other))) {
            throw refusal(
                    one.plus(other).said().get(0),
                    "never equals the clear value that it meets here",
                    "protect the other column too, as a pseudonym of the same keyset; or compare with pseudonym('text') in"
                            + " query --keyset");
        }
    }

    /** Throws for users' ids among which those that stand for nobody cannot be found. All guests would be one person. */
    public static void refuseIgnoring(Marks<Ciphertext> user) {
        requireEqualWhereClearIs(known(user));
        if (isIn(user)) {
            throw refusal(
                    known(user).said().get(0),
                    "ids such as guest, which identities ignores, cannot be told from users",
                    "make those NULL with derive, in the step that protects it, and give identities ignore: []");
        }
    }

    private static Set<String> paths(Marks<Ciphertext> value) {
        return value.all().stream().map(Marks.Mark::path).collect(Collectors.toSet());
    }

    private static Marks<Ciphertext> known(Marks<Ciphertext> value) {
        return value.filter(mark -> !mark.equals(UNKNOWN));
    }

    private static void requireEqualWhereClearIs(Marks<Ciphertext> value) {
        Optional<Ciphertext> randomised = value.said().stream()
                .filter(mark -> mark.concealment != Concealment.PSEUDONYM)
                .findFirst();
        if (randomised.isPresent()) {
            throw refusal(
                    randomised.get(),
                    "its equal values are stored differently, so it cannot be compared, grouped or told apart",
                    "protect it as a pseudonym; or use reveal or has_word in query --keyset");
        }
        List<Marks.Mark<Ciphertext>> keyed =
                value.filter(mark -> !mark.keyset.isEmpty()).all();
        for (Marks.Mark<Ciphertext> one : keyed) {
            for (Marks.Mark<Ciphertext> other : keyed) {
                if (one.path().equals(other.path()) && !one.says().keyset.equals(other.says().keyset)) {
                    throw refusal(
                            one.says(),
                            "never equals " + other.says().origin + ", which has another keyset",
                            "give both tables the same keysetEnv");
                }
            }
        }
    }

    private static void refuseAny(Marks<Ciphertext> value, String reason) {
        if (isIn(value)) {
            throw refusal(
                    known(value).said().get(0),
                    reason,
                    "compute it from the clear value with derive, in the step that protects it; or use reveal in query"
                            + " --keyset");
        }
    }

    private static VarveException refusal(Ciphertext value, String reason, String fix) {
        return ErrorCode.WRONG_TYPE.failure(
                value.origin + " is protected (" + Words.of(value.concealment) + "), and " + reason, fix);
    }
}
