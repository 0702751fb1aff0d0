package dev.varve.connectors.delta;

import dev.varve.connectors.storage.ConditionalWrites;
import io.delta.storage.S3SingleDriverLogStore;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileAlreadyExistsException;
import java.util.Iterator;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * Delta's log store for S3, but that the store itself lets only one writer make each version, where it can. Delta's own looks
 * and then writes, so that of two processes the later overwrites the other's commit.
 */
public final class ConditionalLogStore extends S3SingleDriverLogStore {
    public ConditionalLogStore(Configuration configuration) {
        super(configuration);
    }

    @Override
    public void write(Path file, Iterator<String> actions, Boolean overwrite, Configuration configuration)
            throws IOException {
        FileSystem files = file.getFileSystem(configuration);
        if (overwrite || ConditionalWrites.support(files, file.getParent()) != ConditionalWrites.Support.HONOURED) {
            super.write(file, actions, overwrite, configuration);
            return;
        }
        // All is gathered first, since closing a stream after a failure would commit a part.
        ByteArrayOutputStream lines = new ByteArrayOutputStream();
        actions.forEachRemaining(action -> lines.writeBytes((action + "\n").getBytes(StandardCharsets.UTF_8)));
        // Some stores test the condition only on uploads of one part, and must be no less safe than without it.
        if (files.exists(file) || !ConditionalWrites.create(files, file, lines.toByteArray())) {
            throw new FileAlreadyExistsException(file.toString());
        }
    }
}
