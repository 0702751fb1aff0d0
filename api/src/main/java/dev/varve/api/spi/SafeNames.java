package dev.varve.api.spi;

import java.util.Collection;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/** Gives out column names that Delta accepts and that differ from each other even when case is ignored. */
public final class SafeNames {
    private static final Pattern UNSAFE = Pattern.compile("[^\\p{L}\\p{M}\\p{Nd}_]+");

    private final Set<String> taken = new HashSet<>();

    public SafeNames(Collection<String> reserved) {
        reserved.forEach(name -> taken.add(fold(name)));
    }

    /** Letters, digits and {@code _} stay, any other run becomes {@code _}, and a leading digit gets a {@code _}. */
    public static String of(String text) {
        if (text.isEmpty()) {
            return "EMPTY";
        }
        String name = UNSAFE.matcher(text).replaceAll("_");
        return Character.isDigit(name.codePointAt(0)) ? "_" + name : name;
    }

    /** The form in which names that Spark takes for the same are equal. */
    public static String fold(String name) {
        return name.toLowerCase(Locale.ROOT);
    }

    /** A name as SQL text that can only be read as that one name. */
    public static String quote(String name) {
        return '`' + name.replace("`", "``") + '`';
    }

    /** The safe form of {@code text}, with {@code _2}, {@code _3} and so on if that is taken. */
    public String claim(String text) {
        String base = of(text);
        String name = base;
        for (int suffix = 2; !taken.add(fold(name)); suffix++) {
            name = base + "_" + suffix;
        }
        return name;
    }
}
