package dev.varve.runtime.sql;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Knows the failures of the machine that a retry alone will not mend. */
final class StorageErrors {
    private static final Pattern FULL = Pattern.compile("No space left on device|Disk quota exceeded|QuotaExceeded");
    private static final Pattern DENIED = Pattern.compile(
            "Permission denied|AccessDenied|Read-only file system|Mkdirs failed|mkdir of .* failed|Not a directory|ParentNotDirectory");

    private StorageErrors() {}

    /** {@code chain} starts with the first cause. */
    static Optional<VarveException> among(List<Throwable> chain) {
        String where = chain.stream()
                .filter(UncheckedIOException.class::isInstance)
                .findFirst()
                .map(cause -> ": " + SparkErrors.summary(cause))
                .orElse("");
        for (Throwable cause : chain) {
            if (cause instanceof OutOfMemoryError) {
                return failure(
                        "there is too little memory: " + SparkErrors.summary(cause),
                        "give more, with VARVE_JAVA_OPTS=-Xmx8g or spark-submit's --driver-memory and --executor-memory");
            }
            if (cause instanceof IOException && FULL.matcher(cause.toString()).find()) {
                return failure(
                        "a disk is full" + where,
                        "free some space where it writes, or in Spark's spark.local.dir, and run again; no table is damaged");
            }
            if (cause instanceof IOException && DENIED.matcher(cause.toString()).find()) {
                return failure(
                        "storage refused access" + (where.isEmpty() ? ": " + SparkErrors.summary(cause) : where),
                        "check that the path is a folder, and that this user may use it; no table is damaged");
            }
            if (cause instanceof ClassNotFoundException
                    && String.valueOf(cause.getMessage()).contains("org.apache.hadoop.fs.s3a")) {
                return Optional.of(
                        new VarveException(
                                ErrorCode.INVALID_JOB,
                                "s3a:// needs Hadoop's S3 connector, which is not on the class path",
                                "add hadoop-aws 3.4.2 and its AWS bundle with VARVE_CLASSPATH, or with spark-submit's --packages"));
            }
        }
        return Optional.empty();
    }

    private static Optional<VarveException> failure(String problem, String fix) {
        return Optional.of(new VarveException(ErrorCode.RUN_FAILED, problem, fix));
    }
}
