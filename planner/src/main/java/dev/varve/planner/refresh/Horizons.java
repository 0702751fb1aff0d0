package dev.varve.planner.refresh;

import dev.varve.api.Grain;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Partitioning;
import dev.varve.api.spi.Reach;
import dev.varve.planner.decision.ExpectedChange;
import dev.varve.planner.decision.InputFacts;
import dev.varve.planner.decision.Request;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.state.DayIndex;
import dev.varve.planner.state.TouchState;
import dev.varve.planner.time.Horizon;
import java.time.LocalDate;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Decides a result's as-of day, and which of its source's days may still get rows. */
public final class Horizons {
    private static final int DATE_LENGTH = "2026-01-01".length();

    private Horizons() {}

    /** For a result without periods, which covers every row. Days up to {@code today} count as past. */
    public static Horizon unbounded(Days days, int today) {
        return Horizon.of(days.withoutUndated(), Optional.empty(), today, Days.NONE);
    }

    /** For a result with periods. {@code own} is the horizon that its table has now, if any. */
    public static Horizon of(
            Request request, InputFacts source, DayIndex index, Optional<Horizon> own, Consumer<String> warnings) {
        Days dated = index.days()
                .union(source.coming().map(ExpectedChange::days).orElse(Days.NONE))
                .withoutUndated();
        Days past = dated.upTo(request.today());
        Days unfinished =
                endsWithItsRows(source) && !past.isEmpty() ? Days.from(past.last() + 1) : unfinished(source, index);
        Optional<Integer> inherited = source.asOf().map(day -> latestOf(day, past.minus(source.pending())));
        Optional<Integer> asked = request.asOf();
        Optional<Integer> later =
                own.map(Horizon::asOf).filter(day -> day > asked.orElse(Days.MAX) && !request.rebuild());
        if (later.isPresent()) {
            warnings.accept(stays(later.get(), asked.orElseThrow()));

            return Horizon.of(dated, inherited.or(() -> later), request.today(), unfinished);
        }
        if (inherited.isEmpty()
                && asked.filter(day -> dated.isEmpty() || day > dated.last()).isPresent()) {
            warnings.accept("as of " + Days.date(asked.get()) + " is past the source's latest day"
                    + (dated.isEmpty() ? "" : ", " + Days.date(dated.last())));
        }
        return Horizon.of(
                dated,
                Stream.concat(inherited.stream(), asked.stream()).min(Comparator.naturalOrder()),
                request.today(),
                unfinished);
    }

    static String stays(int own, int asked) {
        return "it stays as of " + Days.date(own) + ", which is later than " + Days.date(asked)
                + "; to go back, add --rebuild";
    }

    /** The same for a recipe that may have touches. A day of its source stays open while a day of touches that can serve it does. */
    public static Horizon of(
            Request request,
            List<InputFacts> inputs,
            DayIndex index,
            Optional<TouchState> touches,
            Optional<Horizon> own,
            Consumer<String> warnings) {
        Horizon horizon = of(request, inputs.get(0), index, own, warnings);
        if (touches.isEmpty()) {
            return horizon;
        }
        Days open =
                openDays(request, inputs.get(inputs.size() - 1), touches.get().index());
        return horizon.awaiting(touches.get().lookback().conversionsAfter(open));
    }

    /** The days on which a table may still get rows. Only a migration can say that it has ended. */
    private static Days openDays(Request request, InputFacts table, DayIndex index) {
        Days unfinished = unfinished(table, index);
        if (table.followsShards() || unfinished.contains(Days.MAX)) {
            return unfinished;
        }
        Days past = index.days()
                .union(table.coming().map(ExpectedChange::days).orElse(Days.NONE))
                .withoutUndated()
                .upTo(request.today());
        return past.isEmpty() ? Days.ALL : unfinished.union(Days.from(past.last() + 1));
    }

    /** Whether no shards say how far the source has come, so that only its last row does. */
    private static boolean endsWithItsRows(InputFacts source) {
        return !source.followsShards() && source.unfinished().isEmpty();
    }

    /** By another time than its period, a result may have rows after its own as-of day. They count, unless a backfill has left them out of date. */
    private static int latestOf(int asOf, Days dated) {
        return dated.isEmpty() ? asOf : Math.max(asOf, dated.last());
    }

    /**
     * The source's unfinished days, by the recipe's own time. Where the files show that a day's shard has rows of the day
     * before or after, as it has in another zone, so may a shard that has yet to come.
     */
    private static Days unfinished(InputFacts source, DayIndex index) {
        TableLayout layout = source.layout();
        if (source.unfinished().isEmpty() || !isByDayOrHour(layout)) {
            return source.unfinished();
        }
        int before = 0;
        int after = 0;
        for (DayIndex.Indexed file : index.files()) {
            String value =
                    file.partition().getOrDefault(layout.partitionColumns().get(0), "");
            if (value.matches("\\d{4}-\\d\\d-\\d\\d.*")) {
                int day = Days.number(LocalDate.parse(value.substring(0, DATE_LENGTH)));
                before = file.days().contains(day - 1) ? 1 : before;
                after = file.days().contains(day + 1) ? 1 : after;
            }
        }
        return new Reach(after, before).affects(source.unfinished());
    }

    private static boolean isByDayOrHour(TableLayout layout) {
        Partitioning partitioning = layout.partitioning();
        return partitioning.kind() == Partitioning.Kind.TIME
                && (partitioning.per() == Grain.DAY || partitioning.per() == Grain.HOUR)
                && !layout.partitionColumns().isEmpty();
    }
}
