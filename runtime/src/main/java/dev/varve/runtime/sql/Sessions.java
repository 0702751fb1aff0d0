package dev.varve.runtime.sql;

import dev.varve.connectors.delta.DeltaTables;
import java.time.ZoneId;
import java.util.Map;
import org.apache.spark.sql.SparkSession;

/** Varve works in a session of its own, so that results do not depend on the caller's settings, and leave them alone. */
public final class Sessions {
    private static final Map<String, String> FIXED = Map.of(
            "spark.sql.ansi.enabled",
            "true",
            "spark.sql.caseSensitive",
            "false",
            "spark.sql.timestampType",
            "TIMESTAMP_LTZ",
            "spark.sql.files.ignoreCorruptFiles",
            "false",
            "spark.sql.files.ignoreMissingFiles",
            "false",
            "spark.sql.parquet.outputTimestampType",
            "TIMESTAMP_MICROS",
            "spark.sql.parquet.datetimeRebaseModeInWrite",
            "CORRECTED",
            // Listing a small table's files in its checksum costs a commit a Spark job, and outside UTC a replay of the
            // log.
            "spark.databricks.delta.allFilesInCrc.enabled",
            "false",
            "spark.databricks.delta.allFilesInCrc.verificationMode.forceOnNonUTC.enabled",
            "false",
            // It would shuffle rows that were sorted for writing.
            "spark.databricks.delta.optimizeWrite.enabled",
            "false");

    private Sessions() {}

    /** Has the caller's temporary views, functions and other settings. */
    public static SparkSession derive(SparkSession caller, ZoneId zone) {
        SparkSession session = ((org.apache.spark.sql.classic.SparkSession) caller).cloneSession();
        FIXED.forEach(session.conf()::set);
        session.conf().set("spark.sql.session.timeZone", zone.getId());
        if (session.sessionState().conf().datetimeJava8ApiEnabled()) {
            // Under that setting, Delta fails when it answers min or max of a date from its log.
            session.conf().set("spark.databricks.delta.optimizeMetadataQuery.enabled", false);
        }
        if (session.conf().get("spark.sql.catalog.spark_catalog").equals("builtin")) {
            session.conf().set("spark.sql.catalog.spark_catalog", DeltaTables.CATALOG);
        }
        Dialect.install(session);
        return session;
    }
}
