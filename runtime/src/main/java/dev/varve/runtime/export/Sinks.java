package dev.varve.runtime.export;

import dev.varve.api.Extract;
import dev.varve.api.Jdbc;
import dev.varve.api.Publish;
import dev.varve.api.Redis;
import dev.varve.api.Step;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Database;
import dev.varve.api.spi.Key;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Settings;
import dev.varve.connectors.database.Login;
import dev.varve.connectors.publish.BigtableStore;
import dev.varve.connectors.publish.RedisStore;
import dev.varve.connectors.publish.RowKey;
import dev.varve.connectors.publish.SqlTable;
import dev.varve.runtime.source.Sources;
import dev.varve.runtime.table.Target;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/** Makes the sinks that a step names. It contacts none of them. */
final class Sinks {
    private Sinks() {}

    /** Each with the place at which its failures are reported. */
    static Map<Sink, Place> of(Sources sources, Target target, Step<?> step, Place table) {
        Map<Sink, Place> sinks = new LinkedHashMap<>();
        for (Extract extract : step.settings().get(Keys.EXTRACT)) {
            Place place = table.at(Keys.EXTRACT).at(String.valueOf(sinks.size()));
            String name = table.at(Keys.EXTRACT).within(() -> target.whole().name());
            sinks.put(new FileSink(new Extraction(sources, name, extract, place), target), place);
        }
        List<Publish> publishes = step.settings().get(Keys.PUBLISH);
        for (int i = 0; i < publishes.size(); i++) {
            Publish publish = publishes.get(i);
            // An error shows its line of the job file, and such a URL may have a password in it.
            Place place = publish.settings().find(Keys.URL).orElse("").matches("(?s).*[@?;].*")
                    ? table
                    : table.at(Keys.PUBLISH).at(String.valueOf(i));
            Sink sink = place.within(() -> publication(target.whole(), publish));
            if (sinks.keySet().stream()
                    .anyMatch(other ->
                            other instanceof Publication && other.intent().equals(sink.intent()))) {
                throw new VarveException(
                                ErrorCode.INVALID_JOB,
                                target.name() + " " + sink.intent() + " twice",
                                "for a second key there, publish a select of the table")
                        .at(place);
            }
            sinks.put(sink, place);
        }
        return sinks;
    }

    private static Sink publication(Target target, Publish publish) {
        Settings settings = publish.settings();
        Function<Key<String>, Optional<String>> optional =
                key -> settings.find(key).map(target.run()::fill);
        Function<Key<String>, String> required = key -> optional.apply(key)
                .filter(text -> !text.isBlank())
                .orElseThrow(() ->
                        new VarveException(ErrorCode.INVALID_JOB, "the destination lacks " + key.word(), "add it"));
        Supplier<Database> server = () ->
                new Database(required.apply(Keys.URL), optional.apply(Keys.USER), settings.find(Keys.PASSWORD_ENV));
        if (publish instanceof Jdbc) {
            return new SqlPublication(
                    target, new SqlTable(new Login(server.get()), required.apply(Keys.TABLE), target.name()));
        }
        RowKey key = new RowKey(
                required.apply(Keys.ROW_KEY), settings.find(Keys.SALT).orElse(0));
        return new KeyedPublication(
                target,
                publish instanceof Redis
                        ? RedisStore.of(server.get(), target.name())
                        : BigtableStore.of(required, optional.apply(Keys.EMULATOR), target.name()),
                key);
    }
}
