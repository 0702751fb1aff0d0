package dev.varve.jobs.output;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Rows in aligned columns. A column of numbers is aligned to the right. */
public final class TextTable {
    private static final Pattern NUMBER = Pattern.compile("NULL|-?[\\d,.]*(E-?\\d+)?( [kMGTP]?B| s)?");

    private TextTable() {}

    public static String of(List<String> header, List<List<String>> rows) {
        List<List<String>> cells = Stream.concat(Stream.of(header), rows.stream())
                .map(row -> row.stream().map(Terminal::line).toList())
                .toList();
        int[] widths = IntStream.range(0, header.size())
                .map(i -> cells.stream()
                        .mapToInt(row -> Terminal.width(row.get(i)))
                        .max()
                        .orElse(0))
                .toArray();
        List<Boolean> numeric = IntStream.range(0, header.size())
                .mapToObj(i ->
                        rows.stream().allMatch(row -> NUMBER.matcher(row.get(i)).matches()))
                .toList();
        List<String> lines = cells.stream()
                .map(row -> IntStream.range(0, widths.length)
                        .mapToObj(i -> {
                            String padding = " ".repeat(widths[i] - Terminal.width(row.get(i)));
                            return numeric.get(i) ? padding + row.get(i) : row.get(i) + padding;
                        })
                        .collect(Collectors.joining("  "))
                        .stripTrailing())
                .collect(Collectors.toCollection(ArrayList::new));
        lines.add(1, IntStream.of(widths).mapToObj("-"::repeat).collect(Collectors.joining("  ")));
        return String.join("\n", lines);
    }
}
