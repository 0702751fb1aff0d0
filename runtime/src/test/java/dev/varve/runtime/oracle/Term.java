package dev.varve.runtime.oracle;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.function.Function;

/** One expression, said twice: in SQL for Varve, and in Java for the oracle. */
record Term(String sql, Function<Event, Object> java) {
    static final Term WHO = new Term("who", Event::user);
    static final Term ACCOUNT = new Term("account", Event::account);
    static final Term COUNTRY = new Term("country", Event::country);
    static final Term DAY = new Term("day", Event::day);
    static final Term NAME = new Term("name", Event::name);
    static final Term AMOUNT = new Term("amount", Event::amount);
    static final Term PRICE = new Term("price", Event::price);
    static final Term FEE = new Term("fee", Event::fee);
    static final Term BIG = new Term("amount > 20", e -> e.amount() == null ? null : e.amount() > 20);
    static final Term TENS =
            new Term("floor(price / 15) * 1.5D", e -> e.price() == null ? null : Math.floor(e.price() / 15) * 1.5);
    static final Term BUYS = new Term("name = 'buy'", e -> e.name().equals("buy"));
    static final Term ACTS = new Term("name <> 'view'", e -> !e.name().equals("view"));
    static final Term ABROAD = new Term(
            "country <> 'IT'", e -> e.country() == null ? null : !e.country().equals("IT"));

    @SuppressWarnings("unchecked")
    static final Comparator<Object> ORDER =
            Comparator.nullsLast((one, other) -> ((Comparable<Object>) one).compareTo(other));

    static Optional<Term> condition(Random random) {
        return random.nextBoolean() ? Optional.empty() : Optional.of(Event.pick(random, BUYS, ACTS, BIG, ABROAD));
    }

    static List<Term> keys(Random random, Term country) {
        List<Term> keys = new ArrayList<>(List.of(country, Event.pick(random, NAME, BIG, TENS)));
        Collections.shuffle(keys, random);
        return keys.subList(0, random.nextInt(3));
    }

    static List<Event> where(Optional<Term> condition, List<Event> events) {
        return events.stream()
                .filter(event -> condition
                        .map(term -> Objects.equals(term.of(event), true))
                        .orElse(true))
                .toList();
    }

    static List<Object> values(List<Term> terms, Event event) {
        return terms.stream().map(term -> term.of(event)).toList();
    }

    Object of(Event event) {
        return java.apply(event);
    }
}
