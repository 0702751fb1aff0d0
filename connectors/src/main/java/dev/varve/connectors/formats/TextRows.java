package dev.varve.connectors.formats;

import com.google.common.collect.AbstractIterator;
import dev.varve.api.spi.Naming;
import dev.varve.api.spi.Type;
import dev.varve.connectors.text.BadRecord;
import dev.varve.connectors.text.TextFile;
import dev.varve.connectors.text.TextOptions;
import java.io.IOException;
import java.util.Iterator;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.util.CollectionAccumulator;
import org.apache.spark.util.SerializableConfiguration;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;

/** Reads text files as rows, on an executor. Each row ends with its file's tag. */
record TextRows(
        SerializableConfiguration configuration,
        TextOptions options,
        Naming naming,
        Type.Struct columns,
        int maxBadRecords,
        CollectionAccumulator<BadRecord> rejected)
        implements FlatMapFunction<FileTask, InternalRow> {

    @Override
    public Iterator<InternalRow> call(FileTask task) {
        try {
            TextFile text = TextFile.open(configuration.value(), task.file(), task.format(), options, this::reject);
            // Reaching the end closes the file too; this is for a task that stops early.
            AtomicReference<@Nullable TextFile> open = new AtomicReference<>(text);
            TaskContext.get().addTaskCompletionListener((TaskCompletionListener)
                    context -> org.apache.commons.io.IOUtils.closeQuietly(open.get()));
            TextFile.Cursor cursor = text.rows(columns, naming);
            return new AbstractIterator<>() {
                @Override
                protected @Nullable InternalRow computeNext() {
                    try {
                        @Nullable Object[] values = cursor.next();
                        if (values == null) {
                            text.close();
                            open.set(null);
                            return endOfData();
                        }
                        values[values.length - 1] = task.tag();
                        return new GenericInternalRow(values);
                    } catch (IOException e) {
                        throw TextFile.explain(task.file(), options, e);
                    }
                }
            };
        } catch (IOException e) {
            throw TextFile.explain(task.file(), options, e);
        }
    }

    private void reject(BadRecord record) {
        rejected.add(record);
        if (rejected.value().size() > maxBadRecords) {
            throw record.toError();
        }
    }
}
