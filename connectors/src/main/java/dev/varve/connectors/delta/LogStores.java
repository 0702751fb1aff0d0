package dev.varve.connectors.delta;

import dev.varve.connectors.storage.ConditionalWrites;
import dev.varve.connectors.storage.Storage;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.delta.DeltaLog;
import scala.jdk.javaapi.OptionConverters;

/** Chooses how commits are written on S3, and knows when that lets overlapping runs lose one. */
public final class LogStores {
    private static final Set<String> S3 = Set.of("s3", "s3a", "s3n");

    private LogStores() {}

    /**
     * Makes Delta commit with {@link ConditionalLogStore} on a table's kind of storage, if that is S3 and no log store has been
     * chosen. Delta takes this from the settings of the process, not of a session, so the caller's own commits gain by it too.
     */
    static synchronized void install(Path table) {
        if (isOnS3(table) && chosen(table).isEmpty()) {
            SparkEnv.get().conf().set("spark." + setting(table), ConditionalLogStore.class.getName());
            // A log that is already open keeps the store that it was opened with.
            DeltaLog.clearCache();
        }
    }

    /** A warning, if the commits that this process makes to a table could be overwritten by another's. */
    public static Optional<String> overlapRisk(Storage storage, Path table) {
        if (!isOnS3(table) || SparkEnv.get() == null) {
            return Optional.empty();
        }
        Optional<String> cause = chosen(table)
                        .filter(store -> store.endsWith(".S3SingleDriverLogStore"))
                        .isPresent()
                ? Optional.of("Spark's settings name S3SingleDriverLogStore; take that setting out")
                : storage.at(table, ConditionalWrites::known).flatMap(LogStores::cause);
        return cause.map(why -> "runs that overlap can lose a commit here: " + why);
    }

    private static Optional<String> cause(ConditionalWrites.Support support) {
        String otherwise = ", so let only one process write at a time";
        return Optional.ofNullable(
                switch (support) {
                    case HONOURED -> null;
                    case NOT_SENT ->
                        "this S3 connector sends no conditional writes (S3A does from Hadoop 3.4.2 on, under fs.s3a.create.conditional.enabled)"
                                + otherwise;
                    case IGNORED -> "the store ignores conditional writes (If-None-Match)" + otherwise;
                    case REJECTED -> "the store rejects conditional writes (If-None-Match)" + otherwise;
                });
    }

    private static boolean isOnS3(Path table) {
        return S3.contains(String.valueOf(table.toUri().getScheme()));
    }

    private static String setting(Path table) {
        return "delta.logStore." + table.toUri().getScheme() + ".impl";
    }

    private static Optional<String> chosen(Path table) {
        return Stream.of("delta.logStore.class", setting(table))
                .flatMap(key -> Stream.of("spark." + key, key))
                .flatMap(key -> OptionConverters.toJava(SparkEnv.get().conf().getOption(key)).stream())
                .findFirst();
    }
}
