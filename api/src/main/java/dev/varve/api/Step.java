package dev.varve.api;

import dev.varve.api.spi.Key;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * How one table of a job is made.
 *
 * @param <S> the kind of step, which each method returns
 */
public abstract sealed class Step<S extends Step<S>> extends Value
        permits Recipe, KeyedStep, Ingest, SqlStep, ViewStep {
    private final String kind;
    private final Function<Settings, S> constructor;

    Step(String kind, Settings settings, Function<Settings, S> constructor) {
        super(settings);
        this.kind = kind;
        this.constructor = constructor;
    }

    /** The word for this kind of step in a job file, such as {@code pivot}. */
    public final String kind() {
        return kind;
    }

    /** Adds a check. It runs on the table as it would be after a commit, and a failure prevents that commit. */
    public final S check(Check check) {
        return adding(Keys.CHECKS, check.assertion());
    }

    /**
     * Vouches that the UDFs which this step calls have not changed since the number was last raised. Without it, a
     * recipe that calls one is recomputed on every run.
     */
    public final S revision(int revision) {
        return with(Keys.REVISION, revision);
    }

    /** Renames the table that has this name, and recomputes nothing. Once that is done, it does nothing. */
    public final S formerly(String name) {
        return with(Keys.FORMERLY, name);
    }

    /** Says what the table holds, as Delta's own comment. Changing it recomputes nothing. */
    public final S description(String text) {
        return with(Keys.DESCRIPTION, text);
    }

    /** Says what a column holds, as Delta's own comment. In a job file the key is "descriptions". */
    public final S describe(String column, String text) {
        return adding(Keys.DESCRIPTIONS, new Named<>(column, text));
    }

    /** Lays the table out. A table that lies otherwise is rewritten in place, in one proven commit. */
    public final S layout(Layout layout) {
        return with(Keys.LAYOUT, layout);
    }

    /** Adds files to write from the table, whenever it has changed since they were last written. */
    public final S extract(Extract extract) {
        return adding(Keys.EXTRACT, extract);
    }

    /** Adds a destination that each run leaves with exactly the table's rows, sending only what changed. */
    public final S publish(Publish destination) {
        return adding(Keys.PUBLISH, destination);
    }

    /** Lets a run's report show this table's values that identify people, which it otherwise hides. */
    public final S report(Disclosure disclosure) {
        return with(Keys.DISCLOSURE, disclosure);
    }

    /** Internal. The folder, from the job's, of the included file that has this step. Paths in its SQL and its sinks start there. */
    public final S includedFrom(String folder) {
        return with(Keys.FOLDER, folder);
    }

    /** Internal. This step as a test runs it: with all that decides its rows, and its partitions, which may date them. */
    public final S inTest() {
        Settings bare = settings.decidingRows().with(Keys.FOLDER, settings.get(Keys.FOLDER));
        return constructor.apply(settings.find(Keys.LAYOUT)
                .map(layout -> layout.settings.without(Keys.CLUSTER, Keys.EXPIRE, Keys.REQUIRE_FILTER))
                .filter(layout -> layout.states(Keys.PARTITION))
                .map(layout -> bare.with(Keys.LAYOUT, new Layout(layout)))
                .orElse(bare));
    }

    /** Internal. What a run says of how this step was written: each key, here or in a part, that replaced another value. */
    public final List<String> warnings() {
        List<String> warnings = new ArrayList<>(settings.replacements());
        BiConsumer<String, Value> part = (where, value) ->
                value.settings.replacements().forEach(warning -> warnings.add("in " + where + ", " + warning));
        Stream.of(Keys.MEASURES, Keys.SUMMARY)
                .flatMap(key -> settings.get(key).stream())
                .forEach(measure -> part.accept("the measure " + measure.name(), measure.value()));
        settings.get(Keys.LOOKUP)
                .forEach(lookup -> part.accept("the lookup in " + lookup.settings.get(Keys.FROM), lookup));
        settings.find(Keys.TOUCHES).ifPresent(touches -> part.accept("the touches", touches));
        settings.get(Keys.EXTRACT)
                .forEach(extract -> part.accept("the extract to " + extract.settings.get(Keys.TO), extract));
        settings.get(Keys.PUBLISH).forEach(destination -> part.accept("publish", destination));
        settings.find(Keys.LAYOUT).ifPresent(layout -> part.accept("the layout", layout));
        return List.copyOf(warnings);
    }

    final <T> S addingAll(Key<List<T>> key, List<T> elements) {
        return constructor.apply(settings.addingAll(key, elements));
    }

    final <T> S with(Key<T> key, T value) {
        return constructor.apply(settings.with(key, value));
    }

    final <T> S adding(Key<List<T>> key, T element) {
        return constructor.apply(settings.adding(key, element));
    }

    @Override
    public final String toString() {
        return kind + settings;
    }
}
