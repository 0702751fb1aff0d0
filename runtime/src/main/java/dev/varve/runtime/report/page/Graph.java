package dev.varve.runtime.report.page;

import dev.varve.api.report.RunReport;
import dev.varve.api.report.TableReport;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;

/** The job as boxes and arrows. A table stands to the right of all that it reads, and shows what was done to it and why. */
record Graph(int width, int height, List<Box> boxes, List<String> arrows) {
    private static final int WIDTH = 210;
    private static final int HEIGHT = 44;
    private static final int ACROSS = WIDTH + 50;
    private static final int DOWN = HEIGHT + 12;

    record Box(int x, int y, String name, String action, String why, String title) {}

    /** Nothing, where no table reads anything by name. */
    static Optional<Graph> of(RunReport report, KeyRedaction discretion) {
        Map<String, Box> boxes = new LinkedHashMap<>();
        Map<Integer, Integer> filled = new HashMap<>();
        List<String> arrows = new ArrayList<>();
        for (TableReport table : report.tables()) {
            List<Box> inputs = report.inputsOf(table.table()).stream()
                    .map(name ->
                            boxes.computeIfAbsent(name, unused -> box(name, 0, filled, "outside", "not in this run")))
                    .toList();
            int x = inputs.stream().mapToInt(input -> input.x + ACROSS).max().orElse(0);
            String action = Section.word(table);
            Box box = box(table.table(), x, filled, action, action + ": " + discretion.reason(table));
            boxes.put(table.table(), box);
            inputs.forEach(input -> arrows.add(String.format(
                    Locale.ROOT,
                    "M%d %d C%d %2$d %d %d %d %5$d",
                    input.x + WIDTH,
                    input.y + HEIGHT / 2,
                    input.x + WIDTH + 30,
                    box.x - 30,
                    box.y + HEIGHT / 2,
                    box.x)));
        }
        int height = filled.values().stream().max(Integer::compare).orElse(0) * DOWN;
        Graph graph = new Graph(filled.size() * ACROSS - ACROSS + WIDTH, height, List.copyOf(boxes.values()), arrows);
        return arrows.isEmpty() ? Optional.empty() : Optional.of(graph);
    }

    private static Box box(String name, int x, Map<Integer, Integer> filled, String action, String why) {
        int y = (filled.merge(x, 1, Integer::sum) - 1) * DOWN;
        String label = StringUtils.abbreviateMiddle(name, "…", 27);
        return new Box(x, y, label, action, StringUtils.abbreviate(why, "…", 36), name + "\n" + why);
    }
}
