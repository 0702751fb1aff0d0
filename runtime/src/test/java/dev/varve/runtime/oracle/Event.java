package dev.varve.runtime.oracle;

import dev.varve.runtime.testing.TestSpark;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;

/** A row of the random data. Its {@code day} is near its {@code ts}, and often not the same. */
public record Event(
        int id,
        LocalDate day,
        Instant ts,
        String user,
        Long account,
        String country,
        String name,
        Long amount,
        Double price,
        BigDecimal fee) {
    public static final String COLUMNS =
            "id INT, day DATE, ts TIMESTAMP, wall TIMESTAMP_NTZ, who STRING, account BIGINT, country STRING, name STRING, amount BIGINT, price DOUBLE, fee DECIMAL(9,2), amounts ARRAY<BIGINT>";

    /** An event on one of so many days from the first, with gaps, NULLs and many ties in time. */
    public static Event random(Random random, int id, LocalDate first, int days) {
        int offset = random.nextInt(days);
        LocalDate day = first.plusDays(offset % 11 > 7 ? offset - 3 : offset);
        return new Event(
                id,
                orNull(random, day),
                orNull(
                        random,
                        day.atStartOfDay(ZoneOffset.UTC)
                                .toInstant()
                                .plus(Duration.ofMinutes(45L * random.nextInt(-20, 50)))),
                orNull(random, "user-with-a-long-id-" + random.nextInt(9)),
                orNull(random, random.nextLong(-3, 4) << 40),
                orNull(random, pick(random, "IT", "IT", "DE", "NO")),
                pick(random, "view", "view", "view", "buy", "join"),
                random.nextInt(4) == 0 ? null : random.nextLong(-5, 50),
                random.nextInt(4) == 0 ? null : random.nextInt(400) / 10.0,
                orNull(random, BigDecimal.valueOf(random.nextInt(5000), 2)));
    }

    @SafeVarargs
    public static <T> T pick(Random random, T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private static <T> T orNull(Random random, T value) {
        return random.nextInt(15) == 0 ? null : value;
    }

    public LocalDateTime wall() {
        return ts == null ? null : LocalDateTime.ofInstant(ts, ZoneOffset.UTC);
    }

    /** None to three, or NULL. */
    private List<Long> amounts() {
        return id % 5 == 0 ? null : Arrays.asList(id * 7L % 50, null, 21L).subList(0, id % 4);
    }

    /** A row for each of the amounts, with that as its amount. */
    Stream<Event> flattened() {
        return amounts() == null || amounts().isEmpty()
                ? Stream.of(with(country, null))
                : amounts().stream().map(one -> with(country, one));
    }

    public Event with(String newCountry, Long newAmount) {
        return new Event(id, day, ts, user, account, newCountry, name, newAmount, price, fee);
    }

    public Row row() {
        return RowFactory.create(id, day, ts, wall(), user, account, country, name, amount, price, fee, amounts());
    }

    public static Event of(Row row) {
        return new Event(
                row.getAs("id"),
                row.getAs("day"),
                row.getAs("ts"),
                row.getAs("who"),
                row.getAs("account"),
                row.getAs("country"),
                row.getAs("name"),
                row.getAs("amount"),
                row.getAs("price"),
                row.getAs("fee"));
    }

    public static Dataset<Row> dataset(List<Event> events) {
        return TestSpark.SPARK.createDataFrame(events.stream().map(Event::row).toList(), StructType.fromDDL(COLUMNS));
    }
}
