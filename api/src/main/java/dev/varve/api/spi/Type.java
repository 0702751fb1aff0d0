package dev.varve.api.spi;

import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The type of a field of a shard or a table, in terms that need no Spark. */
public sealed interface Type extends Serializable {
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
     */
    record Text(Set<Reading> fits, Set<Clue> clues, int digits, int scale) implements Type {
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
            LIKELY_POINT
        }

        public Text and(Text other) {
            return new Text(
                    fits.stream().filter(other.fits::contains).collect(Collectors.toSet()),
                    Stream.concat(clues.stream(), other.clues.stream()).collect(Collectors.toSet()),
                    Math.max(digits, other.digits),
                    Math.max(scale, other.scale));
        }
    }

    /** A field that has several shapes within one file, as JSON allows. */
    record AnyOf(List<Type> shapes) implements Type {}
}
