package dev.varve.planner.refresh;

import dev.varve.api.spi.Days;
import dev.varve.planner.decision.InputFacts;
import dev.varve.planner.decision.Request;
import dev.varve.planner.time.Horizon;
import java.util.Comparator;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Decides a result's as-of day. */
public final class Horizons {
    private Horizons() {}

    /** For a result without periods, which covers every row. Days up to {@code today} count as past. */
    public static Horizon unbounded(Days days, int today) {
        return Horizon.of(days.withoutUndated(), Optional.empty(), today, Days.MAX);
    }

    /** For a result with periods. {@code own} is the horizon that its table has now, if any. */
    public static Horizon of(
            Request request, InputFacts source, Days days, Optional<Horizon> own, Consumer<String> warnings) {
        Days dated = days.withoutUndated();
        Optional<Integer> asked = request.asOf();
        Optional<Integer> later =
                own.map(Horizon::asOf).filter(day -> day > asked.orElse(Days.MAX) && !request.rebuild());
        if (later.isPresent()) {
            warnings.accept("it stays as of " + Days.date(later.get()) + ", which is later than "
                    + Days.date(asked.orElseThrow()) + "; to go back, add --rebuild");
            return Horizon.of(dated, source.asOf().or(() -> later), request.today(), source.unfinishedFrom());
        }
        if (source.asOf().isEmpty()
                && asked.filter(day -> dated.isEmpty() || day > dated.last()).isPresent()) {
            warnings.accept("as of " + Days.date(asked.get()) + " is past the source's latest day"
                    + (dated.isEmpty() ? "" : ", " + Days.date(dated.last())));
        }
        return Horizon.of(
                dated,
                Stream.concat(source.asOf().stream(), asked.stream()).min(Comparator.naturalOrder()),
                request.today(),
                source.unfinishedFrom());
    }
}
