package dev.varve.api.spi;

import java.io.Serializable;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The type of a field of a shard or a table, in terms that need no Spark. */
public sealed interface Type extends Serializable {
    /** The type of a field that has one type in some records of a shard, and another in others. */
    static Type either(Type one, Type other) {
        if (one instanceof Text text && other instanceof Text more) {
            return text.and(more);
        }
        List<Type> shapes = Stream.of(one, other)
                .flatMap(type -> type instanceof AnyOf any ? any.shapes().stream() : Stream.of(type))
                .filter(type -> type != Scalar.NULL)
                .distinct()
                .toList();
        return shapes.isEmpty() ? one : shapes.size() == 1 ? shapes.get(0) : new AnyOf(shapes);
    }

    /** Types without parts. {@code NULL} is that of a field never seen with a value; {@code JSON} is stored as text. */
    enum Scalar implements Type {
        NULL,
        BOOLEAN,
        BYTE,
        SHORT,
        INT,
        LONG,
        FLOAT,
        DOUBLE,
        STRING,
        JSON,
        BINARY,
        DATE,
        DATETIME,
        TIMESTAMP,
        VARIANT;

        @Override
        public String toString() {
            return this == LONG ? "BIGINT" : name();
        }
    }

    /** An exact number. */
    record Numeric(int precision, int scale) implements Type {
        public static final int MAX_PRECISION = 38;

        @Override
        public String toString() {
            return "DECIMAL(" + precision + "," + scale + ")";
        }
    }

    /** An array. */
    record ListOf(Type element) implements Type {
        @Override
        public String toString() {
            return "ARRAY<" + element + ">";
        }
    }

    /** A map. */
    record MapOf(Type key, Type value) implements Type {
        @Override
        public String toString() {
            return "MAP<" + key + ", " + value + ">";
        }
    }

    /** A record, or a whole row. */
    record Struct(List<Member> members) implements Type {
        public static final Struct EMPTY = new Struct(List.of());

        public List<String> names() {
            return members.stream().map(Member::name).toList();
        }

        /** The fields of all of these, each once, with every type that it has in one. */
        public static Struct union(List<Struct> structs, ColumnNameMatcher identities) {
            Map<String, Member> members = new LinkedHashMap<>();
            for (Struct struct : structs) {
                Iterator<Member> member = struct.members().iterator();
                identities
                        .of(struct.names())
                        .forEach(key -> members.merge(
                                key, member.next(), (known, added) -> known.as(either(known.type(), added.type()))));
            }
            return new Struct(List.copyOf(members.values()));
        }

        /** Finds a member whatever its letter case. */
        public Optional<Member> find(String name) {
            String folded = SafeNames.fold(name);
            return members.stream()
                    .filter(member -> SafeNames.fold(member.name()).equals(folded))
                    .findFirst();
        }

        @Override
        public String toString() {
            return "STRUCT<" + Words.some(names()) + ">";
        }
    }

    /** A field of a struct, with the name that its source gave it and, for text, how its values are spelled. */
    record Member(String name, Type type, String original, Set<Text.Clue> clues) implements Serializable {
        public Member(String name, Type type) {
            this(name, type, name, Set.of());
        }

        public Member as(Type other) {
            return new Member(name, other, original, clues);
        }
    }

    /**
     * Values in a text file, before a type is chosen for them.
     *
     * @param fits the readings under which every value keeps all that it says
     * @param digits at least the greatest number of digits before the decimal mark
     * @param scale at least the greatest number of digits after it
     * @param forms the ways in which numbers are written. Each begins with a character that equal numbers share, so one
     *     number can have two spellings only where two forms begin alike
     */
    record Text(Set<Reading> fits, Set<Clue> clues, int digits, int scale, Set<String> forms) implements Type {
        /** Values that are nothing but text. */
        public static final Text WORDS = new Text(Set.of(), Set.of(), 0, 0);

        /** Values that have been looked at, and are meant as text. */
        public static final Text PLAIN = new Text(Set.of(), Set.of(Clue.MEANT_AS_TEXT), 0, 0);

        /** Values that are text only for a few among them. */
        public static final Text MOSTLY_TYPED = new Text(Set.of(), Set.of(Clue.STRAY_WORDS), 0, 0);

        /** Older ledgers have no forms. */
        public Text(Set<Reading> fits, Set<Clue> clues, int digits, int scale, @Nullable Set<String> forms) {
            this.fits = fits;
            this.clues = clues;
            this.digits = digits;
            this.scale = scale;
            this.forms = forms == null ? Set.of() : forms;
        }

        public Text(Set<Reading> fits, Set<Clue> clues, int digits, int scale) {
            this(fits, clues, digits, scale, Set.of());
        }

        /** Whether two different texts may spell one number. */
        public boolean mayRespell() {
            return forms.stream().map(form -> form.charAt(0)).distinct().count() < forms.size();
        }

        /** In order of preference. */
        public enum Reading {
            /** A date in one of the user's own patterns, which wins over a number that looks the same. */
            STATED_DATE,
            BOOLEAN,
            LONG,
            WHOLE,
            DOUBLE,
            DECIMAL,
            DATE,
            DATETIME,
            TIMESTAMP
        }

        /** What the values show of the conventions that they were written in. */
        public enum Clue {
            DAY_FIRST,
            MONTH_FIRST,
            /** Such as 01/02/2024. */
            EITHER_ORDER,
            DECIMAL_POINT,
            DECIMAL_COMMA,
            /** Such as 1,234. */
            EITHER_MARK,
            /** Such as 1.234, in a file that gives no cause to doubt it. */
            LIKELY_POINT,
            /** Most values are numbers or dates, and some are not, such as n/a. */
            STRAY_WORDS,
            /** The values are meant as text. An older ledger has neither this clue nor the last. */
            MEANT_AS_TEXT
        }

        public Text and(Text other) {
            return new Text(
                    fits.stream().filter(other.fits::contains).collect(Collectors.toSet()),
                    Stream.concat(clues.stream(), other.clues.stream()).collect(Collectors.toSet()),
                    Math.max(digits, other.digits),
                    Math.max(scale, other.scale),
                    Stream.concat(forms.stream(), other.forms.stream()).collect(Collectors.toSet()));
        }
    }

    /** A field that has several shapes within one file, as JSON allows. */
    record AnyOf(List<Type> shapes) implements Type {}
}
