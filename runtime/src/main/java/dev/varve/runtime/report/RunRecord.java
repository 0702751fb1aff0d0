package dev.varve.runtime.report;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Streams;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.report.Action;
import dev.varve.api.report.Cost;
import dev.varve.api.report.RunReport;
import dev.varve.api.report.Status;
import dev.varve.api.report.TableReport;
import dev.varve.api.spi.Words;
import dev.varve.planner.plan.TableAction;
import dev.varve.runtime.observe.store.Json;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** The finished report of a run, a plan or a verification. */
public record RunRecord(
        String id,
        Instant started,
        Command command,
        Status status,
        List<TableReport> tables,
        Optional<VarveException> failure,
        Outline outline)
        implements RunReport {
    private static final String PUT_VIEW = new TableAction.PutView().kind();

    /** What was asked for. */
    public enum Command {
        RUN,
        PLAN,
        VERIFY,
        DIFF,
        /** One operation outside a job, such as a relayout. */
        OPERATE,
        /** The dry run of one. */
        PREVIEW
    }

    @Override
    public String json() {
        ObjectNode json =
                Json.object().put("id", id).put("status", Words.of(status)).put("started", started.toString());
        ArrayNode array = json.putArray("tables");
        for (TableReport table : tables) {
            ObjectNode entry = ((TableRecord) table).json();
            inputsOf(table.table()).forEach(entry.putArray("inputs")::add);
            array.add(entry);
        }
        orphans().forEach(json.putArray("orphans")::add);
        outline.undoes().ifPresent(run -> json.put("undoes", run));
        failure.ifPresent(error -> json.putObject("error")
                .put("code", error.code().name())
                .put("message", error.problem())
                .put("fix", error.fix()));
        return json.toString();
    }

    /** Without all that may show a value of the rows. */
    RunRecord withoutMessages() {
        String purged = "its message was purged";
        return new RunRecord(
                id,
                started,
                command,
                status,
                tables.stream()
                        .map(table -> TableRecord.withoutMessages(table, purged))
                        .toList(),
                failure.map(error -> new VarveException(error.code(), purged, "")),
                outline);
    }

    static RunRecord of(JsonNode json) {
        JsonNode error = json.path("error");
        return new RunRecord(
                json.path("id").asText(),
                Instant.parse(json.path("started").asText()),
                Command.RUN,
                Status.valueOf(json.path("status").asText().toUpperCase(Locale.ROOT)),
                Streams.stream(json.path("tables"))
                        .<TableReport>map(TableRecord::of)
                        .toList(),
                error.isObject()
                        ? Optional.of(new VarveException(
                                ErrorCode.valueOf(error.path("code").asText()),
                                error.path("message").asText(),
                                error.path("fix").asText()))
                        : Optional.empty(),
                new Outline(
                        Streams.stream(json.path("tables"))
                                .collect(Collectors.toMap(
                                        table -> table.path("table").asText(),
                                        table -> texts(table.path("inputs")),
                                        (one, other) -> one)),
                        texts(json.path("orphans")),
                        Optional.ofNullable(json.path("undoes").textValue())));
    }

    private static List<String> texts(JsonNode array) {
        return Streams.stream(array).map(JsonNode::asText).toList();
    }

    @Override
    public List<String> inputsOf(String table) {
        return outline.of(table);
    }

    @Override
    public List<String> orphans() {
        return outline.orphans();
    }

    /** Warnings are left out: they belong on another stream. */
    @Override
    public String toString() {
        int width =
                tables.stream().mapToInt(table -> table.table().length()).max().orElse(0);
        StringBuilder text = new StringBuilder();
        for (TableReport table : tables) {
            String indent = " ".repeat(width + 2);
            text.append(StringUtils.rightPad(table.table(), width + 2))
                    .append(table.difference()
                            .map(found -> found.isEmpty() ? "same" : "differs")
                            .orElseGet(() -> verb(table.action())))
                    .append(": ")
                    .append(table.reason().lines().findFirst().orElse(""))
                    .append('\n');
            Stream.concat(figures(table).stream(), table.details().stream())
                    .flatMap(String::lines)
                    .forEach(line -> text.append(indent).append(line).append('\n'));
        }
        orphans()
                .forEach(table -> text.append(table).append(" is no longer in the job, and stays until you drop it\n"));
        if (command == Command.PLAN) {
            Map<String, String> verbs =
                    tables.stream().collect(Collectors.toMap(TableReport::table, table -> verb(table.action())));
            text.append(outline.tree(
                    tables.stream().map(TableReport::table).toList(), table -> verbs.getOrDefault(table, "")));
        }
        return text.toString();
    }

    private String verb(Action action) {
        if (command == Command.VERIFY && action == Action.UNCHANGED) {
            return "verified";
        }
        if ((command == Command.OPERATE || command == Command.PREVIEW)
                && (action == Action.BUILT || action == Action.REFRESHED)) {
            return command == Command.OPERATE ? "done" : "to do";
        }
        if (command == Command.PLAN && (action == Action.BUILT || action == Action.REFRESHED)) {
            return action == Action.BUILT ? "to build" : "to refresh";
        }
        return Words.of(action);
    }

    private Optional<String> figures(TableReport table) {
        if ((table.action() != Action.BUILT && table.action() != Action.REFRESHED)
                || command == Command.DIFF
                || command == Command.OPERATE
                || command == Command.PREVIEW
                || table.actions().stream().anyMatch(action -> action.kind().equals(PUT_VIEW))) {
            return Optional.empty();
        }
        String days = table.replaced().isEmpty() ? "" : Words.some(table.replaced());
        return Optional.of(
                command == Command.PLAN
                        ? "replaces " + (days.isEmpty() ? "all rows" : days) + "; reads "
                                + table.cost()
                                        .filter(cost -> cost.bytes() == table.bytesRead())
                                        .map(Cost::toString)
                                        .orElse(Words.bytes(table.bytesRead()))
                        : String.format(
                                Locale.ROOT,
                                "%s%s, from %s in %.1f s",
                                Words.count(table.rowsWritten(), "row"),
                                days.isEmpty() ? "" : " for " + days,
                                Words.bytes(table.bytesRead()),
                                table.millis() / 1000.0));
    }
}
