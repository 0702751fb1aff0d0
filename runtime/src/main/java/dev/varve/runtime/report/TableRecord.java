package dev.varve.runtime.report;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Streams;
import dev.varve.api.report.Action;
import dev.varve.api.report.Cost;
import dev.varve.api.report.DayRange;
import dev.varve.api.report.TableReport;
import dev.varve.api.spi.Words;
import java.time.LocalDate;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** A table's finished report. */
public record TableRecord(
        String table,
        Action action,
        String reason,
        List<DayRange> replaced,
        long rowsWritten,
        long bytesRead,
        long millis,
        Optional<Cost> cost,
        List<String> warnings,
        List<String> details)
        implements TableReport {
    ObjectNode json() {
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put("table", table)
                .put("action", Words.of(action))
                .put("reason", reason);
        ArrayNode ranges = json.putArray("replaced");
        replaced.forEach(range -> ranges.addObject()
                .put("start", range.start().toString())
                .put("end", range.end().toString()));
        json.put("rowsWritten", rowsWritten).put("bytesRead", bytesRead).put("millis", millis);
        cost.ifPresent(files -> json.set("cost", CostRecord.of(files).json()));
        warnings.forEach(json.putArray("warnings")::add);
        details.forEach(json.putArray("details")::add);
        return json;
    }

    static TableRecord of(JsonNode json) {
        return new TableRecord(
                json.path("table").asText(),
                Action.valueOf(json.path("action").asText().toUpperCase(Locale.ROOT)),
                json.path("reason").asText(),
                Streams.stream(json.path("replaced"))
                        .map(range -> new DayRange(
                                LocalDate.parse(range.path("start").asText()),
                                LocalDate.parse(range.path("end").asText())))
                        .toList(),
                json.path("rowsWritten").asLong(),
                json.path("bytesRead").asLong(),
                json.path("millis").asLong(),
                Optional.empty(),
                Streams.stream(json.path("warnings")).map(JsonNode::asText).toList(),
                Streams.stream(json.path("details")).map(JsonNode::asText).toList());
    }
}
