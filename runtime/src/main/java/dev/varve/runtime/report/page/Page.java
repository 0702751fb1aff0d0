package dev.varve.runtime.report.page;

import com.google.common.io.Resources;
import com.samskivert.mustache.Mustache;
import dev.varve.api.Step;
import dev.varve.api.report.RunReport;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Words;
import dev.varve.runtime.observe.privacy.PersonKeys;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.table.Targets;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A run as one HTML page that needs no network. Users' text reaches it only through the template, which escapes it. */
public final class Page {
    private static final String CHARTS = "META-INF/resources/webjars/uplot/1.6.30/";

    private record Model(
            boolean isDiff,
            String id,
            String status,
            String started,
            List<String> failure,
            List<Graph> graphs,
            List<String> orphans,
            List<Section> sections,
            String style,
            String script) {}

    private Page() {}

    public static String of(Targets targets, Sources sources, RunReport report) {
        Map<String, Step<?>> steps = new HashMap<>();
        if (!report.tables().isEmpty()) {
            targets.run()
                    .job()
                    .get(Keys.TABLES)
                    .forEach(table -> steps.put(targets.run().fill(table.name()), table.value()));
        }
        KeyRedaction discretion = new KeyRedaction(report, steps, new PersonKeys(targets, sources, steps));
        List<Section> sections = report.tables().stream()
                .map(table ->
                        new Section(targets, sources, table, Optional.ofNullable(steps.get(table.table())), discretion))
                .toList();
        return Mustache.compiler()
                .compile(own("page.html"))
                .execute(new Model(
                        targets.run().isDiff(),
                        report.id(),
                        Words.of(report.status()),
                        report.started().truncatedTo(ChronoUnit.SECONDS).toString(),
                        report.failure().map(discretion::failure).stream().toList(),
                        Graph.of(report, discretion).stream().toList(),
                        report.orphans(),
                        sections,
                        resource(CHARTS + "dist/uPlot.min.css") + own("page.css"),
                        "/*\n" + resource(CHARTS + "LICENSE") + "*/\n" + resource(CHARTS + "dist/uPlot.iife.min.js")
                                + own("page.js")));
    }

    private static String own(String name) {
        return resource("dev/varve/runtime/report/page/" + name);
    }

    private static String resource(String name) {
        try {
            return Resources.toString(Resources.getResource(Page.class, "/" + name), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
