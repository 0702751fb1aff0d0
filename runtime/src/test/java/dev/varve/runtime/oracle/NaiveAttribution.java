package dev.varve.runtime.oracle;

import dev.varve.api.AttributionModel;
import dev.varve.api.spi.Words;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Attribution as the manual words it: each conversion looks through all touches, and shares itself among them one by one. */
public record NaiveAttribution(List<Touch> touches, Duration within, Duration halfLife) {
    /** Times are in seconds. {@code place} orders the touches of one instant. */
    public record Touch(
            @Nullable Integer user, long time, @Nullable Integer place, @Nullable String channel, boolean direct) {}

    public record Conversion(@Nullable Integer user, long time, String shop, @Nullable Integer amount) {}

    /** The conversions and the value, by "period shop model channel". */
    public Map<String, double[]> credit(List<Conversion> conversions, LongFunction<Object> periodOf) {
        Map<String, double[]> cells = new TreeMap<>();
        for (Conversion conversion : conversions) {
            List<Touch> path = pathOf(conversion);
            for (AttributionModel model : AttributionModel.values()) {
                for (int i = 0; i < path.size(); i++) {
                    double share = share(model, path, i, conversion.time);
                    if (share > 0) {
                        String key = periodOf.apply(conversion.time) + " " + conversion.shop + " " + Words.of(model)
                                + " " + path.get(i).channel;
                        double[] cell = cells.computeIfAbsent(key, unused -> new double[2]);
                        cell[0] += share;
                        cell[1] += conversion.amount == null ? 0 : share * conversion.amount;
                    }
                }
            }
        }
        return cells;
    }

    private List<Touch> pathOf(Conversion conversion) {
        List<Touch> path = touches.stream()
                .filter(touch -> touch.user != null && touch.user.equals(conversion.user))
                .filter(touch -> touch.time <= conversion.time && conversion.time - touch.time <= within.toSeconds())
                .sorted(Comparator.comparingLong(Touch::time)
                        .thenComparing(Touch::place, Comparator.nullsLast(Comparator.naturalOrder()))
                        .thenComparing(Touch::channel, Comparator.nullsLast(Comparator.naturalOrder())))
                .toList();
        return path.isEmpty() ? List.of(new Touch(null, conversion.time, null, null, true)) : path;
    }

    private double share(AttributionModel model, List<Touch> path, int i, long converted) {
        int last = path.size() - 1;
        return switch (model) {
            case FIRST -> i == 0 ? 1 : 0;
            case LAST -> i == last ? 1 : 0;
            case LAST_NON_DIRECT ->
                i
                                == IntStream.rangeClosed(0, last)
                                        .filter(j -> !path.get(j).direct)
                                        .max()
                                        .orElse(last)
                        ? 1
                        : 0;
            case LINEAR -> 1.0 / path.size();
            case POSITION -> last < 2 ? 1.0 / path.size() : i == 0 || i == last ? 0.4 : 0.2 / (last - 1);
            case DECAY ->
                weight(path.get(i), converted)
                        / path.stream()
                                .mapToDouble(touch -> weight(touch, converted))
                                .sum();
        };
    }

    private double weight(Touch touch, long converted) {
        return Math.pow(2, (double) (touch.time - converted) / halfLife.toSeconds());
    }
}
