package dev.varve.benchmarks;

import dev.varve.api.FunnelRecipe;
import dev.varve.api.Grain;
import dev.varve.api.SessionsRecipe;
import dev.varve.api.Varve;
import java.util.List;

/** Sessions, a funnel and a lifecycle. They stand apart so that the other contests load in a build that lacks these recipes. */
final class SequenceContests {
    static final SessionsRecipe SESSIONS =
            Varve.sessions(Contest.EVENTS).time("ts").entity("user_id");

    static final FunnelRecipe FUNNEL = Varve.funnel(Contest.EVENTS)
            .time("ts")
            .entity("user_id")
            .step("a", "event_name = '1'")
            .step("b", "event_name = '2'")
            .step("c", "event_name = '3'");

    static final List<Contest> ALL = List.of(
            new Contest(
                    "Sessions",
                    SESSIONS,
                    events -> Baselines.inSpark(events, Baselines.SESSION_WINDOW),
                    Baselines.SESSIONS_BY_LAG,
                    rows -> rows.select("user_id", "started", "ended", "events")),
            new Contest(
                    "Three-step funnel, against its counts alone",
                    FUNNEL,
                    events -> Baselines.inSpark(events, Baselines.FUNNEL.formatted("unix_micros")),
                    Baselines.FUNNEL.formatted("epoch_us"),
                    rows -> rows.select("name", "reached")),
            Contest.inSql(
                    "Weekly lifecycle, against one of its counts",
                    Varve.lifecycle(Contest.EVENTS).entity("user_id").per(Grain.WEEK),
                    Baselines.LIFECYCLE,
                    rows -> rows.select("period", "resurrected")));

    private SequenceContests() {}
}
