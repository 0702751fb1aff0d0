package dev.varve.benchmarks;

import dev.varve.api.AttributionModel;
import dev.varve.api.AttributionRecipe;
import dev.varve.api.FunnelRecipe;
import dev.varve.api.Grain;
import dev.varve.api.SessionsRecipe;
import dev.varve.api.Varve;
import java.util.List;

/** Sessions, a funnel, an attribution and a lifecycle. They stand apart so that the other contests load in a build that lacks these recipes. */
final class SequenceContests {
    static final SessionsRecipe SESSIONS =
            Varve.sessions(Contest.EVENTS).time("ts").entity("user_id");

    static final FunnelRecipe FUNNEL = Varve.funnel(Contest.EVENTS)
            .time("ts")
            .entity("user_id")
            .step("a", "event_name = '1'")
            .step("b", "event_name = '2'")
            .step("c", "event_name = '3'");

    /** One row in eighty is a conversion, every row is a touch, and there are 51 channels. */
    static final AttributionRecipe ATTRIBUTION = Varve.attribution(Contest.EVENTS)
            .where("event_name = '39'")
            .time("ts")
            .entity("user_id")
            .value("cents")
            .touches(Varve.touches(Contest.EVENTS).time("ts").channel("country").direct("country = '0'"))
            .models(AttributionModel.values());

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
            new Contest(
                    "Attribution by six models",
                    ATTRIBUTION,
                    events -> Baselines.inSpark(events, Baselines.ATTRIBUTION.formatted("unix_micros")),
                    Baselines.ATTRIBUTION.formatted("epoch_us").replace('`', '"'),
                    // Sums of doubles depend on their order in the last places. The factors keep common fractions clear
                    // of a half.
                    rows -> rows.selectExpr(
                            "period", "model", "channel", "round(conversions * 997.31)", "round(value * 0.70711)")),
            Contest.inSql(
                    "Weekly lifecycle, against one of its counts",
                    Varve.lifecycle(Contest.EVENTS).entity("user_id").per(Grain.WEEK),
                    Baselines.LIFECYCLE,
                    rows -> rows.select("period", "resurrected")));

    private SequenceContests() {}
}
