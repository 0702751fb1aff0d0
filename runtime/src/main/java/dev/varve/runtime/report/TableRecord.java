package dev.varve.runtime.report;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Streams;
import dev.varve.api.report.Action;
import dev.varve.api.report.Cost;
import dev.varve.api.report.DayRange;
import dev.varve.api.report.Difference;
import dev.varve.api.report.PlannedAction;
import dev.varve.api.report.TableReport;
import dev.varve.api.report.VersionRange;
import dev.varve.api.spi.Words;
import dev.varve.runtime.observe.store.Json;
import java.time.LocalDate;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** A table's finished report. */
public record TableRecord(
        String table,
        Action action,
        String reason,
        List<PlannedAction> actions,
        List<DayRange> replaced,
        Optional<VersionRange> versions,
        long rowsWritten,
        long bytesRead,
        long millis,
        Optional<Cost> cost,
        Optional<Difference> difference,
        List<String> warnings,
        List<String> details)
        implements TableReport {
    ObjectNode json() {
        ObjectNode json = Json.object()
                .put("table", table)
                .put("action", Words.of(action))
                .put("reason", reason);
        ArrayNode steps = json.putArray("actions");
        for (PlannedAction planned : actions) {
            ObjectNode step = steps.addObject().put("kind", planned.kind());
            write(planned.days(), step.putArray("days"));
            planned.names().forEach(step.putArray("names")::add);
        }
        write(replaced, json.putArray("replaced"));
        versions.ifPresent(range -> json.putObject("versions")
                .put("before", range.before().orElse(null))
                .put("after", range.after()));

        json.put("rowsWritten", rowsWritten).put("bytesRead", bytesRead).put("millis", millis);
        cost.ifPresent(files -> json.set("cost", CostRecord.of(files).json()));
        difference.ifPresent(found -> write(found, json));
        warnings.forEach(json.putArray("warnings")::add);
        details.forEach(json.putArray("details")::add);
        return json;
    }

    static TableRecord of(JsonNode json) {
        return new TableRecord(
                json.path("table").asText(),
                Action.valueOf(json.path("action").asText().toUpperCase(Locale.ROOT)),
                json.path("reason").asText(),
                Streams.stream(json.path("actions"))
                        .map(step -> new PlannedAction(
                                step.path("kind").asText(), ranges(step.path("days")), texts(step.path("names"))))
                        .toList(),
                ranges(json.path("replaced")),
                versions(json.path("versions")),
                json.path("rowsWritten").asLong(),
                json.path("bytesRead").asLong(),
                json.path("millis").asLong(),
                Optional.empty(),
                Optional.empty(),
                texts(json.path("warnings")),
                texts(json.path("details")));
    }

    private static Optional<VersionRange> versions(JsonNode json) {
        Optional<Long> before =
                json.path("before").isNumber() ? Optional.of(json.path("before").asLong()) : Optional.empty();
        return json.isObject()
                ? Optional.of(new VersionRange(before, json.path("after").asLong()))
                : Optional.empty();
    }

    private static void write(Difference found, ObjectNode json) {
        json.put("added", found.added()).put("removed", found.removed()).put("changed", found.changed());
        found.key().ifPresent(key -> key.forEach(json.putArray("key")::add));
        ObjectNode columns = json.putObject("columns");
        found.columnsAdded().forEach(columns.putArray("added")::add);
        found.columnsRemoved().forEach(columns.putArray("removed")::add);
        found.columnsRetyped().forEach(columns.putArray("retyped")::add);
        ArrayNode sample = json.putArray("sample");
        found.sample().forEach(row -> row.forEach(sample.addArray()::add));
    }

    private static void write(List<DayRange> days, ArrayNode json) {
        days.forEach(range -> json.addObject()
                .put("start", range.start().toString())
                .put("end", range.end().toString()));
    }

    private static List<DayRange> ranges(JsonNode json) {
        return Streams.stream(json)
                .map(range -> new DayRange(
                        LocalDate.parse(range.path("start").asText()),
                        LocalDate.parse(range.path("end").asText())))
                .toList();
    }

    private static List<String> texts(JsonNode json) {
        return Streams.stream(json).map(JsonNode::asText).toList();
    }

    /** {@code instead} stands for the reason of a failure. */
    static TableReport withoutMessages(TableReport table, String instead) {
        String reason = table.action() == Action.FAILED ? instead : table.reason();
        return new TableRecord(
                table.table(),
                table.action(),
                reason,
                table.actions(),
                table.replaced(),
                table.versions(),
                table.rowsWritten(),
                table.bytesRead(),
                table.millis(),
                Optional.empty(),
                Optional.empty(),
                List.of(),
                List.of());
    }
}
