package dev.varve.connectors.publish;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * A store of rows by key. With each row that Varve writes it records, in the same step, that the row is Varve's and what
 * its hash is. So the store itself says what must be sent, after any failure. Its {@code toString} has no secret.
 */
public interface KeyStore extends Serializable {
    /** A key that Varve wrote, with its row's hash; or with 0, if the row has since vanished. */
    @SuppressWarnings("ArrayRecordComponent") // it is never compared
    record Held(byte[] key, long hash) {}

    /** A row's cells by their columns, without the NULLs. With none, the row is to be deleted. */
    @SuppressWarnings("ArrayRecordComponent") // it is never compared
    record Change(byte[] key, long hash, Map<String, byte[]> cells) {}

    /** A connection, for one thread. */
    interface Session extends AutoCloseable {
        /** Makes what must exist before rows can be written. */
        default void prepare() {}

        /** As a stream, in which a key may come twice. */
        Iterator<Held> held();

        /** The cells that are at each of these keys, and none where there is nothing. */
        List<Map<String, byte[]>> read(List<byte[]> keys);

        /** Each row changes at once, with its record. */
        void write(List<Change> changes);

        @Override
        void close();
    }

    Session connect();

    int maxKeyBytes();

    /** Whether neighbouring keys lie on one server, so that keys in order of time make a hot spot. */
    default boolean isSorted() {
        return false;
    }

    /** Does some work on a connection. */
    default <T> T ask(Function<Session, T> work) {
        try (Session session = connect()) {
            return work.apply(session);
        } catch (RuntimeException e) {
            throw failure(e);
        }
    }

    /** What the client threw, as a failure that a later run may not meet. */
    default VarveException failure(RuntimeException thrown) {
        return thrown instanceof VarveException own
                ? own
                : new VarveException(
                                ErrorCode.RUN_FAILED,
                                this + " failed: "
                                        + String.valueOf(thrown.getMessage())
                                                .lines()
                                                .findFirst()
                                                .orElse(""),
                                "check that it is up, and lets this user in; the next run delivers")
                        .causedBy(thrown);
    }
}
