package dev.varve.planner.algebra;

import dev.varve.api.AttributionModel;
import dev.varve.api.spi.Days;
import dev.varve.planner.time.Calendar;
import dev.varve.planner.time.Lookback;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Shares each conversion, which is a row of its input, among the channels of its entity's touches. Those are the rows of a second plan,
 * whose select has the fields {@link #ENTITY}, {@link #CHANNEL} and perhaps {@link #DIRECT}. Their days count as those of the conversions
 * that they can serve, by its {@link #lookback}.
 */
public record AttributionNode(
        Node input,
        Calendar calendar,
        Sql entity,
        List<Field> keys,
        Optional<Sql> value,
        Duration within,
        List<AttributionModel> models,
        Duration halfLife)
        implements Node.Sequence {
    public static final String MODEL = "model";
    public static final String CHANNEL = "channel";
    public static final String CONVERSIONS = "conversions";
    public static final String VALUE = "value";

    public static final String ENTITY = "entity";
    public static final String DIRECT = "direct";

    public Lookback lookback() {
        return Lookback.of(within, calendar);
    }

    @Override
    public Days affects(Days changed) {
        return calendar.enclosing(changed);
    }

    @Override
    public Days needs(Days wanted) {
        return calendar.enclosing(wanted);
    }

    @Override
    public Days closedBy(Days days) {
        return affects(days);
    }

    @Override
    public <R> R accept(Visitor<R> visitor) {
        return visitor.attribution(this);
    }
}
