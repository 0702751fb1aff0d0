package dev.varve.planner.time;

import dev.varve.api.Grain;
import dev.varve.api.spi.Days;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.ZoneId;

/**
 * How long before a conversion a touch counts, in days of a zone. It is stored.
 *
 * @param zone the id of that zone
 */
public record Lookback(long micros, String zone) {
    public static Lookback of(Duration within, Calendar calendar) {
        return new Lookback(Calendar.micros(within), calendar.zone().getId());
    }

    /** The days of the conversions that touches on these days can serve. */
    public Days conversionsAfter(Days touches) {
        Calendar days = days();
        return touches.withoutUndated().stretch(day -> day, day -> days.dayAt(days.startOfDay(day + 1) - 1 + micros));
    }

    /** The days of the touches that can serve conversions on these days. */
    public Days touchesBefore(Days conversions) {
        Calendar days = days();
        return conversions.withoutUndated().stretch(day -> days.dayAt(days.startOfDay(day) - micros), day -> day);
    }

    private Calendar days() {
        return new Calendar(Grain.DAY, ZoneId.of(zone), DayOfWeek.MONDAY);
    }
}
