package dev.varve.runtime.observe.query;

import dev.varve.api.SqlStep;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.PathNames;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Reach;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Words;
import dev.varve.planner.job.RunContext;
import dev.varve.runtime.spark.Statement;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What a step's query says of its inputs. It is found without Spark. */
final class QueryText {
    final SqlStep step;
    final Place place;
    /** As of today, which does for all but its rows. */
    final Statement statement;

    /** The sources that it reads. */
    final List<String> inputs;

    /** By source. One that the query also calls by a name without a reach has none. */
    final Map<String, Reach> reaches = new HashMap<>();

    private final RunContext run;
    private final Map<String, String> aliases = new HashMap<>();

    QueryText(RunContext run, SqlStep step, Place place) {
        this.run = run;
        this.step = step;
        this.place = place;
        this.statement = place.at(Keys.QUERY)
                .within(() -> new Statement(
                        step.settings().get(Keys.QUERY), run.variables().values(), Optional.of(run.today())));
        for (Named<String> input : step.settings().get(Keys.INPUTS)) {
            Place at = place.at(Keys.INPUTS).at(input.name());
            aliases.put(SafeNames.fold(input.name()), at.within(() -> run.fill(input.value())));
        }
        List<String> names = place.at(Keys.QUERY).within(statement::names);
        this.inputs = place.at(Keys.QUERY)
                .within(() -> names.stream().map(this::meaning).distinct().toList());
        Set<String> unreached = new HashSet<>(names);
        for (Named<Reach> reach : step.settings().get(Keys.REACH)) {
            Place at = place.at(Keys.REACH).at(reach.name());
            String source = at.within(() -> meaning(reach.name()));
            if (!inputs.contains(source)) {
                throw ErrorCode.UNKNOWN_SOURCE
                        .failure(
                                "the query reads no input " + Words.quote(reach.name()),
                                Words.suggest(reach.name(), names))
                        .at(at)
                        .blaming(reach.name());
            }
            reaches.merge(source, reach.value(), Reach::or);
            unreached.removeIf(name -> name.equalsIgnoreCase(reach.name())
                    || (meaning(name).equals(source) && !aliases.containsKey(SafeNames.fold(reach.name()))));
        }
        unreached.forEach(name -> reaches.remove(meaning(name)));
        if (step.settings().states(Keys.REACH) && !step.settings().states(Keys.TIME)) {
            throw ErrorCode.INVALID_JOB
                    .failure("reach needs a time", "add time, with the result's column that dates its rows")
                    .at(place.at(Keys.REACH));
        }
    }

    /** The source that a name in the query stands for. */
    String meaning(String name) {
        return Optional.ofNullable(aliases.get(SafeNames.fold(name)))
                .orElseGet(() -> run.fill(PathNames.nameUnder(step.settings().get(Keys.FOLDER), name)));
    }
}
