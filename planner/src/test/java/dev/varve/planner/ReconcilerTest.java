package dev.varve.planner;

import static dev.varve.api.spi.Type.Scalar.*;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.Type;
import dev.varve.planner.migration.Reconciler;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class ReconcilerTest {
    private static String widen(List<Type> types) {
        try {
            return Reconciler.reconcile(
                            Settings.NONE,
                            Place.NOWHERE,
                            types.stream()
                                    .map(type -> new Reconciler.Witness(
                                            "shard",
                                            new Type.Struct(List.of(new Type.Member("a", new Type.ListOf(type))))))
                                    .toList(),
                            Optional.empty(),
                            Reconciler.Table.NONE)
                    .schema()
                    .members()
                    .get(0)
                    .type()
                    .toString()
                    .replaceAll("ARRAY<(.*)>", "$1");
        } catch (VarveException e) {
            return e.code().name();
        }
    }

    private static Type text(Type.Text.Reading... fits) {
        return new Type.Text(Set.of(fits), Set.of(), 19, 0);
    }

    @Test
    void onlyLosslessWideningsAreMade() {
        assertThat(widen(List.of(INT, LONG, NULL))).isEqualTo("BIGINT");
        assertThat(widen(List.of(INT, FLOAT))).isEqualTo("DOUBLE");
        assertThat(widen(List.of(LONG, new Type.Numeric(5, 2)))).isEqualTo("DECIMAL(21,2)");
        assertThat(widen(List.of(DATE, DATETIME))).isEqualTo("DATETIME");
        assertThat(widen(List.of(DOUBLE, text(Type.Text.Reading.LONG, Type.Text.Reading.DOUBLE))))
                .isEqualTo("DOUBLE");
        assertThat(List.of(
                        List.<Type>of(LONG, DOUBLE),
                        List.<Type>of(LONG, STRING),
                        List.<Type>of(DATETIME, TIMESTAMP),
                        List.<Type>of(LONG, new Type.Numeric(38, 30))))
                .allMatch(types -> widen(types).equals("SCHEMA_CONFLICT"));
    }

    @Test
    void theOrderOfShardsNeverMatters() {
        List<Type> pool = List.of(
                NULL,
                BYTE,
                INT,
                LONG,
                FLOAT,
                DOUBLE,
                STRING,
                new Type.Numeric(10, 2),
                text(),
                text(Type.Text.Reading.LONG, Type.Text.Reading.DOUBLE));
        Random random = new Random(1);
        for (int round = 0; round < 500; round++) {
            List<Type> types =
                    random.ints(3, 0, pool.size()).mapToObj(pool::get).collect(Collectors.toCollection(ArrayList::new));
            String first = widen(types);
            Collections.shuffle(types, random);
            assertThat(widen(types)).as(types.toString()).isEqualTo(first);
        }
    }
}
