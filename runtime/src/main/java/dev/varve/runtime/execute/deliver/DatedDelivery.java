package dev.varve.runtime.execute.deliver;

import dev.varve.api.spi.Days;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.export.Destination;
import dev.varve.planner.delivery.ExtractLedger;
import dev.varve.runtime.observe.source.Source;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.report.Outcome;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;

/** Brings a job's dated extract up to date by writing only the days whose rows or files have changed. */
record DatedDelivery(Extraction extraction, Target target, Source table) {
    /** Returns the ledger to store. Until then the cursor has one that holds however this ends. */
    ExtractLedger deliver(ExtractLedger stored, SinkCursor cursor, Outcome outcome) {
        Destination destination = extraction.destination();
        ExtractLedger before = (target.run().request().rebuild() ? ExtractLedger.NONE : stored).of(shape());
        ExtractLedger now = new ExtractLedger(
                before.shape(),
                SliceSums.of(target, before.sums(), this::rowsOf, Extraction.firstDay()),
                destination.stampsByDay(target.storage()));
        if (!now.days().stream().allMatch(destination::tellsDay)) {
            cursor.write("");
            extraction.write(table, outcome);
            return ExtractLedger.NONE;
        }
        Days due = before.due(now);
        Days written = due.minus(extraction.outliving(table, now::days));
        ExtractLedger meanwhile = now.whileWriting(due);
        cursor.write("", meanwhile);
        extraction.writeSchema(extraction.rows(table));
        if (written.isEmpty()) {
            return meanwhile;
        }
        Dataset<Row> rows = rowsOf(target.files(now.filesOn(written)));
        Column isWritten =
                Extraction.firstDay().isInCollection(written.stream().boxed().toList());
        extraction.write(rows.where(isWritten), Days.ALL.minus(written), outcome);
        return meanwhile.written(written, destination.stampsByDay(target.storage()));
    }

    private Dataset<Row> rowsOf(List<DataFile> files) {
        Set<String> ids = files.stream().map(DataFile::id).collect(Collectors.toSet());
        return extraction.rows(table.narrowed(Optional.of(ids), functions.lit(true)));
    }

    private String shape() {
        TableVersion version = target.table().orElseThrow();
        return target.run()
                .variables()
                .fingerprint(
                        extraction.extract(),
                        target.run().zone(),
                        version.schema().catalogString(),
                        version.physicalNames().toString(),
                        table.time().orElse(""),
                        table.layout().partitioning().toString(),
                        table.layout().zone());
    }
}
