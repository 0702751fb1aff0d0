package dev.varve.runtime.export;

import dev.varve.api.spi.Words;
import dev.varve.connectors.publish.KeyStore;
import dev.varve.connectors.publish.KeyedRows;
import dev.varve.connectors.publish.RowKey;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.source.Source;
import dev.varve.runtime.table.Target;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/** Publishes row by row to a store of keys, which itself records what it has from Varve. */
final class KeyedPublication extends Publication {
    private final KeyStore store;
    private final RowKey key;

    KeyedPublication(Target target, KeyStore store, RowKey key) {
        super(target, store.toString(), key.pattern() + " " + key.salt());
        this.store = store;
        this.key = key;
    }

    @Override
    String holding() {
        return KeyedRows.digest(store);
    }

    @Override
    public List<String> check(Source table, SinkCursor cursor) {
        StructType columns = table.visible(table.columns()).schema();
        key.of(columns);
        return key.leadingTime(columns).filter(unused -> store.isSorted()).stream()
                .map(time -> "the key of " + store + " begins with " + time
                        + ", so each day's rows go to one tablet, a hot spot; put another column first, or give salt")
                .toList();
    }

    @Override
    public void deliver(Source table, SinkCursor cursor, Outcome outcome) {
        KeyedRows rows = new KeyedRows(store, key, table.visible(table.rows()));
        String expected = rows.digest();
        KeyedRows.Sent sent = rows.send(sendsAll());
        // A store that is shrinking its index may list a key twice.
        if (Stream.generate(this::holding).limit(3).noneMatch(expected::equals)) {
            throw changedMeanwhile();
        }
        cursor.write(stamp(expected));
        report(
                outcome,
                sent.written(),
                sent.deleted() == 0 ? "" : ", and deleted " + Words.count(sent.deleted(), "row"));
    }

    @Override
    Optional<String> difference(Dataset<Row> rows) {
        KeyedRows keyed = new KeyedRows(store, key, rows);
        keyed.digest();
        return keyed.difference().map(found -> "at the key " + found);
    }
}
