package dev.varve.connectors.dumps;

import dev.varve.api.spi.SafeNames;
import dev.varve.connectors.storage.StoredFile;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import org.apache.hadoop.conf.Configuration;
import org.iq80.leveldb.impl.LogMonitor;
import org.iq80.leveldb.impl.LogReader;
import org.iq80.leveldb.util.Slice;
import org.jspecify.annotations.Nullable;

/** The records of a LevelDB log, each with its checksum checked. Where LevelDB would skip damage, this fails. */
final class LevelDbLog implements Closeable {
    private final StoredFile file;
    private final FileChannel channel;
    private final LogReader reader;

    LevelDbLog(Configuration configuration, StoredFile file) throws IOException {
        this.file = file;
        channel = new Sequential(Channels.newChannel(file.open(configuration)));
        LogMonitor strict = new LogMonitor() {
            @Override
            public void corruption(long bytes, String reason) {
                throw file.damaged(SafeNames.fold(reason));
            }

            @Override
            public void corruption(long bytes, Throwable reason) {
                throw new UncheckedIOException(file + ": " + reason.getMessage(), new IOException(reason));
            }
        };
        reader = new LogReader(channel, strict, true, 0);
    }

    /** The next record, or null at the end. */
    byte @Nullable [] next() {
        try {
            Slice record = reader.readRecord();
            return record == null ? null : record.getBytes();
        } catch (IndexOutOfBoundsException | IllegalArgumentException e) {
            throw file.damaged("a record's header is cut or wrong").causedBy(e);
        }
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    /** The library asks for a local file's channel, and only ever reads it from start to end. */
    private static final class Sequential extends FileChannel {
        private final ReadableByteChannel bytes;

        Sequential(ReadableByteChannel bytes) {
            this.bytes = bytes;
        }

        @Override
        public int read(ByteBuffer into) throws IOException {
            return bytes.read(into);
        }

        @Override
        protected void implCloseChannel() throws IOException {
            bytes.close();
        }

        @Override
        public long read(ByteBuffer[] into, int offset, int length) {
            throw new UnsupportedOperationException();
        }

        @Override
        public int read(ByteBuffer into, long position) {
            throw new UnsupportedOperationException();
        }

        @Override
        public int write(ByteBuffer from) {
            throw new UnsupportedOperationException();
        }

        @Override
        public long write(ByteBuffer[] from, int offset, int length) {
            throw new UnsupportedOperationException();
        }

        @Override
        public int write(ByteBuffer from, long position) {
            throw new UnsupportedOperationException();
        }

        @Override
        public long position() {
            throw new UnsupportedOperationException();
        }

        @Override
        public FileChannel position(long position) {
            throw new UnsupportedOperationException();
        }

        @Override
        public long size() {
            throw new UnsupportedOperationException();
        }

        @Override
        public FileChannel truncate(long size) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void force(boolean metadata) {
            throw new UnsupportedOperationException();
        }

        @Override
        public long transferTo(long position, long count, WritableByteChannel target) {
            throw new UnsupportedOperationException();
        }

        @Override
        public long transferFrom(ReadableByteChannel source, long position, long count) {
            throw new UnsupportedOperationException();
        }

        @Override
        public MappedByteBuffer map(MapMode mode, long position, long size) {
            throw new UnsupportedOperationException();
        }

        @Override
        public FileLock lock(long position, long size, boolean shared) {
            throw new UnsupportedOperationException();
        }

        @Override
        public FileLock tryLock(long position, long size, boolean shared) {
            throw new UnsupportedOperationException();
        }
    }
}
