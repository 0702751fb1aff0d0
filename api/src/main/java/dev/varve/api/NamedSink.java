package dev.varve.api;

import dev.varve.api.spi.Key;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Settings;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * A destination that a sink on the class path serves, with that sink's own keys.
 *
 * <pre>{@code
 * Job job = job().table("mart.prices", select("app.prices")
 *     .publish(sink("folder").option("path", "published")));
 * }</pre>
 */
public final class NamedSink extends Publish {
    private static final Key<String> NAME = new Key<>("sink", Optional.empty(), List.of());
    private static final Key<List<Named<String>>> OPTIONS = new Key<>("options", Optional.of(List.of()), List.of());

    NamedSink(String name) {
        this(Settings.NONE.with(NAME, name));
    }

    private NamedSink(Settings settings) {
        super(settings);
    }

    /** One of the sink's keys. Variables in the value are filled in. */
    public NamedSink option(String key, String value) {
        if (options().containsKey(key)) {
            throw invalid(key + " is given twice", "keep one");
        }
        return new NamedSink(settings.adding(OPTIONS, new Named<>(key, value)));
    }

    @Override
    public String sinkName() {
        return settings.get(NAME);
    }

    @Override
    public Map<String, String> options() {
        Map<String, String> options = new TreeMap<>();
        settings.get(OPTIONS).forEach(option -> options.put(option.name(), option.value()));
        return options;
    }

    /** Leaves out the values, which may be secret. */
    @Override
    public String toString() {
        return sinkName() + options().keySet();
    }
}
