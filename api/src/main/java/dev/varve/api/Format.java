package dev.varve.api;

/** How shards or files are stored. */
public enum Format {
    /** Separated text. */
    CSV,
    /** JSON lines: one object on each line. */
    JSON,
    /** Avro container files. */
    AVRO,
    /** Parquet files. */
    PARQUET,
    /** ORC files. */
    ORC,
    /** Delta tables. */
    DELTA
}
