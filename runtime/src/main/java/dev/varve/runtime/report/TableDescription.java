package dev.varve.runtime.report;

import dev.varve.api.report.TableInfo;
import dev.varve.api.spi.Days;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.runtime.state.Checkpoint;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import scala.jdk.javaapi.OptionConverters;

/** A table as its log describes it. */
public record TableDescription(
        String name,
        String location,
        Optional<String> kind,
        long version,
        OptionalLong rows,
        long files,
        long bytes,
        Optional<LocalDate> asOf,
        List<String> partitionColumns,
        List<ColumnInfo> columns)
        implements TableInfo {
    private record Described(String name, String type, Optional<String> comment) implements ColumnInfo {}

    public static TableInfo of(String name, TableVersion table) {
        Optional<Checkpoint> checkpoint = Checkpoint.of(table);
        List<DataFile> files = table.files();
        return new TableDescription(
                name,
                table.location().toString(),
                checkpoint.map(Checkpoint::kind).map(kind -> kind.equals(Checkpoint.APPEND) ? "load" : kind),
                table.version(),
                files.stream().allMatch(file -> file.rows().isPresent())
                        ? OptionalLong.of(DataFile.rows(files))
                        : OptionalLong.empty(),
                files.size(),
                DataFile.bytes(files),
                checkpoint.flatMap(Checkpoint::horizon).map(horizon -> Days.date(horizon.asOf())),
                table.partitionColumns(),
                Stream.of(table.schema().fields())
                        .<ColumnInfo>map(field -> new Described(
                                field.name(),
                                field.dataType().catalogString(),
                                OptionConverters.toJava(field.getComment())))
                        .toList());
    }
}
