package dev.varve.connectors.formats;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Splitter;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Type;
import dev.varve.api.spi.TypeNames;
import dev.varve.api.spi.Words;
import dev.varve.connectors.shards.FileNames;
import dev.varve.connectors.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.apache.hadoop.fs.Path;

/** Reads a BigQuery schema: its JSON file, or the inline form {@code name:TYPE,...}. */
public final class SchemaFile {
    private static final int MICROSECONDS = 6;

    private SchemaFile() {}

    public static Type.Struct read(Storage storage, Path base, String schema) {
        if (!FileNames.isPath(schema)) {
            return new Type.Struct(Splitter.on(Pattern.compile(",(?![^(]*\\))"))
                    .trimResults()
                    .splitToStream(schema)
                    .map(field -> field.split(":", 2))
                    .map(parts -> new Type.Member(
                            parts[0].strip(), parts.length == 1 ? Type.Scalar.STRING : TypeNames.parse(parts[1])))
                    .toList());
        }
        Path file = storage.resolve(base, schema);
        if (storage.status(file).isEmpty()) {
            throw new VarveException(
                    ErrorCode.UNKNOWN_SOURCE, "there is no schema file " + Storage.display(file), "correct the path");
        }
        try {
            JsonNode root = new ObjectMapper().readTree(storage.read(file));
            return struct(
                    root.isArray()
                            ? root
                            : root.has("schema") ? root.path("schema").path("fields") : root.path("fields"),
                    schema);
        } catch (IOException e) {
            throw invalid(schema, "it is no JSON");
        }
    }

    private static Type.Struct struct(JsonNode fields, String file) {
        if (!fields.isArray() || fields.isEmpty()) {
            throw invalid(file, "a list of fields is missing");
        }
        List<Type.Member> members = new ArrayList<>();
        for (JsonNode field : fields) {
            String mode = field.path("mode").asText("NULLABLE").toUpperCase(Locale.ROOT);
            if (!field.hasNonNull("name")
                    || !field.hasNonNull("type")
                    || !List.of("NULLABLE", "REQUIRED", "REPEATED").contains(mode)) {
                throw invalid(
                        file,
                        "the field " + Words.quote(field.toString())
                                + " lacks a name or a type, or has an unknown mode");
            }
            Type type = type(field, file);
            members.add(new Type.Member(
                    field.path("name").asText(), mode.equals("REPEATED") ? new Type.ListOf(type) : type));
        }
        return new Type.Struct(members);
    }

    private static Type type(JsonNode field, String file) {
        String name = field.path("type").asText();
        if (name.equalsIgnoreCase("RECORD") || name.equalsIgnoreCase("STRUCT")) {
            return struct(field.path("fields"), file);
        }
        if (field.path("timestampPrecision").asInt(MICROSECONDS) > MICROSECONDS) {
            return Type.Scalar.STRING;
        }
        return TypeNames.parse(
                field.hasNonNull("precision")
                        ? name + "(" + field.path("precision").asInt() + ","
                                + field.path("scale").asInt(0) + ")"
                        : name);
    }

    private static VarveException invalid(String file, String problem) {
        return new VarveException(
                ErrorCode.INVALID_JOB, file + " is no BigQuery schema: " + problem, "write it with bq show --schema");
    }
}
